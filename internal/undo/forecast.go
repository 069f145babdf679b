package undo

import (
	"slices"

	"guard/internal/fsys"
	"guard/internal/shell"
)

// An Outlook says whether guard will keep a copy of something. A greater one is worse.
type Outlook uint8

const (
	Kept Outlook = iota
	Unsure
	NotKept
)

// A Forecast says, before a script runs, what a [Recorder] will keep of the paths that it destroys.
// It adds up the paths that it is asked about, since they have to fit together.
type Forecast struct {
	store    *Store
	scope    *scope
	author   *authorship
	observed bool
	named    []string // without an observer: what the script names

	seen  map[string]bool
	size  int64
	spare int64
}

// Forecast returns the forecast for a script. observed says that its system calls will be observed.
func (s *Store) Forecast(o Options, script *shell.Script, observed bool) *Forecast {
	f := &Forecast{store: s, observed: observed, seen: map[string]bool{}, spare: s.spare()}
	f.scope, f.author = newScope(o.Policy.Dirs, o.Project, o.TempDir), s.authorship(o.Session)
	if !observed {
		files, trees := namedPaths(script)
		f.named = slices.Concat(trees, slices.DeleteFunc(files, fsys.IsDir))
	}
	return f
}

// Of returns the outlook for a file, or for a directory with all in it. uncommitted says that git status lists the
// path as changed or untracked. It also reports whether the agent has made all of it in this session.
func (f *Forecast) Of(root string, uncommitted bool) (outlook Outlook, agentsOwn bool) {
	if !f.store.Enabled || !f.scope.covers(root) {
		return NotKept, false
	}
	maxFiles, maxSize := 20_000, f.store.MaxSize // More files would take too long to count.
	if !f.observed {
		maxFiles, maxSize = maxSnapshotFiles, min(maxSize, maxSnapshotSize)
		isNamed := slices.ContainsFunc(f.named, func(named string) bool { return fsys.Within(root, named) })
		if !isNamed && (!uncommitted || !fsys.Within(root, f.scope.project)) {
			return Unsure, false
		}
	}
	agentsOwn = true
	f.scope.walk(root, func(path string) bool {
		st, err := lstat(path)
		if err != nil || !st.isRegular() || !f.scope.covers(path) {
			return true
		}
		agentsOwn = agentsOwn && f.author.made(path)
		if !f.seen[path] {
			f.seen[path] = true
			f.size += onDisk(st.size)
		}
		switch {
		case f.size > min(maxSize, f.spare):
			outlook = NotKept
		case len(f.seen) > maxFiles, st.size > f.store.MaxCopy(): // A large file is kept only if it can be linked.
			outlook = Unsure
		}
		return outlook == Kept
	})
	return outlook, agentsOwn && outlook == Kept
}
