package undo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A database is opened for writing by every run, and most of it never changes. So a large file is copied as
// a directory of chunks, named 0, 1, 2 and so on, and each chunk is a hard link that successive copies share.
const (
	chunkSize    = 128 << 10
	chunkedAbove = 2 * chunkSize
	chunksName   = "chunks"

	partialName = "partial" // a copy that is still being made
	versionName = "version" // in a directory of chunks: the version of the file that they are a copy of
)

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

// copy keeps the content of the file at path, and returns the disk space that this took.
func (r *Recorder) copy(e *entry, path string) (held int64, err error) {
	file, err := openRegular(path, e.id)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	partial := r.call.file(partialName)
	switch {
	case e.size <= chunkedAbove:
		held = e.size
		e.size, err = copyToNew(partial, io.LimitReader(file, e.size))
	case clone(file, r.dirFD, partialName) == nil:
		held = e.size
		if st, err := lstat(partial); err == nil {
			e.size = st.size
		}
	default:
		held, err = r.store.copyChunks(file, e, partial)
	}
	if err == nil {
		err = unix.Renameat(r.dirFD, partialName, r.dirFD, e.blob())
	}
	if err != nil {
		_ = os.RemoveAll(partial)
	}
	if errors.Is(err, unix.ENOTEMPTY) { // A run of guard undo that was killed has made this very copy.
		return 0, nil
	}
	return held, err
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

// copyChunks makes dir a chunked copy of file, and returns the size of the chunks that it had to write.
func (s *Store) copyChunks(file *os.File, e *entry, dir string) (written int64, err error) {
	latest := filepath.Join(s.dir, chunksName, fmt.Sprintf("%x-%x", e.id.dev, e.id.ino))
	if err := errors.Join(os.MkdirAll(latest, 0o700), os.Mkdir(dir, 0o700)); err != nil {
		return 0, err
	}
	unlock, err := fsys.Lock(latest)
	if err != nil {
		return 0, err
	}
	defer unlock()

	version := fmt.Sprint(e.id.born, e.size, e.mtime, e.ctime)
	stored, _ := fsys.Read(filepath.Join(latest, versionName))
	if stored != version {
		_ = os.Remove(filepath.Join(latest, versionName))
		if written, err = updateChunks(latest, file, e); err != nil {
			return 0, err
		}
		if settledBefore(e.ctime, time.Now().UnixNano()) {
			_ = os.WriteFile(filepath.Join(latest, versionName), []byte(version), 0o600) // It only saves time.
		}
	}
	for i := range chunkCount(e.size) {
		name := "/" + strconv.Itoa(i)
		if err := os.Link(latest+name, dir+name); err != nil {
			return 0, err
		}
	}
	return written, nil
}

// settledBefore reports whether a file that changed at ctime would have another ctime after a change at now or later.
// The clocks of some file systems tick only every two seconds.
func settledBefore(ctime, now int64) bool { return ctime < now-int64(2*time.Second) }

func chunkCount(size int64) int { return int((size + chunkSize - 1) / chunkSize) }

// updateChunks replaces those chunks in dir that differ from the file. If the file has shrunk, it corrects e.size.
func updateChunks(dir string, file *os.File, e *entry) (written int64, err error) {
	buffer, old := make([]byte, chunkSize), make([]byte, chunkSize)
	content := io.LimitReader(file, e.size)
	e.size = 0
	for i := 0; ; i++ {
		n, err := io.ReadFull(content, buffer)
		if errors.Is(err, io.EOF) {
			return written, nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		e.size += int64(n)
		path := dir + "/" + strconv.Itoa(i)
		if !bytes.Equal(readChunk(path, old), buffer[:n]) {
			_ = os.Remove(path) // Older copies keep their links to it.
			if _, err := copyToNew(path, bytes.NewReader(buffer[:n])); err != nil {
				return 0, err
			}
			written += int64(n)
		}
		if n < chunkSize {
			return written, nil
		}
	}
}

// readChunk returns as much of a chunk as can be read, in buffer.
func readChunk(path string, buffer []byte) []byte {
	fd, err := fsys.Open(path, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, buffer)
	return buffer[:max(n, 0)]
}

// hasContent reports whether an entry's blob is there. It is removed if the call left the file as it was.
func (c *Call) hasContent(e *entry) bool {
	_, err := lstat(c.file(e.blob()))
	return err == nil
}

var errDamaged = errors.New("its copy is incomplete, as after a power failure")

// content opens an entry's blob, and returns its size.
func (c *Call) content(e *entry) (io.ReadCloser, int64, error) {
	path := c.file(e.blob())
	st, err := lstat(path)
	switch {
	case err != nil:
		return nil, 0, err
	case st.isDir():
		return &chunkReader{dir: path, left: e.size, buffer: make([]byte, chunkSize)}, e.size, nil
	case st.size != e.size && !e.has(linked): // A program that had a linked file open may have gone on writing.
		return nil, 0, errDamaged
	}
	file, err := os.Open(path)
	if errors.Is(err, os.ErrPermission) && os.Chmod(path, st.fileMode()|0o400) == nil {
		file, err = os.Open(path) // A linked file has its own mode, which may not let even its owner read it.
	}
	return file, st.size, err
}

// A chunkReader reads a chunked copy.
type chunkReader struct {
	dir    string
	next   int   // the number of the next chunk
	left   int64 // the size of that chunk and the later ones
	buffer []byte
	unread []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.left == 0 {
			return 0, io.EOF
		}
		r.unread = readChunk(r.dir+"/"+strconv.Itoa(r.next), r.buffer)
		if int64(len(r.unread)) != min(r.left, chunkSize) {
			return 0, errDamaged
		}
		r.next++
		r.left -= int64(len(r.unread))
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (*chunkReader) Close() error { return nil }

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
