package fsys

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// hasNoLinks reports, with one call in place of one for each element, that an absolute path surely passes no symlink.
func hasNoLinks(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err == nil {
		unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
