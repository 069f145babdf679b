package config

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/words"
)

// applyTool applies one [[tool]] table.
func (f *file) applyTool(table *toolTable) {
	name := strings.TrimSpace(table.Name)
	if !f.mayLoosen("tool", "[[tool]] "+name) {
		// The tool does not get its credential, which is still kept from everything else.
		f.Protect.Paths = append(f.Protect.Paths, f.list("tool.paths", table.Paths, f.protectedPath)...)
		return
	}
	if !isToolName(name) {
		f.fail("tool", "each [[tool]] needs a name: that of a program on your PATH, without a directory")
	}
	variables := f.list("tool.variables", table.Variables, withoutFinalStar)
	uses := f.list("tool.uses", table.Uses, withoutFinalStar)
	tool := programs.Tool{
		Name:   name,
		Uses:   wordList(append([]string{name}, uses...)),
		Vars:   wordList(variables),
		Config: f.list("tool.config", table.Config, belowHome),
	}
	for _, entry := range f.list("tool.unsafe", table.Unsafe, withoutFinalStar) {
		tool.Unsafe.Add(entry)
	}
	for _, path := range f.list("tool.paths", table.Paths, f.protectedPath) {
		f.Protect.Owned = append(f.Protect.Owned, policy.Owned{Path: path, Tool: name})
	}
	f.Tools = append(f.Tools, tool)
}

// isToolName reports whether a shim can be made under name. guard's own names are taken.
func isToolName(name string) bool {
	if name == "" || strings.ContainsAny(name, "/ ") {
		return false
	}
	return !strings.HasPrefix(name, "guard") && !strings.HasPrefix(name, ".")
}

// withoutFinalStar drops the * of an entry such as MYCLOUD_*, because variables are matched by prefix anyway.
func withoutFinalStar(s string) (string, error) { return strings.TrimSuffix(s, "*"), nil }

// belowHome returns a path that starts with ~/ as one that is relative to the home directory.
func belowHome(s string) (string, error) {
	rest, ok := strings.CutPrefix(s, "~/")
	if !ok {
		return "", fmt.Errorf("%q must start with ~/", s)
	}
	return strings.TrimSuffix(rest, "/"), nil
}

// wordList joins names into a list. A name with a space in it matches nothing, and must not become two that do.
func wordList(names []string) words.List {
	names = slices.DeleteFunc(names, func(name string) bool { return len(strings.Fields(name)) != 1 })
	return words.List(strings.Join(names, " "))
}
