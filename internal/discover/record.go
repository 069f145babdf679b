package discover

import (
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A record is what one search has found out about the files with suspect names, and leaves for the next.
// The directories are in a [listing], which only a full search of a large project has to read.
type record struct {
	verdicts map[string]verdict
	holders  []holder // sorted
	large    bool     // the last full search saw more than nearDirs directories
}

// A verdict says whether a file is secret. It holds while the file keeps its stamp
// and its repository keeps indexStamp, since committing or untracking the file would change the verdict.
// A file whose content is harmless has no index.
type verdict struct {
	secret     bool
	stamp      stamp
	index      string
	indexStamp stamp
}

// A holder is a directory with a secret file in it.
type holder struct {
	path string
	id   inode
}

// suspectDirs returns the directories that have a file with a suspect name, sorted.
func (r record) suspectDirs() (dirs []string) {
	for path := range r.verdicts {
		dirs = append(dirs, filepath.Dir(strings.TrimSuffix(path, deniedSuffix)))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// A cache is the files in which the searches of one directory leave what they have found.
type cache struct {
	file string // the record; the listings have a suffix after this path
	key  string // changes when a name or a file might be judged differently
}

func cacheOf(p *policy.Policy, name string) cache {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	_, program, _ := identify(p.Self)
	key := strconv.FormatUint(uint64(program), 16) + name + "\n" + strings.Join(p.Extra().Names, "\n")
	if lists := p.DenyLists(); len(lists) > 0 {
		key += fmt.Sprintf("%#v %q", lists, p.Extra().Exempt)
	}
	return cache{file: filepath.Join(p.State, "cache", strconv.FormatUint(hash.Sum64(), 16)), key: key}
}

// A record is stored as fields that each end in a NUL: the cache key, and then entries that start with a letter.
const (
	holderEntry  = "h"
	verdictEntry = "v"
	largeEntry   = "l"
	recordEnd    = "."
)

// load reads the record. Under another key, only the holders still count.
func (c cache) load() record {
	rest, _ := fsys.ReadUpTo(c.file, math.MaxInt64)
	text := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}
	number := func() uint64 {
		n, _ := strconv.ParseUint(text(), 16, 64)
		return n
	}
	r := record{verdicts: map[string]verdict{}}
	current := text() == c.key
	if !strings.HasSuffix(rest, "\x00"+recordEnd) {
		return r // It was cut short by a crash.
	}
	for {
		switch kind := text(); {
		case kind == holderEntry:
			r.holders = append(r.holders, holder{path: text(), id: inode{Dev: number(), Ino: number()}})
		case kind == verdictEntry && current:
			path := text()
			r.verdicts[path] = verdict{
				secret: text() == "true", stamp: stamp(number()), index: text(), indexStamp: stamp(number()),
			}
		case kind == largeEntry && current:
			r.large = true
		default:
			return r
		}
	}
}

func (c cache) save(r record) {
	data := []byte(c.key + "\x00")
	for _, h := range r.holders {
		data = fmt.Appendf(data, holderEntry+"\x00%s\x00%x\x00%x\x00", h.path, h.id.Dev, h.id.Ino)
	}
	for path, v := range r.verdicts {
		data = fmt.Appendf(data, verdictEntry+"\x00%s\x00%t\x00%x\x00%s\x00%x\x00",
			path, v.secret, v.stamp, v.index, v.indexStamp)
	}
	if r.large {
		data = append(data, largeEntry+"\x00"...)
	}
	writeCache(c.file, append(data, recordEnd...))
}

// writeCache is best effort: without the file, the next search is only slower.
func writeCache(path string, data []byte) {
	const unusedLife = 90 * 24 * time.Hour
	if _, err := os.Stat(path); err == nil || fsys.Prune(filepath.Dir(path), unusedLife) == nil {
		_ = fsys.WriteCache(path, data)
	}
}

// Remember has later searches of a project look in dir too, wherever dir is or goes.
func Remember(p *policy.Policy, project, dir string) {
	c := cacheOf(p, project)
	r := c.load()
	id, _, _ := identify(dir)
	r.holders = append(r.holders, holder{path: dir, id: id})
	c.save(r)
}

// Forget tells later searches of a project that the directories of these files have been deleted, not moved.
func Forget(p *policy.Policy, project string, files []policy.Match) {
	c := cacheOf(p, project)
	r := c.load()
	r.holders = slices.DeleteFunc(r.holders, func(h holder) bool {
		return slices.ContainsFunc(files, func(m policy.Match) bool { return m.Dir == h.id })
	})
	c.save(r)
}
