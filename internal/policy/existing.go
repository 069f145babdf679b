package policy

import (
	"os"
	"path/filepath"
	"strings"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

// Existing lists the credential stores, and guard's own paths, that exist now.
// A path that cannot be looked at is listed: its owner can change that.
func (p *Policy) Existing() []Match { return p.existing(true) }

// Stores is [Policy.Existing] without guard's own paths.
func (p *Policy) Stores() []Match { return p.existing(false) }

func (p *Policy) existing(own bool) []Match {
	var found []Match
	missing := make(map[string]bool, len(stores)/2)
	for _, pl := range p.allPlaces() {
		if dir, _, ok := strings.Cut(pl.Path, "/*/"); pl.Kind != Store && !own || ok && p.absent(dir, missing) {
			continue
		}
		for _, pl.Path = range expand(pl.Path) {
			if p.absent(pl.Path, missing) || pl.Kind == Store && p.exemptBySettings(pl.Path) || pl.mixed && !holdsSecret(pl.Path, Settings) {
				continue
			}
			found = p.appendEntries(found, pl, "")
		}
	}
	return found
}

// absent reports whether nothing is at path. It remembers missing parents, which most stores share.
func (p *Policy) absent(path string, missing map[string]bool) bool {
	parent := path[:max(0, strings.LastIndexByte(path, '/'))]
	if !fsys.Within(p.Home, parent) && fsys.Within(parent, p.Home) {
		gone, known := missing[parent]
		if !known {
			gone = p.absent(parent, missing)
			missing[parent] = gone
		}
		if gone {
			return true
		}
	}
	_, err := fsys.TypeOf(path)
	return err != nil && !os.IsPermission(err)
}

// expand replaces the "*" element of a store's path with each entry of its directory.
func expand(pattern string) []string {
	dir, rest, ok := strings.Cut(pattern, "/*/")
	if !ok {
		return []string{pattern}
	}
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return []string{dir}
	}
	var paths []string
	for _, e := range entries {
		if e.IsDir() {
			paths = append(paths, filepath.Join(dir, e.Name(), rest))
		}
	}
	return paths
}

// appendEntries adds the entry at rest below a place: whole, or piece by piece
// if part of it is open or exempt.
func (p *Policy) appendEntries(found []Match, pl place, rest string) []Match {
	m := pl.Match
	m.Path = filepath.Join(pl.Path, rest)
	if pl.open == nil && (pl.Kind != Store || !p.exemptsBelow(m.Path)) {
		return append(found, m)
	}
	entries, err := os.ReadDir(m.Path)
	if err != nil {
		return append(found, m)
	}
	for _, e := range entries {
		entry, path := filepath.Join(rest, e.Name()), filepath.Join(m.Path, e.Name())
		switch {
		case pl.isOpen(entry), p.exemptBySettings(path), isSocket(path):
		case e.IsDir():
			found = p.appendEntries(found, pl, entry)
		default:
			found = append(found, Match{Kind: m.Kind, Path: path, What: m.What, Tool: m.Tool})
		}
	}
	return found
}

func (p *Policy) exemptsBelow(dir string) bool {
	for _, pattern := range p.extra.Exempt {
		if fsys.Within(pattern, dir) {
			return true
		}
	}
	return false
}

// isSocket finds an agent's socket, which lends a key without showing it.
func isSocket(path string) bool {
	kind, _ := fsys.TypeOf(path)
	return kind == unix.S_IFSOCK
}

// StoresUnder lists the existing credential stores in or below dir.
func (p *Policy) StoresUnder(dir string) []Match {
	dir = filepath.Clean(dir)
	real, _ := fsys.Resolve(dir)
	var found []Match
	for _, m := range p.Stores() {
		if target, _ := fsys.Resolve(m.Path); fsys.Within(m.Path, dir) || fsys.Within(target, real) {
			found = append(found, m)
		}
	}
	return found
}
