package undo

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// Where no system call can be observed, guard has to copy beforehand what a command is most likely to destroy.
// Every call waits for that, so it is bounded.
const (
	maxSnapshotFiles = 10_000
	maxSnapshotSize  = 256 << 20
)

var errSnapshotFull = errors.New("there was too much to copy before the call")

// A snapshot is the state of one [Recorder.Snapshot].
type snapshot struct {
	*Recorder
	files int
	size  int64
}

// Snapshot keeps what a script names, and the uncommitted files of the project, unless the script plainly only reads.
// The copies of files that turn out unchanged are dropped when the record is settled.
func (r *Recorder) Snapshot(script *shell.Script, run git.Runner) {
	if OnlyReads(script) {
		return
	}
	var uncommitted []git.Entry
	if git.Dir(r.options.Project) != "" { // Without an answer from git, the named files are still worth keeping.
		uncommitted, _ = git.Repo{Dir: r.options.Project, Run: run}.Status(git.Files)
	}
	r.lock()
	defer r.mu.Unlock()
	s := snapshot{Recorder: r}
	files, trees := namedPaths(script)
	for _, path := range files {
		s.add(path, false)
	}
	for _, root := range trees {
		r.scope.walk(root, func(path string) bool { return s.add(path, true) })
	}
	for _, listed := range [...]func(git.Entry) bool{git.Entry.Uncommitted, git.Entry.Untracked} {
		for _, e := range uncommitted {
			if listed(e) {
				s.add(e.Path, false)
			}
		}
	}
}

// add keeps a file or a symlink, or with dirsToo a directory's mode. It reports whether there is room for more.
func (s *snapshot) add(path string, dirsToo bool) bool {
	st, err := lstat(path)
	switch {
	case err != nil, st.isDir() && !dirsToo, !s.covers(path):
	case !st.isRegular():
		_ = s.keep(At(path), removed)
	case s.files >= maxSnapshotFiles || s.size+st.size > maxSnapshotSize:
		s.noteMiss(miss{fileStat: st, path: path, cause: errSnapshotFull})
	default:
		s.files, s.size = s.files+1, s.size+st.size
		_ = s.keep(At(path), suspected)
	}
	return s.files < maxSnapshotFiles || len(s.missed) < maxMissed
}

// walk calls visit for root and all below it that may be kept, until visit returns false.
func (s *scope) walk(root string, visit func(path string) bool) {
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if d.IsDir() {
			info := s.dir(path)
			if info.ignored || info.cache && !s.tracks(info, path) {
				return fs.SkipDir
			}
		}
		if !visit(path) {
			return fs.SkipAll
		}
		return nil
	})
}

// namedPaths returns the paths that a script's commands name and could change, and the trees that they remove.
func namedPaths(script *shell.Script) (files, trees []string) {
	for _, c := range script.Commands {
		add := func(list *[]string, w shell.Word) {
			if path, known := c.Path(w); known && path != "/" && exists(path) {
				dir, _ := fsys.Resolve(filepath.Dir(path))
				*list = append(*list, filepath.Join(dir, filepath.Base(path)))
				if real, _ := fsys.Resolve(path); list == &files { // A write follows a final symlink.
					files = append(files, real)
				}
			}
		}
		for _, r := range c.Redirects {
			if r.Write && !r.Append {
				add(&files, r.Path)
			}
		}
		if onlyReads(c) {
			continue
		}
		for _, w := range c.Own() {
			if _, value, isOption := strings.Cut(w.Text, "="); isOption && !exists(filepath.Join(c.Dir, w.Text)) {
				w.Text = value // as in dd of=FILE
			}
			add(&files, w)
		}
		d := c.Deletion()
		roots := slices.Concat(d.Targets, shell.Literals(d.Worktrees))
		if d.Find != nil {
			roots = d.Find.Roots
		}
		for _, w := range roots {
			add(&trees, w)
		}
	}
	return files, trees
}

// OnlyReads reports whether a script plainly changes no file.
func OnlyReads(script *shell.Script) bool {
	for _, c := range script.Commands {
		overwrites := func(r shell.Redirect) bool { return r.Write && !r.Append && r.Path.Text != "/dev/null" }
		if !onlyReads(c) || slices.ContainsFunc(c.Redirects, overwrites) {
			return false
		}
	}
	return !script.Truncated
}

// onlyReads reports whether a command destroys nothing, apart from its redirections.
func onlyReads(c *shell.Command) bool {
	const (
		readers words.List = "cat head tail less wc ls stat file du df pwd " +
			"cd echo printf true false test [ which type " +
			"grep egrep fgrep rg diff cmp cut tr nl jq basename dirname realpath readlink date uname whoami id ps " +
			"sleep export unset set exit mkdir touch"
		gitReaders words.List = "status log diff show blame grep ls-files ls-tree rev-parse rev-list symbolic-ref " +
			"cat-file describe shortlog for-each-ref merge-base check-ignore add fetch push"
	)
	hasArgument := func(prefixes words.List) bool {
		return slices.ContainsFunc(c.Own(), func(w shell.Word) bool { return prefixes.Any(w.Text, strings.HasPrefix) })
	}
	switch {
	case c.Guessed:
		return false
	case len(c.Args) == 0, c.Remote, readers.Has(c.Name):
		return true
	case c.Name == "guard": // guard undo keeps what it replaces, and what guard exec runs is a command of its own.
		return true
	case c.Name == "git":
		g := c.Git()
		return g != nil && gitReaders.Has(g.Sub) && !hasArgument("--output")
	case c.Name == "find":
		return !hasArgument("-delete -exec -ok -fprint -fls")
	case c.Name == "sed":
		return hasArgument("-n") && !hasArgument("-i --in-place -ni")
	}
	return false
}
