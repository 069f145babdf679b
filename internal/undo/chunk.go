package undo

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// Successive versions of a database or a lock file have most of their bytes in common. So a large blob is stored
// as a directory of chunks, named 0, 1, 2 and so on. A chunk is a file that holds its hash, and then its bytes,
// deflated. The store's pool has a hard link to each chunk, named by the hash, through which later blobs share it.
// A chunk whose only link is the pool's is not needed any more.
const (
	chunkSize     = 64 << 10
	chunkedSuffix = ".z"
	poolName      = "chunks"
	hashLength    = 32 // in hexadecimal digits
)

func (s *Store) pool() string { return s.dir + "/" + poolName }

// A chunker turns blobs into chunks. Its buffers take about a megabyte, so one is used for many blobs.
type chunker struct {
	pool     string
	plain    []byte
	deflated bytes.Buffer
	deflater *flate.Writer
}

func newChunker(pool string) *chunker {
	const level = 5                            // Higher levels take much longer, for little gain.
	deflater, _ := flate.NewWriter(nil, level) // It fails only for an unknown level.
	return &chunker{pool: pool, plain: make([]byte, chunkSize), deflater: deflater}
}

// replace puts chunks in the place of the blob at path, and returns the disk space that the new ones take.
// A reader always finds one form or the other. If it fails, the blob stays as it was.
func (c *chunker) replace(path string) (added int64, err error) {
	blob, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer blob.Close()
	partial := filepath.Join(filepath.Dir(path), partialName+chunkedSuffix)
	removeChunks(partial, c.pool) // A kill may have left it.
	added, err = c.writeAll(blob, partial)
	if err == nil {
		err = os.Rename(partial, path+chunkedSuffix)
	}
	if err != nil {
		removeChunks(partial, c.pool)
		if !fsys.IsDir(path + chunkedSuffix) {
			return 0, err
		}
		added = 0 // An earlier run was killed after the rename.
	}
	if err := os.Remove(path); err != nil { // The call has ended meanwhile, and has discarded the blob.
		removeChunks(path+chunkedSuffix, c.pool)
		return 0, err
	}
	return added, nil
}

// writeAll makes dir, and fills it with the chunks of content.
func (c *chunker) writeAll(content io.Reader, dir string) (added int64, err error) {
	if err := errors.Join(os.MkdirAll(c.pool, 0o700), os.Mkdir(dir, 0o700)); err != nil {
		return 0, err
	}
	for i := 0; ; i++ {
		n, err := io.ReadFull(content, c.plain)
		if errors.Is(err, io.EOF) {
			return added, nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		size, err := c.write(c.plain[:n], dir+"/"+strconv.Itoa(i))
		if err != nil {
			return 0, err
		}
		added += size
	}
}

// write makes path a chunk that holds data, and returns the disk space that this took.
func (c *chunker) write(data []byte, path string) (added int64, err error) {
	sum := sha256.Sum256(data)
	hash := hex.EncodeToString(sum[:hashLength/2])
	pooled := c.pool + "/" + hash
	if os.Link(pooled, path) == nil {
		return 0, nil
	}
	c.deflated.Reset()
	c.deflated.WriteString(hash)
	c.deflater.Reset(&c.deflated)
	_, _ = c.deflater.Write(data) // Writing to a bytes.Buffer cannot fail.
	_ = c.deflater.Close()

	fd, err := unix.Open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	// Without the sync, a power failure could damage every later blob that shares the chunk.
	if err := errors.Join(writeAll(fd, c.deflated.Bytes()), unix.Fsync(fd)); err != nil {
		return 0, err
	}
	_ = os.Link(path, pooled) // If this fails, the chunk is merely not shared.
	return onDisk(int64(c.deflated.Len())), nil
}

// removeChunks removes a directory of chunks, and those of the pool that nothing else shares.
// It returns the disk space that it has freed in the pool.
func removeChunks(dir, pool string) (freed int64) {
	chunks, _ := fsys.List(dir, -1)
	for _, chunk := range chunks {
		path := dir + "/" + chunk.Name()
		if st, err := lstat(path); err == nil && st.links == 2 {
			hash, _ := fsys.ReadUpTo(path, hashLength)
			pooled := pool + "/" + hash[:min(len(hash), hashLength)]
			if fsys.SameFile(path, pooled) && os.Remove(pooled) == nil {
				freed += onDisk(st.size)
			}
		}
		_ = os.Remove(path)
	}
	_ = os.Remove(dir)
	return freed
}

// shareOfPool returns a record's part of the disk space of its chunks, each of which is divided among its users.
func shareOfPool(record string) (share int64) {
	blobs, _ := fsys.List(record, -1)
	for _, blob := range blobs {
		if !blob.IsDir() {
			continue
		}
		dir := record + "/" + blob.Name()
		chunks, _ := fsys.List(dir, -1)
		for _, chunk := range chunks {
			if st, err := lstat(dir + "/" + chunk.Name()); err == nil {
				share += onDisk(st.size) / max(int64(st.links)-1, 1)
			}
		}
	}
	return share
}

// sweepPool removes the chunks that a kill has left without a record, and returns the disk space of the others.
func (s *Store) sweepPool() (used int64) {
	chunks, _ := fsys.List(s.pool(), -1)
	for _, chunk := range chunks {
		path := s.pool() + "/" + chunk.Name()
		switch st, err := lstat(path); {
		case err != nil:
		case st.links == 1:
			_ = os.Remove(path)
		default:
			used += onDisk(st.size)
		}
	}
	return used
}

// A chunkReader reads a directory of chunks.
type chunkReader struct {
	dir      string
	next     int   // the number of the next chunk
	left     int64 // the size of that chunk and the later ones
	buffer   []byte
	unread   []byte
	inflater io.ReadCloser
}

func newChunkReader(dir string, size int64) *chunkReader {
	return &chunkReader{dir: dir, left: size, buffer: make([]byte, chunkSize), inflater: flate.NewReader(nil)}
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// fill reads the next chunk.
func (r *chunkReader) fill() error {
	if r.left == 0 {
		return io.EOF
	}
	chunk, err := os.ReadFile(r.dir + "/" + strconv.Itoa(r.next))
	if err != nil || len(chunk) < hashLength {
		return errDamaged
	}
	if err := r.inflater.(flate.Resetter).Reset(bytes.NewReader(chunk[hashLength:]), nil); err != nil {
		return err
	}
	data := r.buffer[:min(r.left, chunkSize)]
	if _, err := io.ReadFull(r.inflater, data); err != nil {
		return errDamaged
	}
	r.unread, r.next, r.left = data, r.next+1, r.left-int64(len(data))
	return nil
}

func (*chunkReader) Close() error { return nil }
