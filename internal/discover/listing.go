package discover

import (
	"encoding/binary"
	"iter"
	"strings"
)

// A dir is what a search knows about one directory.
type dir struct {
	path    string
	id      inode
	stamp   stamp
	subdirs string // names, joined by "/"
	files   string // the names that may be secret files, joined by "/"
	denied  string // the names that the user's lists have, joined by "/"
	closed  bool   // cannot be listed
	fresh   bool   // differs from what the last search saved
	visited bool   // this search has looked at it
	number  int32  // its position in [listing.saved], from 1; 0 for a new one
}

func names(joined string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for joined != "" {
			var name string
			name, joined, _ = strings.Cut(joined, "/")
			if !yield(name) {
				return
			}
		}
	}
}

// A listing is the directories of the last search, in the order in which it visited them.
//
// The next search of a tree that has not changed asks for them in the same order. So it needs no index,
// and builds no path, which in a large project would take as long as looking at the directories does.
type listing struct {
	saved []dir
	next  int // the position in saved of the directory that is likely to be asked for next

	index   map[string]*dir // by path; at first it has only the directories with suspect names
	indexed bool            // index has every directory
}

// child returns the directory called name in parent. It has only a path if the last search did not see it.
func (l *listing) child(parent, name string) *dir {
	if l.next < len(l.saved) && isJoined(l.saved[l.next].path, parent, name) {
		l.next++
		return &l.saved[l.next-1]
	}
	return l.at(join(parent, name))
}

// isJoined reports whether path is join(parent, name).
func isJoined(path, parent, name string) bool {
	rest, inParent := strings.CutPrefix(path, strings.TrimSuffix(parent, "/"))
	return inParent && rest != "" && rest[0] == '/' && rest[1:] == name
}

// at is like [listing.child] for a whole path.
func (l *listing) at(path string) *dir {
	if l.next < len(l.saved) && l.saved[l.next].path == path {
		l.next++
		return &l.saved[l.next-1]
	}
	d := l.find(path)
	if d == nil {
		d = &dir{path: path}
		l.index[path] = d
	} else if d.number > 0 {
		l.next = int(d.number)
	}
	return d
}

// find returns the directory at path, or nil if neither this search nor the last has come across it.
func (l *listing) find(path string) *dir {
	if l.index[path] == nil && !l.indexed {
		l.indexed = true
		l.index = make(map[string]*dir, len(l.saved))
		for i := range l.saved {
			l.index[l.saved[i].path] = &l.saved[i]
		}
	}
	return l.index[path]
}

// A listing is stored as the cache key and a NUL, the number of directories, and then the directories.
// Each is three numbers and four strings. A number takes eight bytes, and a string ends in a NUL.
const (
	numberSize = 8
	dirSize    = 3*numberSize + 4 // at the least
)

// decodeListing returns an empty listing if content is cut short, or has another key.
func decodeListing(key, content string) *listing {
	l := new(listing)
	rest, current := strings.CutPrefix(content, key+"\x00")
	if !current || len(rest) < numberSize {
		return l
	}
	number := func() (n uint64) {
		n, rest = binary.LittleEndian.Uint64([]byte(rest[:numberSize])), rest[numberSize:]
		return n
	}
	complete := true
	text := func() (field string) {
		field, rest, complete = strings.Cut(rest, "\x00")
		return field
	}
	count := number()
	if count > uint64(len(rest)/dirSize) {
		return l
	}
	saved := make([]dir, count)
	for i := range saved {
		if len(rest) < dirSize {
			return l
		}
		saved[i] = dir{
			id: inode{Dev: number(), Ino: number()}, stamp: stamp(number()),
			path: text(), subdirs: text(), files: text(), denied: text(), number: int32(i + 1),
		}
		if !complete {
			return l
		}
	}
	l.saved, l.index = saved, map[string]*dir{}
	for i := range saved {
		if saved[i].files != "" {
			l.index[saved[i].path] = &saved[i]
		}
	}
	return l
}

// encodeListing returns what [decodeListing] reads.
func encodeListing(key string, dirs []*dir) []byte {
	size := len(key) + 1 + numberSize
	for _, d := range dirs {
		size += dirSize + len(d.path) + len(d.subdirs) + len(d.files) + len(d.denied)
	}
	data := append(append(make([]byte, 0, size), key...), 0)
	data = binary.LittleEndian.AppendUint64(data, uint64(len(dirs)))
	for _, d := range dirs {
		for _, n := range [...]uint64{d.id.Dev, d.id.Ino, uint64(d.stamp)} {
			data = binary.LittleEndian.AppendUint64(data, n)
		}
		for _, field := range [...]string{d.path, d.subdirs, d.files, d.denied} {
			data = append(append(data, field...), 0)
		}
	}
	return data
}
