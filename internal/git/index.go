package git

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"guard/internal/fsys"
)

// An Index says which paths a repository tracks, and which version of each it has. It is read without starting git,
// so it can be asked while a command waits in a system call. It holds only hashes: 24 bytes for each path.
// gitformat-index(5) describes the file.
type Index struct {
	entries []indexEntry // sorted by path
	objects string       // the directory of the repository's objects
	newHash func() hash.Hash
}

type indexEntry struct {
	path   uint64 // see pathKey
	stat   uint64 // see statKey; 0 for a directory
	object uint64 // the start of the object's name
}

// ReadIndex reads the index of a git directory. If that is missing or damaged, it lists the paths that could be read.
func ReadIndex(gitDir string) *Index {
	common := CommonDir(gitDir)
	x := &Index{objects: filepath.Join(common, "objects"), newHash: sha1.New}
	config, _ := fsys.Read(filepath.Join(common, "config"))
	if strings.Contains(strings.ToLower(config), "objectformat = sha256") {
		x.newHash = sha256.New
	}
	// With core.splitIndex, most entries are in a second file of the same format.
	files, _ := fsys.List(gitDir, -1)
	for _, file := range files {
		if file.Name() != "index" && !strings.HasPrefix(file.Name(), "sharedindex.") {
			continue
		}
		f, err := os.OpenFile(filepath.Join(gitDir, file.Name()), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			continue
		}
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			x.parse(f)
		}
		f.Close()
	}
	slices.SortFunc(x.entries, func(a, b indexEntry) int { return cmp.Compare(a.path, b.path) })
	return x
}

// parse adds the entries of an index file, and their directories. It stops at the first thing that it cannot read.
func (x *Index) parse(file io.Reader) {
	const (
		mtimeAt, sizeAt, objectAt = 8, 36, 40
		hasMoreFlags              = 0x4000
	)
	in := bufio.NewReaderSize(file, 64<<10)
	var header [12]byte
	if _, err := io.ReadFull(in, header[:]); err != nil || string(header[:4]) != "DIRC" {
		return
	}
	number := binary.BigEndian.Uint32
	version, count := number(header[4:]), number(header[8:])
	fixed := make([]byte, objectAt+x.newHash().Size()+2)
	var name, previous []byte
	for range count {
		if _, err := io.ReadFull(in, fixed); err != nil {
			return
		}
		length := len(fixed)
		if binary.BigEndian.Uint16(fixed[length-2:])&hasMoreFlags != 0 {
			_, _ = in.Discard(2) // If the file ends here, the next read fails.
			length += 2
		}
		shared := 0
		if version == 4 { // The name starts like the previous one.
			shared = len(previous) - readOffset(in)
		}
		rest, err := in.ReadSlice(0)
		if err != nil || shared < 0 || shared+len(rest) > fsys.MaxPath {
			return
		}
		name = append(append(name[:0], previous[:shared]...), rest[:len(rest)-1]...)
		if version < 4 { // Entries are padded to a multiple of eight bytes.
			_, _ = in.Discard(-(length + len(rest)) & 7)
		}
		x.entries = append(x.entries, indexEntry{
			path:   pathKey(name),
			stat:   statKey(number(fixed[mtimeAt:]), number(fixed[mtimeAt+4:]), number(fixed[sizeAt:])),
			object: binary.BigEndian.Uint64(fixed[objectAt:]),
		})
		// The names are sorted, so a directory is new unless the previous name was in it.
		for end := bytes.LastIndexByte(name, '/'); end > 0; end = bytes.LastIndexByte(name[:end], '/') {
			if bytes.HasPrefix(previous, name[:end+1]) {
				break
			}
			x.entries = append(x.entries, indexEntry{path: pathKey(name[:end])})
		}
		name, previous = previous, name
	}
}

// readOffset reads a number in the "offset encoding" of gitformat-pack(5). A number too large for a path is cut short.
func readOffset(in *bufio.Reader) int {
	b, _ := in.ReadByte()
	value := int(b & 0x7f)
	for b&0x80 != 0 && value <= fsys.MaxPath {
		b, _ = in.ReadByte()
		value = (value+1)<<7 | int(b&0x7f)
	}
	return value
}

func pathKey(path []byte) uint64 {
	h := fnv.New64a()
	h.Write(path)
	return h.Sum64()
}

// statKey combines a file's time and size. It is never 0.
func statKey(seconds, nanoseconds, size uint32) uint64 {
	const spread = 0x9e3779b97f4a7c15 // an odd number, so that no two sizes give the same product
	return ((uint64(seconds)<<32|uint64(nanoseconds))^uint64(size)*spread)<<1 | 1
}

func (x *Index) find(path string) (indexEntry, bool) {
	byPath := func(e indexEntry, key uint64) int { return cmp.Compare(e.path, key) }
	i, found := slices.BinarySearchFunc(x.entries, pathKey([]byte(path)), byPath)
	if !found {
		return indexEntry{}, false
	}
	return x.entries[i], true
}

// HasObjects reports whether the repository that the index was read from still has its objects.
func (x *Index) HasObjects() bool { return fsys.IsDir(x.objects + "/pack") }

// Tracks reports whether git tracks a file at or below path, which starts at the top of the work tree.
func (x *Index) Tracks(path string) bool {
	_, found := x.find(path)
	return found
}

// HasVersion reports whether path had this time and size when git last recorded its content.
func (x *Index) HasVersion(path string, modified time.Time, size int64) bool {
	e, _ := x.find(path)
	return e.stat == statKey(uint32(modified.Unix()), uint32(modified.Nanosecond()), uint32(size))
}

// HasContent reports whether git has content of the given size: as its version of path, or as a loose object,
// which is where a new commit or stash puts it. It does not look in packs.
func (x *Index) HasContent(path string, content io.Reader, size int64) bool {
	h := x.newHash()
	fmt.Fprintf(h, "blob %d\x00", size)
	if _, err := io.Copy(h, content); err != nil {
		return false
	}
	sum := h.Sum(nil)
	if e, _ := x.find(path); e.object == binary.BigEndian.Uint64(sum) {
		return true
	}
	name := hex.EncodeToString(sum)
	return fsys.IsFile(filepath.Join(x.objects, name[:2], name[2:]))
}
