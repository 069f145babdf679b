package policy

import (
	"strings"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

// listings tells which locations exist. Nearly all stores start in one of a few directories, such as ~/.config,
// and most are missing. Listing each of those directories once keeps the number of system calls independent of
// the number of stores. The zero value is ready to use.
type listings struct{ dirs []listing }

// A listing has the names in one directory.
type listing struct {
	dir   string
	names []string
	// complete is false if the directory could not be listed, or is too large for that to pay.
	complete bool
}

// mayHold reports whether something is at a location, or a lack of permission hides whether it is.
func (l *listings) mayHold(home string, loc *location) bool {
	isInBaseDir := loc.name == loc.path // Other locations are alone in their directories.
	if isInBaseDir && l.lacks(home, loc.dir, loc.name) {
		return false
	}
	return mayExist(loc.fullPath())
}

// lacks reports whether dir is known not to have the first element of path.
func (l *listings) lacks(home, dir, path string) bool {
	first, _ := fsys.CutElement(path)
	listed := l.of(home, dir)
	for _, name := range listed.names {
		// The file systems of macOS ignore letter case.
		if len(name) == len(first) && strings.EqualFold(name, first) {
			return false
		}
	}
	return listed.complete
}

// of returns the listing of dir. That of a missing directory is empty.
func (l *listings) of(home, dir string) *listing {
	for i := range l.dirs {
		if l.dirs[i].dir == dir {
			return &l.dirs[i]
		}
	}
	listed := listing{dir: dir, complete: true}
	if below, ok := strings.CutPrefix(dir, home+"/"); !ok || !l.lacks(home, home, below) {
		listed.names, listed.complete = readNames(dir + "/")
	}
	l.dirs = append(l.dirs, listed)
	return &l.dirs[len(l.dirs)-1]
}

// readNames lists a directory, unless it is large.
func readNames(dir string) (names []string, complete bool) {
	const most = 1000
	fd, err := fsys.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, !mayExist(dir)
	}
	defer unix.Close(fd)
	return fsys.ReadNames(fd, most)
}
