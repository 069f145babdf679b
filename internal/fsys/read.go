package fsys

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxFile is the most that guard reads of a file to judge it.
const MaxFile = 1 << 20

// Uninterrupted repeats a system call that a signal cut short, as one on FUSE or a network file system can be.
// A caller could otherwise take EINTR to mean that a file is missing, and leave that file unprotected.
func Uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Open opens a file that exists, for this process alone.
func Open(path string, flags int) (fd int, err error) {
	err = Uninterrupted(func() error {
		fd, err = unix.Open(path, flags|unix.O_CLOEXEC, 0)
		return err
	})
	return fd, err
}

// Read returns the start of a regular file: one byte more than [MaxFile] if it is larger.
// It returns nothing for other files, and never waits on a FIFO.
func Read(path string) (string, error) { return ReadUpTo(path, MaxFile+1) }

// ReadUpTo is [Read] with another limit. It avoids os.File, whose set-up takes more calls than the read.
func ReadUpTo(path string, limit int64) (string, error) {
	// The look comes before the open, because opening a named pipe would make its writer send what it has.
	var st unix.Stat_t
	if err := Uninterrupted(func() error { return unix.Stat(path, &st) }); err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if st.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", nil
	}
	fd, err := Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	const procFile = 512 // Files in /proc report a size of 0.
	data := make([]byte, 0, min(max(st.Size+1, procFile), limit))
	for int64(len(data)) < limit {
		data = slices.Grow(data, 1)
		n, err := unix.Read(fd, data[len(data):min(int64(cap(data)), limit)])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		} else if n == 0 {
			break
		}
		data = data[:len(data)+max(n, 0)]
	}
	return unsafe.String(unsafe.SliceData(data), len(data)), nil
}

// TypeOf returns a file's S_IFMT bits. It spares the hook the memory that os.Stat takes for each of a hundred calls.
func TypeOf(path string) (uint32, error) {
	var st unix.Stat_t
	err := Uninterrupted(func() error { return unix.Stat(path, &st) })
	return uint32(st.Mode) & unix.S_IFMT, err //nolint:unconvert // Mode is narrower on macOS
}

// IsDir reports whether path leads to a directory.
func IsDir(path string) bool {
	kind, _ := TypeOf(path)
	return kind == unix.S_IFDIR
}

// IsPipe reports whether path leads to a named pipe.
func IsPipe(path string) bool {
	kind, _ := TypeOf(path)
	return kind == unix.S_IFIFO
}

// IsFile reports whether path leads to anything but a directory.
func IsFile(path string) bool {
	kind, err := TypeOf(path)
	return err == nil && kind != unix.S_IFDIR
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// List returns up to most entries of a directory, or all if most is negative, in no order.
// It fails for one whose entries can be named but not reached.
func List(dir string, most int) ([]fs.DirEntry, error) {
	fd, err := Open(dir+"/.", unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	f := os.NewFile(uintptr(fd), dir)
	defer f.Close()
	entries, err := f.ReadDir(most)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

// ReadNames lists an open directory, and gives up once it has most names. complete says that it got to the end.
// It makes no [os.File], whose set-up takes more calls than the listing, and whose finalizer runs on any thread.
func ReadNames(dir, most int) (names []string, complete bool) {
	var buffer [8 << 10]byte
	for len(names) < most {
		size, err := unix.ReadDirent(dir, buffer[:])
		if err != nil || size == 0 {
			return names, err == nil
		}
		_, _, names = unix.ParseDirent(buffer[:size], -1, names)
	}
	return names, false
}
