package undo

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/git"
)

// A repository's refs are in files of their own below .git/refs, or in .git/packed-refs, and git moves them between
// the two. Bringing back an old one of those files can move a branch that the call never touched.

const (
	gitDir     = "/.git/"
	packedRefs = "packed-refs"
)

// isRefStorage reports whether a name below .git is where refs are stored.
func isRefStorage(name string) bool { return name == packedRefs || strings.HasPrefix(name, "refs/") }

// isBranch reports whether a path below .git is that of a branch, whose reflog has its earlier values.
func isBranch(path string) bool {
	return strings.Contains(path, "/refs/heads/") || strings.Contains(path, "/refs/remotes/")
}

// readPackedRefs returns the packed refs of the repository at top, or none if they cannot be read.
func readPackedRefs(top string) git.Refs {
	path := top + gitDir + packedRefs
	st, _ := lstat(path)
	file, err := openRegular(path, st.id)
	if err != nil {
		return nil
	}
	defer file.Close()
	refs, _ := git.ReadPackedRefs(file)
	return refs
}

// keepPackedBranch records the value of a branch that is only in packed-refs, as git gives it a file at path.
// Moving such a branch replaces no file, so the entry is that of the file which the branch would have had.
// lock describes the new file.
func (r *Recorder) keepPackedBranch(path string, lock fileStat) {
	top, name, inRepository := strings.Cut(path, gitDir)
	if !inRepository || !strings.HasPrefix(name, "refs/heads/") || r.closed || !r.covers(path) {
		return
	}
	if _, known := r.packedRefs[top]; !known {
		r.packedRefs[top] = readPackedRefs(top)
	}
	object := r.packedRefs[top][name]
	if !isObjectName(object) || !lock.isRegular() || cmp.Or(r.checkRoom(1), r.begin()) != nil {
		return
	}
	e := entry{kind: replaced, flags: routine, fileStat: lock, path: path}
	var err error
	e.size, err = copyToNew(r.call.file(partialName), strings.NewReader(object+"\n"))
	if r.finishBlob(&e, err) == nil && r.append(&e) == nil {
		r.held += onDisk(e.size)
	}
}

// onlyPackedRefs reports whether each ref that a call has taken from its file is in packed-refs now, unchanged.
// Branches that the call has merely advanced do not count. top is the repository's work tree.
func (c *Call) onlyPackedRefs(top string) bool {
	packed := readPackedRefs(top)
	if len(packed) == 0 {
		return false
	}
	var packedBefore git.Refs
	wasLoose := map[string]bool{}
	for e := range c.entries {
		name, inRepository := strings.CutPrefix(e.path, top+gitDir)
		if !inRepository || !isRefStorage(name) || e.isDir() {
			continue
		}
		wasLoose[name] = true
		if e.has(routine) && name != packedRefs {
			continue
		}
		content, _, err := c.content(&e)
		if err != nil {
			return false
		}
		isIntact := false
		if name == packedRefs {
			packedBefore, err = git.ReadPackedRefs(content)
			isIntact = err == nil
		} else {
			object, _ := readText(content)
			isIntact = !exists(e.path) && packed[name] != "" && packed[name] == strings.TrimSpace(object)
		}
		content.Close()
		if !isIntact {
			return false
		}
	}
	for name, object := range packedBefore {
		hasAdvanced := isBranch(gitDir+name) && packed[name] != ""
		if !wasLoose[name] && !hasAdvanced && packed[name] != object {
			return false
		}
	}
	return true
}

// leaveLaterCommits takes the branches, HEAD and the index out of the items, for each repository in which git has
// moved one of them since the call ended. It returns the .git directories of those repositories.
func (h *history) leaveLaterCommits(ended int64) (repositories []string) {
	for _, it := range h.items {
		dir, witness := it.gitState()
		if witness == "" || slices.Contains(repositories, dir) {
			continue
		}
		if st, err := lstat(witness); err == nil && st.mtime > ended {
			repositories = append(repositories, dir)
		}
	}
	h.items = slices.DeleteFunc(h.items, func(it *item) bool {
		dir, witness := it.gitState()
		return witness != "" && slices.Contains(repositories, dir)
	})
	return repositories
}

// gitState returns an item's .git directory and the file that git writes whenever it moves what the item holds,
// if the item is a branch, HEAD, the index or packed-refs, and git itself has replaced it.
func (it *item) gitState() (dir, witness string) {
	top, name, inRepository := strings.Cut(it.path, gitDir)
	if !inRepository || it.content == nil || it.content.kind != replaced {
		return "", ""
	}
	dir = top + "/.git"
	parent, base := split(it.path) // A linked worktree has its HEAD and its index further down.
	switch {
	case name == packedRefs:
		return dir, it.path
	case !it.content.has(routine):
		return "", ""
	case isRefStorage(name):
		return dir, dir + "/logs/" + name
	case base == "HEAD", base == "index":
		return dir, parent + "/logs/HEAD"
	}
	return "", ""
}
