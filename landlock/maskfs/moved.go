//go:build linux

package maskfs

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A command can move the directory around a hidden file, and the stand-in then moves with it.
// The server keeps each such directory open, to learn where the real file has gone.

// maxHeldDirs leaves room in the server's descriptor table. A file in a further directory is not followed.
const maxHeldDirs = 500

// holdDir opens the directory around a stand-in's real file. It has to be called before a command can move that.
func (s *server) holdDir(n node) {
	dir := filepath.Dir(n.path)
	if _, isHeld := s.heldDirs[dir]; isHeld || len(s.heldDirs) >= maxHeldDirs {
		return
	}
	if fd, err := fsys.Open(dir, unix.O_PATH|unix.O_DIRECTORY); err == nil {
		s.heldDirs[dir] = fd
	}
}

// follow returns n with the path that its real file has now.
func (s *server) follow(n node) node {
	fd, isHeld := s.heldDirs[filepath.Dir(n.path)]
	if !isHeld || exists(n.path) {
		return n
	}
	dir, err := os.Readlink("/proc/thread-self/fd/" + strconv.Itoa(fd))
	if moved := filepath.Join(dir, filepath.Base(n.path)); err == nil && exists(moved) {
		n.path = moved
	}
	return n
}

func exists(path string) bool {
	_, err := fsys.TypeOf(path)
	return err == nil
}

func (s *server) releaseDirs() {
	for _, fd := range s.heldDirs {
		unix.Close(fd)
	}
}
