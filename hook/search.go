package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/rules"
)

// glob stops a listing of a credential store. Elsewhere names are no secret.
func (c *check) glob() (*answer, error) {
	in, err := c.event.input()
	if err != nil {
		return nil, err
	}
	root := c.rules.Abs(cmp.Or(in.Path, "."), c.event.Cwd)
	fixed, _ := doublestar.SplitPattern(in.Pattern)
	return c.decide(c.rules.Read(c.rules.Abs(fixed, root), c.event.Cwd)), nil
}

// grep stops a search of a protected file, and takes such files out of the search of a directory.
func (c *check) grep() (*answer, error) {
	in, err := c.event.input()
	if err != nil {
		return nil, err
	}
	root := c.rules.Abs(cmp.Or(in.Path, "."), c.event.Cwd)
	r := c.rules.Read(root, c.event.Cwd)
	if name := strings.TrimPrefix(in.Glob, "**/"); r.Verdict == rules.None && name != "" && !strings.ContainsAny(name, "*?[{!, ") {
		r = c.rules.Read(name, root)
	}
	if info, err := os.Stat(root); r.Verdict != rules.None || err != nil || !info.IsDir() {
		return c.decide(r), nil
	}
	root, _ = fsys.Resolve(root)
	hidden, err := c.unreadableUnder(root)
	if len(hidden) == 0 || err != nil {
		return nil, err
	}
	// The client splits glob at spaces and hands each part to ripgrep, where the last match wins.
	globs := strings.Fields(in.Glob)
	for _, rel := range hidden {
		globs = append(globs, "!**/"+globLiteral(rel))
	}
	all := fields{}
	if err := json.Unmarshal(c.event.ToolInput, &all); err != nil || all == nil {
		return nil, errors.Join(err, errors.New("the Grep call has no input"))
	}
	input, err := all.with("glob", strings.Join(globs, " "))
	return &answer{Specific: specific{Event: c.event.Name, UpdatedInput: input}}, err
}

// unreadableUnder lists what a search of root must leave out, each by the end of its path.
func (c *check) unreadableUnder(root string) ([]string, error) {
	p := c.rules.Policy
	scope, _ := fsys.Resolve(c.rules.Project)
	if !fsys.Within(root, scope) || fsys.Within(p.Home, scope) {
		scope = root
	}
	matches, err := discover.Secrets(p, discover.Scope{Projects: []string{scope}}, c.rules.Git.Output)
	var hidden []string
	for _, m := range append(matches, p.Existing()...) {
		real, _ := fsys.Resolve(m.Path)
		switch rel := strings.TrimPrefix(strings.TrimPrefix(real, root), "/"); {
		case !m.Kind.Unreadable() || !fsys.Within(real, root) || rel == "":
		case m.Class == policy.Dotenv && real == m.Path && len(p.Extra().Exempt) == 0:
			hidden = append(hidden, filepath.Base(rel)) // one pattern, however many there are
		default:
			hidden = append(hidden, rel)
		}
	}
	if root == "/" || fsys.Within(root, "/proc") {
		hidden = append(hidden, "environ")
	}
	slices.Sort(hidden)
	return slices.Compact(hidden), err
}

// globLiteral returns a glob that matches s and that the client does not split.
func globLiteral(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r > unicode.MaxASCII && (unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == unicode.ReplacementChar):
			return '*'
		case r <= ' ' || strings.ContainsRune(`,{}[]*\`, r):
			return '?'
		}
		return r
	}, s)
}
