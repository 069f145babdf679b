//go:build linux

package mounts

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// A Mask is the file that is mounted over each protected file: a read-only mount of one of the kernel's
// write-only files. That is a regular file which not even root can open, so cp, tar and rsync fail on it.
// They would all copy /dev/null, or as root a file of mode 000, as an empty file without an error.
type Mask struct{ path string }

// maskSources are tried in order. The first has a size, so that a protected file does not look empty.
var maskSources = [...]string{"/sys/bus/platform/uevent", "/proc/sys/vm/compact_memory", "/proc/sys/vm/drop_caches"}

// Prepare keeps later mounts from propagating out of the caller's mount namespace, and makes the mask.
// The caller must be in a mount namespace of its own. An error means that mounts cannot be used here.
func Prepare() (Mask, error) {
	// Unlike a private mount, a slave still receives disks that are mounted later. See mount_namespaces(7).
	if err := mount("", "/", unix.MS_REC|unix.MS_SLAVE); err != nil {
		return Mask{}, err
	}
	for _, path := range maskSources {
		info, err := os.Stat(path)
		if err == nil && info.Mode() == 0o200 {
			return Mask{path: path}, makeReadOnly(path)
		}
	}
	return Mask{}, errors.New("this kernel has no write-only file under /sys or /proc to use as a mask")
}

// hideFile mounts the mask on a file, if it exists.
func (m Mask) hideFile(path string) error { return bind(m.path, path) }

// hideDir builds a copy of a directory's listing at replica, with the mask for each file, and mounts it
// on the directory. Files that are added to the real directory later never show.
func (m Mask) hideDir(dir sandbox.Dir, replica string) error {
	var err error
	for _, entry := range dir.Entries {
		path := filepath.Join(replica, entry.Name)
		switch entry.Type {
		case sandbox.Listed:
			err = errors.Join(err, os.Mkdir(path, 0o700))
		case sandbox.Sealed:
			// Root can list a directory of mode 000. A masked file in it makes root's copy of it fail too.
			err = errors.Join(err, os.Mkdir(path, 0), m.createAt(path+"/hidden-by-guard"))
		case sandbox.File:
			err = errors.Join(err, m.createAt(path))
		}
	}
	return errors.Join(err, ignoreUnreachable(mount(replica, dir.Path, unix.MS_BIND|unix.MS_REC)))
}

// createAt makes a new file with the mask on it.
func (m Mask) createAt(path string) error {
	return errors.Join(createFile(path, ""), mount(m.path, path, unix.MS_BIND))
}
