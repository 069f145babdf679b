package git

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"sort"
	"strings"

	"guard/internal/fsys"
)

// Packs tells which objects a repository has in its pack files, without starting git.
// It reads version 2 of their indexes, which gitformat-pack(5) describes.
type Packs struct {
	indexes []packIndex
}

// A packIndex is an open .idx file. After its header come the names of the pack's objects, sorted.
type packIndex struct {
	file   *os.File
	fanOut fanOut
}

// A fanOut says, for each byte, how many of a pack's object names start with that byte or a lower one.
type fanOut [256]uint32

const (
	packIndexMagic = "\xfftOc\x00\x00\x00\x02"
	packNamesStart = len(packIndexMagic) + 4*len(fanOut{})
)

// OpenPacks opens the indexes below an objects directory. It passes over those that it cannot read.
func OpenPacks(objects string) *Packs {
	p := new(Packs)
	files, _ := fsys.List(objects+"/pack", -1)
	for _, entry := range files {
		base, isIndex := strings.CutSuffix(objects+"/pack/"+entry.Name(), ".idx")
		if !isIndex || !entry.Type().IsRegular() || !fsys.IsFile(base+".pack") {
			continue
		}
		file, err := os.Open(base + ".idx")
		if err != nil {
			continue
		}
		if counts, ok := readFanOut(file); ok {
			p.indexes = append(p.indexes, packIndex{file: file, fanOut: counts})
		} else {
			file.Close()
		}
	}
	return p
}

func readFanOut(index io.Reader) (counts fanOut, ok bool) {
	header := make([]byte, packNamesStart)
	if _, err := io.ReadFull(index, header); err != nil || !bytes.HasPrefix(header, []byte(packIndexMagic)) {
		return counts, false
	}
	for i := range counts {
		counts[i] = binary.BigEndian.Uint32(header[len(packIndexMagic)+4*i:])
	}
	return counts, true
}

// Close closes the indexes.
func (p *Packs) Close() {
	for _, index := range p.indexes {
		index.file.Close()
	}
}

// Has reports whether a pack has the object with a name, which is in binary and not empty.
func (p *Packs) Has(name []byte) bool {
	for i := range p.indexes {
		if holds(p.indexes[i].namesStartingLike(name), name) {
			return true
		}
	}
	return false
}

// HasAll reports whether the packs have every object that another pack's index lists.
// nameSize is the size of an object's name in bytes.
func (p *Packs) HasAll(index io.Reader, nameSize int) bool {
	counts, ok := readFanOut(index)
	if !ok {
		return false
	}
	names, name := bufio.NewReader(index), make([]byte, nameSize)
	// The names come sorted, so each part of an index is read only once.
	parts, first := make([][]byte, len(p.indexes)), -1
	for range counts[len(counts)-1] {
		if _, err := io.ReadFull(names, name); err != nil {
			return false
		}
		if int(name[0]) != first {
			first = int(name[0])
			for i := range parts {
				parts[i] = p.indexes[i].namesStartingLike(name)
			}
		}
		if !slices.ContainsFunc(parts, func(part []byte) bool { return holds(part, name) }) {
			return false
		}
	}
	return true
}

// namesStartingLike returns, joined, the index's names that have the same first byte as name.
func (x *packIndex) namesStartingLike(name []byte) []byte {
	const maxNames = 1 << 20 // A pack would need 256 times as many objects, so a greater count is damage.
	var from uint32
	if name[0] > 0 {
		from = x.fanOut[name[0]-1]
	}
	count := x.fanOut[name[0]] - from
	if count > maxNames {
		return nil
	}
	names := make([]byte, int(count)*len(name))
	if _, err := x.file.ReadAt(names, int64(packNamesStart)+int64(from)*int64(len(name))); err != nil {
		return nil
	}
	return names
}

// holds reports whether name is among names, which are joined and sorted.
func holds(names, name []byte) bool {
	size := len(name)
	_, found := sort.Find(len(names)/size, func(i int) int { return bytes.Compare(name, names[i*size:][:size]) })
	return found
}
