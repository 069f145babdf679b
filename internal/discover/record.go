package discover

import (
	"fmt"
	"hash/fnv"
	"iter"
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

// A record is what one search leaves for the next.
type record struct {
	dirs     map[string]*dir
	verdicts map[string]verdict
	holders  []holder // sorted
}

type dir struct {
	id      inode
	stamp   stamp
	subdirs string // names, joined by "/"
	files   string // the names that may be secret files, joined by "/"
	denied  string // the names that the user's lists have, joined by "/"
	closed  bool   // cannot be listed
	fresh   bool   // differs from the last record
}

// A verdict says whether a file is secret. It holds while the file keeps its stamp
// and git's index keeps indexStamp, since a commit of the file would change the verdict.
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

func newRecord(size int) record {
	return record{dirs: make(map[string]*dir, size), verdicts: map[string]verdict{}}
}

func names(joined string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := ""; joined != ""; {
			if name, joined, _ = strings.Cut(joined, "/"); !yield(name) {
				return
			}
		}
	}
}

func recordPath(p *policy.Policy, root string) string {
	h := fnv.New64a()
	h.Write([]byte(root))
	return filepath.Join(p.State, "cache", strconv.FormatUint(h.Sum64(), 16))
}

// cacheKey changes when a name or a file might be judged differently.
func cacheKey(p *policy.Policy, root string) string {
	_, program, _ := identify(p.Self)
	key := strconv.FormatUint(uint64(program), 16) + root + "\n" + strings.Join(p.Extra().Names, "\n")
	if lists := p.DenyLists(); len(lists) > 0 {
		key += fmt.Sprintf("%#v %q", lists, p.Extra().Exempt)
	}
	return key
}

// A record is stored as fields that each end in a NUL: the cache key, and then entries
// that start with a letter. It is only a cache, but holders outlive a change of key.
func load(p *policy.Policy, root string) record {
	rest, _ := fsys.ReadUpTo(recordPath(p, root), math.MaxInt64)
	text := func() (field string) {
		field, rest, _ = strings.Cut(rest, "\x00")
		return field
	}
	number := func() uint64 {
		n, _ := strconv.ParseUint(text(), 16, 64)
		return n
	}
	const fields = 8 // of a directory's entry
	dirs := make([]dir, 0, strings.Count(rest, "\x00")/fields)
	r := newRecord(cap(dirs))
	current := text() == cacheKey(p, root)
	if !strings.HasSuffix(rest, "\x00.") {
		return r // cut short by a crash
	}
	for rest != "" {
		switch kind, path := text(), text(); {
		case kind == "h":
			r.holders = append(r.holders, holder{path: path, id: inode{Dev: number(), Ino: number()}})
		case kind == "d" && current:
			dirs = append(dirs, dir{
				id: inode{Dev: number(), Ino: number()}, stamp: stamp(number()),
				subdirs: text(), files: text(), denied: text(),
			})
			r.dirs[path] = &dirs[len(dirs)-1]
		case kind == "v" && current:
			r.verdicts[path] = verdict{
				secret: text() == "true", stamp: stamp(number()), index: text(), indexStamp: stamp(number()),
			}
		default:
			return r
		}
	}
	return r
}

// save is best effort: without a record the next search is only slower.
func (r record) save(p *policy.Policy, root string) {
	data := []byte(cacheKey(p, root) + "\x00")
	for _, h := range r.holders {
		data = fmt.Appendf(data, "h\x00%s\x00%x\x00%x\x00", h.path, h.id.Dev, h.id.Ino)
	}
	for path, d := range r.dirs {
		data = fmt.Appendf(data, "d\x00%s\x00%x\x00%x\x00%x\x00%s\x00%s\x00%s\x00",
			path, d.id.Dev, d.id.Ino, d.stamp, d.subdirs, d.files, d.denied)
	}
	for path, v := range r.verdicts {
		data = fmt.Appendf(data, "v\x00%s\x00%t\x00%x\x00%s\x00%x\x00", path, v.secret, v.stamp, v.index, v.indexStamp)
	}
	path := recordPath(p, root)
	if _, err := os.Stat(path); err == nil || fsys.Prune(filepath.Dir(path), 90*24*time.Hour) == nil {
		_ = fsys.WriteCache(path, append(data, '.'))
	}
}

// Remember has later searches of a project look in dir too, wherever dir is or goes.
func Remember(p *policy.Policy, project, dir string) {
	r := load(p, project)
	id, _, _ := identify(dir)
	r.holders = append(r.holders, holder{path: dir, id: id})
	r.save(p, project)
}

// Forget tells later searches of a project that the directories of these files have been deleted, not moved.
func Forget(p *policy.Policy, project string, files []policy.Match) {
	r := load(p, project)
	r.holders = slices.DeleteFunc(r.holders, func(h holder) bool {
		return slices.ContainsFunc(files, func(m policy.Match) bool { return m.Dir == h.id })
	})
	r.save(p, project)
}
