package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/words"
)

// tool applies the entries of one [[tool]] table.
func (f *file) tool(entries []entry) (err error) {
	var t programs.Tool
	var paths []string
	list := func(e entry) (words.List, error) {
		items, err := e.strings(func(s string) (string, error) {
			if s = strings.Join(strings.Fields(s), "+"); s == "" {
				return "", errors.New("an empty entry would match nothing")
			}
			return strings.TrimSuffix(s, "*"), nil
		})
		return words.List(strings.Join(items, " ")), err
	}
	for _, e := range entries {
		switch e.key {
		case "tool.name":
			t.Name, err = e.one(unstable.String, "a program's name")
		case "tool.paths":
			paths, err = e.strings(f.protectedPath)
		case "tool.variables":
			t.Vars, err = list(e)
		case "tool.uses":
			t.Uses, err = list(e)
		case "tool.unsafe":
			_, err = e.strings(func(s string) (string, error) {
				if strings.TrimSpace(s) == "" {
					return "", errors.New("an empty entry would match nothing")
				}
				t.Unsafe.Add(strings.TrimSuffix(strings.TrimSpace(s), "*"))
				return s, nil
			})
		case "tool.config":
			t.Config, err = e.strings(func(s string) (string, error) {
				rest, ok := strings.CutPrefix(s, "~/")
				if !ok {
					return "", fmt.Errorf("%q must start with ~/", s)
				}
				return strings.TrimSuffix(rest, "/"), nil
			})
		default:
			err = unknownKey(e)
		}
		if err != nil {
			return err
		}
	}
	if t.Name == "" || strings.ContainsAny(t.Name, "/ ") || strings.HasPrefix(t.Name, "guard") || t.Name[0] == '.' {
		return errorAt(entries[0].line, "each [[tool]] needs a name: that of a program on your PATH, without a directory")
	}
	t.Uses = words.List(strings.TrimSpace(t.Name + " " + string(t.Uses)))
	for _, path := range paths {
		f.Protect.Owned = append(f.Protect.Owned, policy.Owned{Path: path, Tool: t.Name})
	}
	f.Tools = append(f.Tools, t)
	return nil
}
