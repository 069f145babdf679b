// Package discover finds a project's secret files, fast enough to do so before every command.
//
// A directory is listed again only when its change time differs from the last look,
// and a file is read again only when its own does. Unlike the modification time,
// no program can set that back.
package discover

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/words"
)

const (
	// MaxProjectDirs is the most directories that a project may have, dependency trees aside.
	MaxProjectDirs = 500_000
	// MaxOtherDirs is how many directories, shallowest first, are searched below a place that a command only names.
	MaxOtherDirs = 10_000
)

// Secrets returns the secret files in scope, sorted by path.
// run has to confine git. It is called only for a file that is in a repository's index.
func Secrets(p *policy.Policy, scope Scope, run git.Runner) ([]policy.Match, error) {
	found, _, err := Search(p, scope, run)
	return found, err
}

// Search is like [Secrets], and also returns the directories that have a file with a suspect name.
func Search(p *policy.Policy, scope Scope, run git.Runner) (found []policy.Match, dirs []string, err error) {
	reached := map[string]bool{}
	roots := slices.Concat(scope.Projects, scope.Others, scope.Holders)
	for i, root := range roots {
		if reached[root] {
			continue
		}
		// A home directory is no project, though a session may start there.
		t := &tree{policy: p, root: root, recordName: root, project: i < len(scope.Projects), git: run}
		t.whole = t.project && !fsys.Within(p.Home, root)
		t.limit, t.mustFinish = MaxOtherDirs, t.whole || slices.Contains(scope.Walked, root)
		if t.mustFinish {
			t.limit = MaxProjectDirs
		}
		t.shallow = i >= len(scope.Projects)+len(scope.Others)
		if !t.project && foreign(root) {
			continue
		}
		files, err := t.secrets()
		if err != nil {
			return nil, nil, err
		}
		found = append(found, files...)
		for path := range t.new.verdicts {
			dirs = append(dirs, filepath.Dir(strings.TrimSuffix(path, deniedSuffix)))
		}
		// A search that was cut short, or only passed through, does not stand for one of its own.
		for _, later := range roots[i+1:] {
			_, seen := t.new.dirs[later]
			reached[later] = reached[later] || seen && fsys.Within(later, root) && (t.whole || later == root && !t.cutShort)
		}
	}
	found = slices.DeleteFunc(found, func(m policy.Match) bool { return p.InStore(m.Path) }) // Its tool has to see it.
	slices.SortFunc(found, func(a, b policy.Match) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(found), dirs, nil
}

// foreign reports whether dir holds the system's files or a dependency's.
func foreign(dir string) bool {
	return system(dir) || policy.InDependency(dir)
}

func system(dir string) bool {
	for _, top := range [...]string{
		"/proc", "/sys", "/dev", "/run", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include",
		"/usr/share", "/usr/local/bin", "/usr/local/lib", "/usr/local/go", "/snap", "/nix", "/System", "/Library", "/opt/homebrew",
	} {
		if fsys.Within(dir, top) {
			return !fsys.Within(dir, "/run/media") && !fsys.Within(dir, "/dev/shm")
		}
	}
	return false
}

// A tree is the search below one directory.
type tree struct {
	policy  *policy.Policy
	root    string
	rootFD  int
	project bool // look at the parents' entries too, and follow what moves
	whole   bool // a project of the user's, even where it lies among the system's files
	isHome  bool // walk hidden directories last, and stay off remote file systems
	shallow bool // stop at the root's own entries
	git     git.Runner

	recordName string                // names the record of this search
	limit      int                   // the most directories to look at
	mustFinish bool                  // going over the limit is an error
	skips      func(dir string) bool // directories to leave out, or nil

	cutShort bool // it has reached the limit
	old, new record
	changed  bool
	closed   []holder // directories that a secret may have been moved into, and that cannot be listed
}

func (t *tree) secrets() ([]policy.Match, error) {
	if t.shallow {
		t.new = newRecord(1)
		t.visit([]string{t.root})
		return t.judge(), nil
	}
	if fd, err := unix.Open(t.root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
		t.rootFD = fd
		defer unix.Close(fd)
	}
	t.old = load(t.policy, t.recordName)
	t.new = newRecord(len(t.old.dirs))
	if t.isHome {
		t.walkHome()
	} else if err := t.walk([]string{t.root}); err != nil {
		return nil, err
	}
	if t.project {
		for dir := t.root; dir != "/"; {
			dir = filepath.Dir(dir)
			t.visit([]string{dir})
		}
		if err := t.follow(); err != nil {
			return nil, err
		}
	}
	found := t.judge()
	if t.changed || len(t.new.dirs) != len(t.old.dirs) || !slices.Equal(t.new.holders, t.old.holders) {
		t.new.save(t.policy, t.recordName)
	}
	return found, nil
}

func (t *tree) walk(level []string) error {
	for len(level) > 0 {
		room := max(0, t.limit-len(t.new.dirs))
		if len(level) > room && t.mustFinish {
			return fmt.Errorf("%s has more than %d directories, too many to search for secret files\n"+
				"start in a smaller directory, or exempt the large ones in guard's settings", t.root, MaxProjectDirs)
		}
		if len(level) > room {
			level, t.cutShort = level[:room], true
		}
		var next []string
		for i, d := range t.visit(level) {
			next = append(next, t.subdirs(level[i], d)...)
		}
		level = next
	}
	return nil
}

// subdirs returns the directories to search in d, which is at path.
func (t *tree) subdirs(path string, d *dir) (paths []string) {
	if t.isHome && d.id.Dev != t.new.dirs[t.root].id.Dev && isRemote(path) {
		return nil
	}
	for name := range names(d.subdirs) {
		sub := join(path, name)
		skipped := t.skips != nil && t.skips(sub) || !t.whole && system(sub)
		if !skipped && !t.policy.Exempt(sub) {
			paths = append(paths, sub)
		}
	}
	return paths
}

// BeforeParallelSearch, if set, is called once, when a search first has enough work for several goroutines.
// A program may tune the runtime there, which would be wasted on a small project.
var BeforeParallelSearch func()

var parallel struct {
	once    sync.Once
	workers int
}

// workers returns how many goroutines are worth running.
func workers() int {
	parallel.once.Do(func() {
		parallel.workers = runtime.GOMAXPROCS(0)
		if BeforeParallelSearch != nil {
			BeforeParallelSearch()
		}
	})
	return parallel.workers
}

// visit records the directories at paths, and returns them.
func (t *tree) visit(paths []string) []*dir {
	const batch = 128
	dirs := make([]*dir, len(paths))
	var taken atomic.Int64
	work := func() {
		for end := int(taken.Add(batch)); end-batch < len(paths); end = int(taken.Add(batch)) {
			for i := end - batch; i < min(end, len(paths)); i++ {
				dirs[i] = t.look(paths[i])
			}
		}
	}
	var wg sync.WaitGroup
	for helpers := 1; helpers <= len(paths)/batch && helpers < workers(); helpers++ {
		wg.Go(work)
	}
	work()
	wg.Wait()
	for i, d := range dirs {
		t.new.dirs[paths[i]] = d
		t.changed = t.changed || d.fresh
	}
	return dirs
}

// look lists a directory, unless it is as it was.
func (t *tree) look(path string) *dir {
	old := t.old.dirs[path]
	id, stamp, err := t.identify(path)
	if old == nil {
		old = new(dir)
	} else if err == nil && stamp != untrusted && stamp == old.stamp {
		return old
	}
	entries, err := fsys.List(path, -1)
	if os.IsPermission(err) {
		// Taking a directory's permissions away must not make guard forget what is in it.
		return &dir{id: old.id, stamp: untrusted, subdirs: old.subdirs, files: old.files, denied: old.denied, closed: true}
	}
	d := dir{id: id, stamp: stamp}
	var subdirs, files, denied []string
	hasLists := len(t.policy.DenyLists()) > 0
	for _, e := range entries {
		name := e.Name()
		isPlain := e.IsDir() || e.Type().IsRegular()
		if hasLists && isPlain && t.policy.Denied(join(path, name), e.IsDir()).Kind != policy.None {
			denied = append(denied, name)
		}
		if e.IsDir() && !policy.Dependency(name) {
			subdirs = append(subdirs, name)
		} else if e.Type()&^fs.ModeSymlink == 0 && t.policy.Classify(name) != policy.Ordinary {
			files = append(files, name)
		}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if path != t.root && has("CACHEDIR.TAG") {
		subdirs = nil
	} else if has("pyvenv.cfg") {
		subdirs = slices.DeleteFunc(subdirs, words.List("bin include lib lib64 share").Has)
	}
	d.subdirs = strings.Join(subdirs, "/")
	d.files = strings.Join(files, "/")
	d.denied = strings.Join(denied, "/")
	// Busy directories such as /tmp change all the time, and rarely in a way worth saving.
	d.fresh = d.id != old.id || d.files != old.files || d.denied != old.denied || fsys.Within(path, t.root) && d != *old
	return &d
}

func join(dir, name string) string {
	return strings.TrimSuffix(dir, "/") + "/" + name
}
