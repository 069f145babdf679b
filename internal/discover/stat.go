package discover

import (
	"time"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

type inode = fsys.Inode

// A stamp changes whenever a file's content or a directory's entries do.
type stamp uint64

// untrusted is the stamp of something that changed so recently that it could change again unnoticed.
const untrusted stamp = 0

func identify(path string) (inode, stamp, error) { return identifyAt(unix.AT_FDCWD, path) }

// identify starts from the root of the search, which halves the kernel's work for each directory.
func (t *tree) identify(path string) (inode, stamp, error) {
	if n := len(t.root); t.rootFD > 0 && len(path) > n+1 && path[n] == '/' && path[:n] == t.root {
		return identifyAt(t.rootFD, path[n+1:])
	}
	return identify(path)
}

func identifyAt(dir int, path string) (inode, stamp, error) {
	var st unix.Stat_t
	if err := fsys.Uninterrupted(func() error { return unix.Fstatat(dir, path, &st, 0) }); err != nil {
		return inode{}, untrusted, err
	}
	id := inode{Dev: uint64(st.Dev), Ino: st.Ino} //nolint:unconvert // Dev is narrower on macOS
	tick := 20 * time.Millisecond
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second // a file system that keeps whole seconds
	}
	if time.Since(time.Unix(st.Ctim.Unix())).Abs() < tick {
		return id, untrusted, nil
	}
	const mix = 0x9e3779b97f4a7c15
	return id, stamp(((uint64(st.Ctim.Nano())*mix+st.Ino)*mix+uint64(st.Size))*mix + id.Dev), nil
}
