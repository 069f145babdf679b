package git

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// A Repo asks git about the repository around Dir. Its questions change nothing and take no locks.
type Repo struct {
	Dir string // any directory in the work tree
	Run Runner
}

// An Entry is a path that differs from HEAD.
type Entry struct {
	Path  string // absolute, with the work tree's symlinks resolved
	IsDir bool   // an ignored or untracked directory, or a repository within this one
	// Index and WorkTree are the two status letters of git-status(1), "Short Format".
	Index, WorkTree byte
}

// Untracked reports whether git neither tracks nor ignores the path.
func (e Entry) Untracked() bool { return e.Index == '?' }

// Ignored reports whether git ignores the path.
func (e Entry) Ignored() bool { return e.Index == '!' }

// Modified reports whether the path has content that is only in the work tree.
func (e Entry) Modified() bool { return strings.IndexByte("MTAU", e.WorkTree) >= 0 }

// Staged reports whether the path has content that is in the index but not in HEAD.
func (e Entry) Staged() bool { return strings.IndexByte("MTA", e.Index) >= 0 }

// Uncommitted reports whether the path is modified or staged.
func (e Entry) Uncommitted() bool { return e.Modified() || e.Staged() }

// Conflicted reports whether the path has an unfinished merge.
func (e Entry) Conflicted() bool {
	bothAdded := e.Index == 'A' && e.WorkTree == 'A'
	return e.Index == 'U' || e.WorkTree == 'U' || bothAdded
}

// A Listing says which paths [Repo.Status] lists besides the tracked ones.
type Listing uint8

const (
	Tracked     Listing = iota // no others
	Directories                // untracked and ignored paths, a directory as one entry
	Files                      // the same, but each file of an untracked directory
)

func (l Listing) options() []string {
	switch l {
	case Directories:
		return []string{"--untracked-files=normal", "--ignored=matching"}
	case Files:
		return []string{"--untracked-files=all", "--ignored=matching"}
	default:
		return []string{"--untracked-files=no"}
	}
}

func (r Repo) git(args ...string) (string, error) {
	out, err := r.Run.Output(r.Dir, append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	return string(out), err
}

// Top returns the top of the work tree, spelt as in the paths that [Repo.Status] returns.
func (r Repo) Top() string {
	dir, _ := fsys.Resolve(r.Dir)
	return WorkTree(dir)
}

// Status lists what differs from HEAD among the pathspecs, or everywhere if there are none.
func (r Repo) Status(listing Listing, pathspecs ...string) ([]Entry, error) {
	status := []string{"status", "--porcelain=v1", "-z", "--no-renames"}
	out, err := r.git(slices.Concat(status, listing.options(), []string{"--"}, pathspecs)...)
	if err != nil {
		return nil, err
	}
	top := r.Top()
	var entries []Entry
	for line := range strings.SplitSeq(out, "\x00") {
		const pathStart = len("XY ")
		if len(line) > pathStart {
			entries = append(entries, Entry{
				Path:     filepath.Join(top, line[pathStart:]),
				IsDir:    strings.HasSuffix(line, "/"),
				Index:    line[0],
				WorkTree: line[1],
			})
		}
	}
	return entries, nil
}

// count returns the number of commits that git rev-list lists.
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
	out, err := r.git("symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return "HEAD"
	}
	return strings.TrimSpace(out)
}

// Orphans counts the commits that are reachable from refs, but from no other ref and not from the revision keep,
// which may be empty. The refs are full names; those that do not exist hold nothing.
func (r Repo) Orphans(refs []string, keep string) (int, error) {
	// The first --not subtracts every other ref but the stash, and the second ends the subtraction.
	args := []string{"--ignore-missing", "--not"}
	for _, ref := range refs {
		args = append(args, "--exclude="+ref)
	}
	args = append(args, "--exclude=refs/stash", "--glob=refs/*", "--not", "--end-of-options")
	args = append(args, refs...)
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

// Setting returns the value of a key of git's config, or "" if it has none. The options are those of git config.
func (r Repo) Setting(key string, options ...string) string {
	out, _ := r.git(slices.Concat([]string{"config"}, options, []string{"--get", key})...)
	return strings.TrimSuffix(out, "\n")
}

// StashedFiles returns the tracked files, among the pathspecs if there are any, that a stash entry changes.
func (r Repo) StashedFiles(entry string, pathspecs ...string) []string {
	return r.differing(entry+"^", entry, pathspecs...)
}

// differing returns the files, among the pathspecs if there are any, in which two commits differ.
func (r Repo) differing(from, to string, pathspecs ...string) (paths []string) {
	list := []string{"diff-tree", "-r", "-z", "--name-only", "--end-of-options", from, to, "--"}
	out, _ := r.git(append(list, pathspecs...)...)
	top := r.Top()
	for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		paths = append(paths, filepath.Join(top, name))
	}
	return paths
}

// HasApplied reports whether the work tree has every file of a stash entry just as the entry has it.
func (r Repo) HasApplied(entry string) bool {
	paths := r.StashedFiles(entry)
	if len(paths) == 0 {
		return false
	}
	diff := []string{"--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", "--no-textconv", "--end-of-options"}
	_, err := r.git(slices.Concat(diff, []string{entry, "--"}, paths)...)
	if err != nil {
		return false
	}
	// An entry with untracked files has them in a third parent.
	untracked, err := r.count("--ignore-missing", "--end-of-options", entry+"^3", "--")
	return err == nil && untracked == 0
}

// IsMergedOnRemote reports whether every commit of a remote's branch, as last fetched, is on another branch.
// The local branch of the same name counts only if isLocalMerged is set.
func (r Repo) IsMergedOnRemote(remote, branch string, isLocalMerged bool) bool {
	// Each --exclude applies to the next list of refs alone, and names them without that list's prefix.
	args := []string{"refs/remotes/" + remote + "/" + branch, "--not"}
	args = append(args, "--exclude=*/"+branch, "--exclude=*/HEAD", "--remotes")
	if !isLocalMerged {
		args = append(args, "--exclude="+branch)
	}
	n, err := r.count(append(args, "--branches", "--")...)
	return err == nil && n == 0
}

// IsSquashed reports whether base has each file that a branch changes just as the branch has it,
// as after a merge that squashes or rebases its commits.
func (r Repo) IsSquashed(branch, base string) bool {
	fork, err := r.git("merge-base", "--end-of-options", base, branch)
	if err != nil {
		return false
	}
	paths := r.differing(strings.TrimSpace(fork), branch)
	compare := []string{"--literal-pathspecs", "diff-tree", "-r", "--quiet", "--end-of-options", base, branch, "--"}
	_, err = r.git(append(compare, paths...)...)
	return len(paths) > 0 && err == nil
}

// IsSquashedOnRemote is [Repo.IsSquashed] for the main branch of a remote, as last fetched.
func (r Repo) IsSquashedOnRemote(branch, remote string) bool {
	for _, name := range [...]string{"HEAD", "main", "master"} {
		if base := "refs/remotes/" + remote + "/" + name; r.Exists(base) {
			return r.IsSquashed(branch, base)
		}
	}
	return false
}

// Replaces returns the files on disk, among the pathspecs if there are any, that HEAD does not have
// and that the commit has with other content.
func (r Repo) Replaces(commit string, pathspecs ...string) (paths []string) {
	list := []string{"diff-tree", "-r", "-z", "--diff-filter=A", "--end-of-options", "HEAD", commit, "--"}
	out, _ := r.git(append(list, pathspecs...)...)
	top := r.Top()
	// Each file gives ":MODE MODE OLD NEW A", and then its name.
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		path := filepath.Join(top, fields[1])
		content, err := fsys.Read(path)
		blob := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
		if !os.IsNotExist(err) && !strings.Contains(fields[0], fmt.Sprintf("%x", sha1.Sum(blob))) {
			paths = append(paths, path)
		}
	}
	return paths
}
