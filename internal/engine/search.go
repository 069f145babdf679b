package engine

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/discover"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/shell"
)

// Search looks through the content of the files at or below Root, outside any sandbox.
// The adapter has to make it leave out [Decision.Exclude].
type Search struct {
	Root string
	Name string // the one file name that the search is limited to, if it is
	// Pattern is the text that is looked for. With it, [Decision.Notices] names the env files that would have matched.
	Pattern string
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
	files, err := e.unreadableUnder(root)
	if err != nil {
		return err
	}
	d.Exclude = e.pathEnds(files, root)
	setsIt := func(m policy.Match) bool { return m.Class.IsDotenv() && setsVariable(m.Path, a.Pattern) }
	if i := slices.IndexFunc(files, setsIt); i >= 0 {
		path := shell.QuotePath(e.Policy.Short(files[i].Path))
		d.Notices = append(d.Notices,
			"the search leaves out "+path+", which sets such a variable; guard env "+path+" shows it masked")
	}
	return nil
}

// setsVariable reports whether an env file has a key that a pattern spells out, whole or in part.
// The values are never compared, since the answer would confirm a guess.
func setsVariable(path, pattern string) bool {
	const shortest = 3
	if len(pattern) < shortest || !fsys.IsFile(path) {
		return false
	}
	content, _ := fsys.Read(path)
	return slices.ContainsFunc(dotenv.Parse(content), func(e dotenv.Entry) bool {
		return len(e.Key) >= shortest && (strings.Contains(pattern, e.Key) || strings.Contains(e.Key, pattern))
	})
}

// unreadableUnder returns the protected files and directories below root.
func (e *Engine) unreadableUnder(root string) ([]policy.Match, error) {
	// A search of the whole project is cached, so it is quicker than one of a part.
	scope, _ := fsys.Resolve(e.options.Project)
	if !fsys.Within(root, scope) || fsys.Within(e.Policy.Home, scope) {
		scope = root
	}
	files, err := discover.Secrets(e.Policy, discover.Scope{Projects: []string{scope}}, e.options.Git)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Concat(files, e.Policy.Existing()), func(m policy.Match) bool {
		real, _ := fsys.Resolve(m.Path)
		return !m.Kind.Unreadable() || !fsys.Within(real, root) || real == root
	}), nil
}

// pathEnds names each of the files below root by the end of its path.
func (e *Engine) pathEnds(files []policy.Match, root string) []string {
	var hidden []string
	for _, m := range files {
		real, _ := fsys.Resolve(m.Path)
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
	return slices.Compact(hidden)
}
