//go:build linux

package broker

import (
	"cmp"
	"maps"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
	"guard/landlock/seccomp"
)

// An access is what a plan allows of a file. A greater one is stricter.
type access uint8

const (
	accessFull access = iota
	accessReadOnly
	accessView // reading gives other content
	accessNone
)

// A rule is what a plan says of one file. The zero value allows everything.
type rule struct {
	access   access
	view     string // the content, for accessView
	hiddenAs string // for accessNone, the path by which the plan knows the file, whatever name it is opened by
	pinned   bool   // the file cannot be moved or removed
	writable bool   // the file can be written although its directory is read-only
}

// merge returns the rule for a file to which both r and other apply.
func (r rule) merge(other rule) rule {
	if other.access > r.access {
		r.access, r.view = other.access, other.view
	}
	r.hiddenAs = cmp.Or(other.hiddenAs, r.hiddenAs)
	r.pinned = r.pinned || other.pinned
	r.writable = r.writable || other.writable
	return r
}

// A rulebook is a plan, indexed for looking files up. It knows a file by its path, which still holds when the user
// replaces the file, and by its inode, which holds under any other name.
type rulebook struct {
	mu      sync.Mutex
	byPath  map[string]rule
	byInode map[fsys.Inode]rule
	// ancestors has every directory above a path in byPath, so that most lookups end after a few elements.
	ancestors map[string]bool
	// held are descriptors of restricted files. While one is open, the file's inode number cannot be reused,
	// so an ordinary new file does not inherit the rule of one that the user has deleted.
	held []int
}

// maxHeld keeps the process's descriptor table from growing, which stalls a process with threads for milliseconds.
// See the synchronize_rcu in expand_fdtable, in the kernel's fs/file.c.
const maxHeld = 32

func newRulebook(plan *sandbox.Plan) *rulebook {
	b := &rulebook{byPath: map[string]rule{}, byInode: map[fsys.Inode]rule{}, ancestors: map[string]bool{}}
	for _, path := range plan.Pins {
		b.add(path, rule{pinned: true})
	}
	for _, path := range plan.Writable {
		b.add(path, rule{pinned: true, writable: true})
	}
	for _, view := range plan.Views {
		b.add(view.Path, rule{access: accessView, view: view.Content})
	}
	for _, dir := range plan.Dirs {
		b.add(dir.Path, rule{access: accessNone})
	}
	b.restrict(plan.Files, plan.ReadOnly)
	return b
}

// restrict implements [Broker.Restrict].
func (b *rulebook) restrict(hidden, readOnly []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, path := range readOnly {
		b.add(path, rule{access: accessReadOnly})
	}
	for _, path := range hidden {
		if b.byPath[path].access != accessView {
			b.add(path, rule{access: accessNone, hiddenAs: path})
		}
	}
}

// hideReplacement implements [Broker.HideReplacement].
func (b *rulebook) hideReplacement(path, temp string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.add(temp, rule{access: accessNone, hiddenAs: path})
}

// add records a rule for a path, and for the file that is there now.
func (b *rulebook) add(path string, r rule) {
	b.addPath(path, r)
	file, err := seccomp.NewFile(fsys.Open(path, unix.O_PATH|unix.O_NOFOLLOW))
	if err != nil {
		return
	}
	earlier, known := b.byInode[file.Inode()]
	b.byInode[file.Inode()] = earlier.merge(r)
	if known || r.access == accessFull || len(b.held) == maxHeld {
		file.Close()
	} else {
		b.held = append(b.held, file.FD)
	}
}

func (b *rulebook) addPath(path string, r rule) {
	b.byPath[path] = b.byPath[path].merge(r)
	for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		b.ancestors[path[:end]] = true
	}
}

// renamed moves the rules below a directory that a command has renamed. exchanged stands for RENAME_EXCHANGE.
func (b *rulebook) renamed(from, to string, exchanged bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// Both sides are taken out before either is put back, or an exchange would move the same rules twice.
	moved := b.takeRulesBelow(from, to)
	if exchanged {
		maps.Copy(moved, b.takeRulesBelow(to, from))
	}
	for path, r := range moved {
		b.addPath(path, r)
	}
}

// takeRulesBelow removes the rules below dir, and returns them by the paths that they have below newDir.
func (b *rulebook) takeRulesBelow(dir, newDir string) map[string]rule {
	taken := map[string]rule{}
	if !b.ancestors[dir] {
		return taken
	}
	for path, r := range b.byPath {
		if rest, below := strings.CutPrefix(path, dir+"/"); below {
			delete(b.byPath, path)
			if r.hiddenAs == path {
				r.hiddenAs = newDir + "/" + rest
			}
			taken[newDir+"/"+rest] = r
		}
	}
	return taken
}

// lookup returns the rule for a file, including what it inherits from the directories above it.
// The inode is the zero value for a file that does not exist yet.
func (b *rulebook) lookup(path string, inode fsys.Inode) rule {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.byInode[inode].merge(b.byPath[path])
	for end := 1; end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		dir := path[:end]
		inherited := b.byPath[dir].access
		if inherited == accessNone || inherited == accessReadOnly && !r.writable {
			r.access = max(r.access, inherited)
		}
		if !b.ancestors[dir] {
			break
		}
	}
	return r
}

// restricts reports whether a file has less than full access.
func (b *rulebook) restricts(path string, inode fsys.Inode) bool {
	return b.lookup(path, inode).access != accessFull
}

// close releases the held files, once the sandbox has ended.
func (b *rulebook) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fd := range b.held {
		unix.Close(fd)
	}
	b.held = nil
}
