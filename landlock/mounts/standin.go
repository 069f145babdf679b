//go:build linux

package mounts

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/maskfs"
)

// standInDir is where a sandbox's FUSE file system is mounted.
const standInDir = scratch + "/stand-ins"

// standIns are the masks that answer: the files of a [maskfs.FS], which ask the plan's gate at each open.
type standIns struct {
	fs     *maskfs.FS
	top    int    // the file system's top directory, which has no path once Apply has covered the scratch tmpfs
	device uint64 // its device number
}

// mountStandIns mounts a FUSE file system in the scratch tmpfs.
func mountStandIns() (*standIns, error) {
	if err := os.Mkdir(standInDir, 0); err != nil {
		return nil, err
	}
	fs, err := maskfs.Mount(standInDir)
	if err != nil {
		return nil, err
	}
	top, err := openPath(standInDir)
	if err != nil {
		return nil, err
	}
	device, err := deviceOf(standInDir)
	return &standIns{fs: fs, top: top, device: device}, err
}

// hide mounts the stand-in for a file or directory on target, if that exists.
func (s *standIns) hide(path, target string, isDir bool) error {
	return bind(fdPath(s.top)+"/"+s.fs.Add(path, isDir), target)
}

// isStale reports whether path has the stand-in for another path on it, because a directory above has been moved.
func (s *standIns) isStale(path string) bool {
	return !s.fs.Has(path) && s.holds(path) && !s.holds(filepath.Dir(path))
}

// holds reports whether path has a stand-in on it, or lies in one.
func (s *standIns) holds(path string) bool {
	device, err := deviceOf(path)
	return err == nil && device == s.device
}

// deviceOf returns the number of the device that a file is on, without asking a FUSE server for its attributes.
func deviceOf(path string) (uint64, error) {
	var st unix.Statx_t
	err := fsys.Uninterrupted(func() error { return unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, 0, &st) })
	return unix.Mkdev(st.Dev_major, st.Dev_minor), os.NewSyscallError("statx "+path, err)
}
