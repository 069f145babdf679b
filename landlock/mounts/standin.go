//go:build linux

package mounts

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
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
	top, err := fsys.Open(standInDir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, os.NewSyscallError("open "+standInDir, err)
	}
	device, err := fsys.DeviceAt(unix.AT_FDCWD, standInDir)
	return &standIns{fs: fs, top: top, device: device}, os.NewSyscallError("statx "+standInDir, err)
}

// prepare makes the stand-ins that a plan needs, and has the kernel fetch them all at once, by listing them.
// Each mount would otherwise wait for the server, which takes five times as long as the mount itself.
func (s *standIns) prepare(plan *sandbox.Plan) {
	count := len(plan.Files)
	for _, path := range plan.Files {
		s.fs.Add(path, false)
	}
	for _, dir := range plan.Dirs {
		if !dir.Own {
			s.fs.Add(dir.Path, true)
			count++
		}
	}
	buffer := make([]byte, 4096)
	for count > 0 {
		size, _ := unix.ReadDirent(s.top, buffer) // If this fails, the mounts are only slower.
		if size <= 0 {
			return
		}
		_, listed, _ := unix.ParseDirent(buffer[:size], -1, nil)
		count -= listed
	}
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
	device, err := fsys.DeviceAt(unix.AT_FDCWD, path)
	return err == nil && device == s.device
}
