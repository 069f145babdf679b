//go:build linux

package seccomp

import (
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A File is a file that the supervisor holds open. It stays the same file whatever happens to the path that led to it.
type File struct {
	FD   int
	Stat unix.Stat_t
}

// NewFile takes the results of a call that opens a file, and owns the descriptor from then on.
func NewFile(fd int, err error) (*File, error) {
	if err != nil {
		return nil, err
	}
	f := &File{FD: fd}
	if err := unix.Fstat(fd, &f.Stat); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Is reports whether the file has a type, such as unix.S_IFDIR.
func (f *File) Is(fileType uint32) bool { return f.Stat.Mode&unix.S_IFMT == fileType }

// Inode identifies the file under any of its names.
func (f *File) Inode() fsys.Inode { return fsys.Inode{Dev: f.Stat.Dev, Ino: f.Stat.Ino} }

// Close closes the file's descriptor.
func (f *File) Close() { unix.Close(f.FD) }

// PathOf returns the present path of a file, without symlinks.
func (t *Task) PathOf(f *File) (string, error) { return t.Readlink(t.fdDir, strconv.Itoa(f.FD)) }

// Readlink returns the target of a symlink, as the supervisor sees it.
func (t *Task) Readlink(dir int, name string) (string, error) {
	n, err := unix.Readlinkat(dir, name, t.buffer[:])
	if err != nil {
		return "", err
	}
	return string(t.buffer[:n]), nil
}

// Reopen opens the file that one of the supervisor's descriptors refers to, without looking up its path again.
func (t *Task) Reopen(fd, flags int) (int, error) {
	flags = flags&^(unix.O_NOFOLLOW|unix.O_CREAT) | unix.O_CLOEXEC | unix.O_NOCTTY
	return unix.Openat(t.fdDir, strconv.Itoa(fd), flags, 0)
}

// Link makes a hard link to a file.
func (t *Task) Link(f *File, dir int, name string) error {
	// AT_EMPTY_PATH would need CAP_DAC_READ_SEARCH. See linkat(2).
	return unix.Linkat(t.fdDir, strconv.Itoa(f.FD), dir, name, unix.AT_SYMLINK_FOLLOW)
}

// FileSystem returns the magic number of a file's file system (see statfs(2)).
// One that does not answer counts as procfs, whose files are treated with the most care.
func (t *Task) FileSystem(f *File) int64 {
	magic, known := t.fileSystems[f.Stat.Dev]
	if !known {
		fs := unix.Statfs_t{Type: unix.PROC_SUPER_MAGIC}
		_ = fsys.Uninterrupted(func() error { return unix.Fstatfs(f.FD, &fs) })
		magic = fs.Type
		t.fileSystems[f.Stat.Dev] = magic
	}
	return magic
}

// InProc reports whether a file is on procfs.
func (t *Task) InProc(f *File) bool { return t.FileSystem(f) == unix.PROC_SUPER_MAGIC }
