// Package discover finds a project's secret files, fast enough to do so before every command.
//
// A directory is listed again only when its change time differs from the last look,
// and a file is read again only when its own does. Unlike the modification time,
// no program can set that back.
package discover

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
)

const (
	// MaxProjectDirs is the most directories that a project may have, dependency trees aside.
	MaxProjectDirs = 500_000
	// MaxOtherDirs is how many directories, shallowest first, are searched below a place that a command only names.
	MaxOtherDirs = 10_000
	// nearDirs is how many directories, shallowest first, a quick search looks at. See [Scope.Quick].
	nearDirs = 256
)

// Secrets returns the secret files in scope, sorted by path.
// run has to confine git. It is called only for a file that is in a repository's index.
func Secrets(p *policy.Policy, scope Scope, run git.Runner) ([]policy.Match, error) {
	found, _, err := Search(p, scope, run)
	return found, err
}

// Search is like [Secrets], and also returns the directories that have a file with a suspect name.
func Search(p *policy.Policy, scope Scope, run git.Runner) (found []policy.Match, dirs []string, err error) {
	reached := map[string]bool{}
	roots := slices.Concat(scope.Projects, scope.Others, scope.Holders)
	for i, root := range roots {
		if reached[root] {
			continue
		}
		// A home directory is no project, though a session may start there.
		t := &tree{policy: p, root: root, cacheName: root, project: i < len(scope.Projects), git: run}
		t.whole = t.project && !fsys.Within(p.Home, root)
		t.limit, t.mustFinish = MaxOtherDirs, t.whole || slices.Contains(scope.Walked, root)
		if t.mustFinish {
			t.limit = MaxProjectDirs
		}
		t.quick = scope.Quick
		t.shallow = i >= len(scope.Projects)+len(scope.Others)
		if !t.project && foreign(root) {
			continue
		}
		files, err := t.secrets()
		if err != nil {
			return nil, nil, err
		}
		found = append(found, files...)
		dirs = append(dirs, t.new.suspectDirs()...)
		// A search that was cut short, or only passed through, does not stand for one of its own.
		for _, later := range roots[i+1:] {
			standsFor := later == root && !t.cutShort || t.whole && fsys.Within(later, root)
			reached[later] = reached[later] || standsFor && t.hasVisited(later)
		}
	}
	found = slices.DeleteFunc(found, func(m policy.Match) bool { return p.InStore(m.Path) }) // Its tool has to see it.
	slices.SortFunc(found, func(a, b policy.Match) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(found), dirs, nil
}

// foreign reports whether dir holds the system's files or a dependency's.
func foreign(dir string) bool {
	return system(dir) || policy.InDependency(dir)
}

func system(dir string) bool {
	for _, top := range [...]string{
		"/proc", "/sys", "/dev", "/run", "/snap", "/nix", "/System", "/Library", "/opt/homebrew",
		"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share",
		"/usr/local/bin", "/usr/local/lib", "/usr/local/go",
	} {
		if fsys.Within(dir, top) {
			return !fsys.Within(dir, "/run/media") && !fsys.Within(dir, "/dev/shm")
		}
	}
	return false
}
