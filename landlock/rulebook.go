//go:build linux

package landlock

import (
	"maps"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// An access is what a plan allows of a file. A greater one is stricter.
type access uint8

const (
	free access = iota
	readOnly
	shown
	hidden
)

// A verdict is what a plan says of one file.
type verdict struct {
	access   access
	content  string // if shown
	pinned   bool
	writable bool // although its directory is read-only
}

// A rulebook is a plan in the form that the broker looks files up in. It knows a file by its path,
// which holds when the user saves it anew, and by its inode, which holds under any other name.
type rulebook struct {
	byPath  map[string]verdict
	byInode map[inode]verdict
	// around has every directory above a restricted path, so that most lookups end after a few steps.
	around map[string]bool
	held   []int
}

func newRulebook(plan *sandbox.Plan) *rulebook {
	r := &rulebook{byPath: map[string]verdict{}, byInode: map[inode]verdict{}, around: map[string]bool{}}
	for _, path := range plan.Pins {
		r.add(path, verdict{pinned: true})
	}
	for _, path := range plan.Writable {
		r.add(path, verdict{pinned: true, writable: true})
	}
	for _, v := range plan.Views {
		r.add(v.Path, verdict{access: shown, content: v.Content})
	}
	for _, d := range plan.Dirs {
		r.add(d.Path, verdict{access: hidden})
	}
	r.restrict(plan.Files, plan.ReadOnly)
	return r
}

func (r *rulebook) restrict(files, frozen []string) {
	for _, path := range frozen {
		r.add(path, verdict{access: readOnly})
	}
	for _, path := range files {
		if r.byPath[path].access != shown {
			r.add(path, verdict{access: hidden})
		}
	}
}

func (v verdict) and(w verdict) verdict {
	if w.access > v.access {
		v.access, v.content = w.access, w.content
	}
	v.pinned, v.writable = v.pinned || w.pinned, v.writable || w.writable
	return v
}

func (r *rulebook) add(path string, v verdict) {
	r.addPath(path, v)
	// The descriptor stays open, so that no new file is given the number of one that the user deletes.
	if o, err := objectOf(openPath(path)); err == nil {
		if _, known := r.byInode[o.inode()]; known || v.access == free || len(r.held) == maxHeld {
			o.close()
		} else {
			r.held = append(r.held, o.fd)
		}
		r.byInode[o.inode()] = r.byInode[o.inode()].and(v)
	}
}

// release lets go of the files, once the sandbox has ended.
func (b *broker) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fd := range b.rules.held {
		unix.Close(fd)
	}
	b.rules.held = nil
}

// maxHeld keeps the table of open files from growing, which stalls a process with threads for milliseconds.
const maxHeld = 32

func (r *rulebook) addPath(path string, v verdict) {
	r.byPath[path] = r.byPath[path].and(v)
	for i := strings.LastIndexByte(path, '/'); i > 0; i = strings.LastIndexByte(path[:i], '/') {
		r.around[path[:i]] = true
	}
}

// moved follows a directory that a confined command has renamed.
func (r *rulebook) moved(from, to string) {
	if !r.around[from] {
		return
	}
	for path, v := range maps.Clone(r.byPath) {
		if rest, ok := strings.CutPrefix(path, from+"/"); ok {
			delete(r.byPath, path)
			r.addPath(to+"/"+rest, v)
		}
	}
}

// judge says what the plan allows of a file.
func (b *broker) judge(path string, id inode) verdict {
	b.mu.Lock()
	defer b.mu.Unlock()
	v := b.rules.byInode[id].and(b.rules.byPath[path])
	for end := 1; end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		if above := b.rules.byPath[path[:end]].access; above == hidden || above == readOnly && !v.writable {
			v.access = max(v.access, above)
		}
		if !b.rules.around[path[:end]] {
			break
		}
	}
	return v
}
