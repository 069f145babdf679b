package undo

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// partialName is the name of a blob until it is complete.
const partialName = "partial"

// errOtherFile means that the path does not lead to the file that the command sees: a mask covers it, or it has moved.
var errOtherFile = errors.New("it changed while it was being kept")

// link keeps the file at path by giving it a second name in the record.
func (r *Recorder) link(e *entry, path string) error {
	name := e.blob()
	if err := unix.Linkat(unix.AT_FDCWD, path, r.dirFD, name, 0); err != nil {
		return err
	}
	if st, err := statAt(r.dirFD, name); err != nil || st.id != e.id {
		_ = unix.Unlinkat(r.dirFD, name, 0)
		return errOtherFile
	}
	return nil
}

// copy keeps the content of the file at path. If the file has shrunk meanwhile, it corrects e.size.
func (r *Recorder) copy(e *entry, path string) error {
	const cloneAbove = 256 << 10 // For a smaller file, an attempt that fails costs more than the others gain.
	file, err := openRegular(path, e.id)
	if err != nil {
		return err
	}
	defer file.Close()
	partial := r.call.file(partialName)
	if e.size <= cloneAbove || clone(file, r.dirFD, partialName) != nil {
		e.size, err = copyToNew(partial, io.LimitReader(file, e.size))
	} else if st, err := lstat(partial); err == nil {
		e.size = st.size
	}
	return r.finishBlob(e, err)
}

// finishBlob makes the partial blob an entry's, or removes it if writing it ended with an error.
func (r *Recorder) finishBlob(e *entry, err error) error {
	if err == nil {
		err = unix.Renameat(r.dirFD, partialName, r.dirFD, e.blob())
	}
	if err != nil {
		_ = unix.Unlinkat(r.dirFD, partialName, 0)
	}
	return err
}

// openRegular opens the file at path for reading, if it is the file with that ID.
func openRegular(path string, id fileID) (*os.File, error) {
	fd, err := fsys.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	if st, err := statAt(fd, ""); err != nil || st.id != id || !st.isRegular() {
		unix.Close(fd)
		return nil, errOtherFile
	}
	return os.NewFile(uintptr(fd), path), nil
}

func copyToNew(path string, content io.Reader) (int64, error) {
	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return 0, err
	}
	file := os.NewFile(uintptr(fd), path)
	n, err := io.Copy(file, content)
	return n, errors.Join(err, file.Close())
}

// settledBefore reports whether a file that changed at ctime would have another ctime after a change at now or later.
// The clocks of some file systems tick only every two seconds.
func settledBefore(ctime, now int64) bool { return ctime < now-int64(2*time.Second) }

// hasContent reports whether an entry's blob is there. It is removed if the call left the file as it was.
func (c *Call) hasContent(e *entry) bool {
	path := c.file(e.blob())
	return exists(path) || exists(path+chunkedSuffix) // In this order, a compaction cannot hide both.
}

// removeBlob removes an entry's content, and returns the disk space of a blob that was not compacted.
func (c *Call) removeBlob(e *entry) (freed int64) {
	path := c.file(e.blob())
	if st, err := lstat(path); err == nil && os.Remove(path) == nil {
		freed = onDisk(st.size)
	}
	if e.isCompactable() {
		removeChunks(path+chunkedSuffix, c.store.pool())
	}
	return freed
}

var errDamaged = errors.New("its copy is incomplete, as after a power failure")

// content opens an entry's blob, and returns its size.
func (c *Call) content(e *entry) (io.ReadCloser, int64, error) {
	path := c.file(e.blob())
	st, err := lstat(path)
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if errors.Is(err, os.ErrPermission) && os.Chmod(path, st.fileMode()|0o400) == nil {
		file, err = os.Open(path) // A linked file has its own mode, which may not let even its owner read it.
	}
	switch {
	case errors.Is(err, os.ErrNotExist) && exists(path+chunkedSuffix):
		return newChunkReader(path+chunkedSuffix, e.size), e.size, nil
	case err != nil:
		return nil, 0, err
	case st.size != e.size && !e.has(linked): // A program that had a linked file open may have gone on writing.
		file.Close()
		return nil, 0, errDamaged
	}
	return file, st.size, nil
}

// sameContent reports whether the regular file at path, which now describes, holds what the entry's blob does.
func (c *Call) sameContent(e *entry, path string, now fileStat) bool {
	if now.size != e.size {
		return false
	}
	kept, _, err := c.content(e)
	if err != nil {
		return false
	}
	defer kept.Close()
	file, err := openRegular(path, now.id)
	if err != nil {
		return false
	}
	defer file.Close()
	size := min(e.size+1, chunkSize)
	a, b := make([]byte, size), make([]byte, size)
	for compared := int64(0); ; {
		n, _ := io.ReadFull(kept, a)
		m, _ := io.ReadFull(file, b)
		compared += int64(n)
		if !bytes.Equal(a[:n], b[:m]) {
			return false
		}
		if n < len(a) {
			return compared == e.size
		}
	}
}
