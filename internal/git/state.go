package git

import (
	"path/filepath"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// A Repo is a directory in a work tree.
type Repo struct {
	Dir string
	Run Runner
}

// An Entry is a path that differs from HEAD.
type Entry struct {
	Path     string // absolute
	IsDir    bool   // an ignored or untracked directory, or a repository within this one
	Index    byte   // git's status letters
	WorkTree byte
}

// Untracked reports a path that git neither tracks nor ignores.
func (e Entry) Untracked() bool { return e.Index == '?' }

// Ignored reports a path that git ignores.
func (e Entry) Ignored() bool { return e.Index == '!' }

// Modified reports content that is only in the work tree.
func (e Entry) Modified() bool { return strings.IndexByte("MTAU", e.WorkTree) >= 0 }

// Staged reports content that is in the index but not in HEAD.
func (e Entry) Staged() bool { return strings.IndexByte("MTA", e.Index) >= 0 }

// Conflicted reports a path with an unfinished merge.
func (e Entry) Conflicted() bool {
	return e.Index == 'U' || e.WorkTree == 'U' || e.Index == 'A' && e.WorkTree == 'A'
}

// A Listing says which paths [Repo.Status] lists besides the tracked ones.
type Listing uint8

const (
	Tracked     Listing = iota
	Directories         // untracked and ignored paths, a directory as one entry
	Files               // the same, but each file of an untracked directory
)

func (r Repo) git(args ...string) (string, error) {
	out, err := r.Run.Output(r.Dir, append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	return string(out), err
}

// Status lists what differs from HEAD among the pathspecs, or everywhere if there are none.
func (r Repo) Status(listing Listing, pathspecs ...string) ([]Entry, error) {
	args := []string{"status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=" + [...]string{"no", "normal", "all"}[listing]}
	if listing != Tracked {
		args = append(args, "--ignored=matching")
	}
	out, err := r.git(append(append(args, "--"), pathspecs...)...)
	real, _ := fsys.Resolve(r.Dir)
	top := WorkTree(real)
	var entries []Entry
	for line := range strings.SplitSeq(out, "\x00") {
		if len(line) > len("XY ") {
			entries = append(entries, Entry{filepath.Join(top, line[3:]), strings.HasSuffix(line, "/"), line[0], line[1]})
		}
	}
	return entries, err
}

func (r Repo) count(args ...string) (int, error) {
	out, err := r.git(append([]string{"rev-list", "--count"}, args...)...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
}

// Exists reports whether rev names a commit.
func (r Repo) Exists(rev string) bool {
	_, err := r.git("rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	return err == nil
}

// Head returns the full name of the current branch, or "HEAD" if there is none.
func (r Repo) Head() string {
	if out, err := r.git("symbolic-ref", "--quiet", "HEAD"); err == nil {
		return strings.TrimSpace(out)
	}
	return "HEAD"
}

// Orphans counts the commits that only refs hold, and that keep, if not empty, does not.
// The refs are full names; those that do not exist hold nothing.
func (r Repo) Orphans(refs []string, keep string) (int, error) {
	args := []string{"--ignore-missing", "--not"}
	for _, ref := range refs {
		args = append(args, "--exclude="+ref)
	}
	args = append(append(args, "--exclude=refs/stash", "--glob=refs/*", "--not", "--end-of-options"), refs...)
	if keep != "" {
		args = append(args, "^"+keep)
	}
	return r.count(append(args, "--")...)
}

// Unpushed counts the commits on local branches that no remote is known to have.
func (r Repo) Unpushed() (int, error) { return r.count("--branches", "--not", "--remotes") }

// Stashes counts the stash entries.
func (r Repo) Stashes() (int, error) {
	return r.count("--ignore-missing", "--walk-reflogs", "refs/stash", "--")
}

// Tracks reports whether a pathspec matches a file in the index or in HEAD.
func (r Repo) Tracks(pathspec string) bool {
	_, err := r.git("ls-files", "--error-unmatch", "--with-tree=HEAD", "--", pathspec)
	return err == nil
}

// WorkTree returns the path of the linked work tree that ends in name, or "".
func (r Repo) WorkTree(name string) string {
	out, _ := r.git("worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		if path, ok := strings.CutPrefix(line, "worktree "); ok && strings.HasSuffix(path, "/"+name) {
			return path
		}
	}
	return ""
}
