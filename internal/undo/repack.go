package undo

import (
	"encoding/hex"
	"path/filepath"
	"strings"

	"guard/internal/git"
)

// git gc removes every pack and loose object of a repository, after it has written them to a new pack.
// Keeping those would cost the size of the history each time. So only what git has really lost is kept.

// objectsDir is in the path of each of a repository's objects.
const objectsDir = "/.git/objects/"

// A repack is what a call has done to the objects of one repository. The zero value means that it has lost them all.
type repack struct {
	packs     *git.Packs      // the present ones
	redundant map[string]bool // the removed packs, without their endings, whose objects are all in those
}

// readRepack compares the packs that a call has removed from an objects directory with those that it has now.
func (c *Call) readRepack(objects string) repack {
	if !predates(objects, c) {
		return repack{}
	}
	r := repack{packs: git.OpenPacks(objects), redundant: map[string]bool{}}
	for e := range c.entries {
		base, isIndex := strings.CutSuffix(e.path, ".idx")
		hash, isPack := strings.CutPrefix(base, objects+"/pack/pack-")
		if !isIndex || !isPack || !isObjectName(hash) {
			continue
		}
		if index, _, err := c.content(&e); err == nil {
			r.redundant[base] = r.packs.HasAll(index, len(hash)/2)
			index.Close()
		}
	}
	return r
}

// predates reports whether a repository's directory is surely older than a call. A repository that has been removed
// and cloned again has to come back whole, whatever happens to the clone.
func predates(dir string, c *Call) bool {
	st, err := lstat(dir)
	return err == nil && st.created != 0 && st.created <= c.started
}

// isObjectName reports whether text is as long as a SHA-1 or SHA-256 hash in hexadecimal.
func isObjectName(text string) bool { return len(text) == 40 || len(text) == 64 }

// isRepacked reports whether an entry is an object or a ref that git has only moved into a pack.
func (v *review) isRepacked(e *entry) bool {
	top, name, inRepository := strings.Cut(e.path, gitDir)
	switch {
	case !inRepository || !v.discard || e.kind == moved:
		return false
	case name == "info/refs": // git gc writes this list for static web servers.
		return exists(e.path)
	case isRefStorage(name) && !e.has(routine):
		isPacked, known := v.packedRefs[top]
		if !known {
			isPacked = predates(top+"/.git", v.call) && v.call.onlyPackedRefs(top)
			v.packedRefs[top] = isPacked
		}
		return isPacked
	}
	name, isObject := strings.CutPrefix(name, "objects/")
	if !isObject {
		return false
	}
	r, known := v.repacks[top]
	if !known {
		r = v.call.readRepack(filepath.Clean(top + objectsDir))
		v.repacks[top] = r
	}
	switch {
	case r.packs == nil:
		return false
	case e.isDir(), name == "info/packs", name == "info/commit-graph", name == "pack/multi-pack-index":
		return true // git makes these again, and old ones would describe packs that are gone.
	case strings.HasPrefix(name, "pack/"):
		return r.redundant[strings.TrimSuffix(e.path, filepath.Ext(e.path))]
	}
	loose := strings.Replace(name, "/", "", 1)
	object, err := hex.DecodeString(loose)
	return err == nil && isObjectName(loose) && r.packs.Has(object)
}

func (v *review) closeRepacks() {
	for _, r := range v.repacks {
		if r.packs != nil {
			r.packs.Close()
		}
	}
}
