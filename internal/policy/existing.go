package policy

import (
	"os"
	"path/filepath"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

// Existing lists the credential stores, and guard's own paths, that exist now.
// A path that lacks the permission to tell is listed, because a command could give that permission back.
func (p *Policy) Existing() []Match { return p.existing(true) }

// Stores is [Policy.Existing] without guard's own paths.
func (p *Policy) Stores() []Match { return p.existing(false) }

func (p *Policy) existing(withOwn bool) []Match {
	var found []Match
	var listed listings
	locations := p.allLocations()
	for i := range locations {
		loc := &locations[i]
		if loc.kind != Store && !withOwn || !listed.mayHold(p.Home, loc) {
			continue
		}
		paths := []string{loc.fullPath()}
		if loc.inEachSubdir != "" {
			paths = inEachSubdir(loc.fullPath(), loc.inEachSubdir)
		}
		for _, path := range paths {
			if p.applies(loc, path) {
				found = p.appendEntries(found, loc, path, "")
			}
		}
	}
	return found
}

// mayExist reports whether something is at path, or a lack of permission hides whether it is.
func mayExist(path string) bool {
	_, err := fsys.TypeOf(path)
	return err == nil || os.IsPermission(err)
}

// inEachSubdir returns the files called name in the subdirectories of dir, or dir itself if it cannot be listed.
func inEachSubdir(dir, name string) []string {
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		return []string{dir}
	}
	var paths []string
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name(), name); e.IsDir() && mayExist(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// appendEntries appends what is at rest below top, a path of the location. A directory is appended whole,
// unless some of it is public or exempt: then its other entries are appended one by one.
func (p *Policy) appendEntries(found []Match, loc *location, top, rest string) []Match {
	m := loc.match(filepath.Join(top, rest))
	partly := loc.public != nil || loc.kind == Store && p.exemptsBelow(m.Path)
	if !partly {
		return append(found, m)
	}
	entries, err := os.ReadDir(m.Path)
	if err != nil {
		return append(found, m)
	}
	for _, e := range entries {
		entry, path := filepath.Join(rest, e.Name()), filepath.Join(m.Path, e.Name())
		if loc.isPublic(entry) || p.exemptBySettings(path) || isSocket(path) {
			continue
		}
		if e.IsDir() {
			found = p.appendEntries(found, loc, top, entry)
		} else {
			found = append(found, loc.match(path))
		}
	}
	return found
}

// exemptsBelow reports whether the settings exempt something in dir.
func (p *Policy) exemptsBelow(dir string) bool {
	for _, pattern := range p.extra.Exempt {
		if fsys.Within(pattern, dir) {
			return true
		}
	}
	return false
}

// isSocket reports whether path is a socket. Those in a store belong to agents such as ssh-agent,
// which use a key without showing it, so they stay reachable.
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
