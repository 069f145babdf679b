package engine

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/rules"
)

// Search looks through the content of the files at or below Root, outside any sandbox.
// The adapter has to make it leave out [Decision.Exclude].
type Search struct {
	Root string
	Name string // the one file name that the search is limited to, if it is
}

func (a Search) decide(e *Engine, d *Decision) error {
	root := e.Abs(a.Root)
	d.Tighten(e.Checker.Read(root, e.options.Dir))
	if a.Name != "" {
		d.Tighten(e.Checker.Read(a.Name, root))
	}
	if d.Verdict != rules.None || !fsys.IsDir(root) {
		return nil
	}
	root, _ = fsys.Resolve(root)
	var err error
	d.Exclude, err = e.unreadableUnder(root)
	return err
}

// unreadableUnder lists the protected files and directories below root, each by the end of its path.
func (e *Engine) unreadableUnder(root string) ([]string, error) {
	// A search of the whole project is cached, so it is quicker than one of a part.
	scope, _ := fsys.Resolve(e.options.Project)
	if !fsys.Within(root, scope) || fsys.Within(e.Policy.Home, scope) {
		scope = root
	}
	files, err := discover.Secrets(e.Policy, discover.Scope{Projects: []string{scope}}, e.options.Git)
	if err != nil {
		return nil, err
	}
	var hidden []string
	for _, m := range append(files, e.Policy.Existing()...) {
		real, _ := fsys.Resolve(m.Path)
		if !m.Kind.Unreadable() || !fsys.Within(real, root) || real == root {
			continue
		}
		// One name stands for every .env of that name, unless the user has exempted some.
		if m.Class == policy.Dotenv && real == m.Path && len(e.Config.Protect.Exempt) == 0 {
			hidden = append(hidden, filepath.Base(real))
		} else {
			hidden = append(hidden, strings.TrimPrefix(real[len(root):], "/"))
		}
	}
	if root == "/" || fsys.Within(root, "/proc") {
		hidden = append(hidden, "environ")
	}
	slices.Sort(hidden)
	return slices.Compact(hidden), nil
}
