package undo

import (
	"os"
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

// onlyPackedRefs reports whether each ref that a call has taken from its file is in packed-refs now, unchanged.
// Branches that the call has merely advanced do not count. top is the repository's work tree.
func (c *Call) onlyPackedRefs(top string) bool {
	file, err := os.Open(top + gitDir + packedRefs)
	if err != nil {
		return false
	}
	defer file.Close()
	packed, err := git.ReadPackedRefs(file)
	if err != nil {
		return false
	}

	var packedBefore map[string]string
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
