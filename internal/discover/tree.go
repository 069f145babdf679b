package discover

import (
	"fmt"
	"math"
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
)

// A tree is the search below one directory.
type tree struct {
	policy  *policy.Policy
	root    string
	rootFD  int
	project bool // look at the parents' entries too, and follow what moves
	whole   bool // a project of the user's, even where it lies among the system's files
	isHome  bool // walk hidden directories last, and stay off remote file systems
	shallow bool // stop at the root's own entries
	quick   bool // see [Scope.Quick]
	git     git.Runner

	cacheName  string                // names the cache of this search
	limit      int                   // the most directories to look at
	mustFinish bool                  // going over the limit is an error
	skips      func(dir string) bool // directories to leave out, or nil
	afterLimit func()                // visits more of a home directory that has gone over the limit, or is nil

	listing  *listing
	visited  []*dir
	cutShort bool // it has reached the limit
	old, new record
	judged   bool     // a verdict has been made anew
	closed   []holder // directories that a secret may have been moved into, and that cannot be listed
}

// secrets searches the tree, and saves what the next search needs.
func (t *tree) secrets() ([]policy.Match, error) {
	t.new.verdicts = map[string]verdict{}
	if t.shallow {
		t.listing = new(listing)
		t.visit(t.listing.at(t.root))
		return t.judge(), nil
	}
	if fd, err := unix.Open(t.root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
		t.rootFD = fd
		defer unix.Close(fd)
	}
	cache := cacheOf(t.policy, t.cacheName)
	t.old = cache.load()
	listingFile := cache.file + ".all"
	t.quick = t.quick && t.old.large
	if t.quick {
		listingFile, t.limit, t.mustFinish = cache.file+".near", nearDirs, false
	}
	saved, _ := fsys.ReadUpTo(listingFile, math.MaxInt64)
	t.listing = decodeListing(cache.key, saved)
	t.visited = make([]*dir, 0, len(t.listing.saved))
	if err := t.visitAll(); err != nil {
		return nil, err
	}
	t.new.large = t.quick || len(t.visited) > nearDirs
	found := t.judge()

	if len(t.visited) != len(t.listing.saved) || slices.ContainsFunc(t.visited, func(d *dir) bool { return d.fresh }) {
		writeCache(listingFile, encodeListing(cache.key, t.visited))
	}
	sameSize := len(t.new.verdicts) == len(t.old.verdicts) && t.new.large == t.old.large
	if t.judged || !sameSize || !slices.Equal(t.new.holders, t.old.holders) {
		cache.save(t.new)
	}
	return found, nil
}

// visitAll visits every directory that the search has to look at.
func (t *tree) visitAll() error {
	if t.isHome {
		t.walkHome()
	} else if err := t.walk([]*dir{t.listing.at(t.root)}); err != nil {
		return err
	}
	if t.quick {
		for _, path := range t.old.suspectDirs() {
			t.visit(t.listing.at(path))
		}
	}
	if !t.project {
		return nil
	}
	for path := t.root; path != "/"; {
		path = filepath.Dir(path)
		t.visit(t.listing.at(path))
	}
	return t.follow()
}

// walk visits some directories and all below them, level by level.
func (t *tree) walk(level []*dir) error {
	for len(level) > 0 {
		room := max(0, t.limit-len(t.visited))
		if len(level) > room && t.mustFinish {
			return fmt.Errorf("%s has more than %d directories, too many to search for secret files\n"+
				"start in a smaller directory, or exempt the large ones in guard's settings", t.root, MaxProjectDirs)
		}
		if len(level) > room {
			level, t.cutShort = level[:room], true
		}
		t.visit(level...)
		var next []*dir
		for _, d := range level {
			if len(t.visited)+len(next) > t.limit {
				break // The next level is too large already.
			}
			next = t.appendSubdirs(next, d)
		}
		level = next
	}
	return nil
}

// appendSubdirs appends the directories to search in d.
func (t *tree) appendSubdirs(dirs []*dir, d *dir) []*dir {
	if t.isHome && d.id.Dev != t.visited[0].id.Dev && isRemote(d.path) {
		return dirs
	}
	for name := range names(d.subdirs) {
		sub := t.listing.child(d.path, name)
		if !t.leavesOut(sub.path) {
			dirs = append(dirs, sub)
		}
	}
	return dirs
}

// leavesOut reports whether the search does not enter a directory.
func (t *tree) leavesOut(path string) bool {
	switch {
	case path == t.policy.State, path == t.policy.Data:
		return true // Saving the cache changes guard's state, so each search would have to save it again.
	case t.skips != nil && t.skips(path), !t.whole && system(path):
		return true
	}
	return t.policy.Exempt(path)
}

// hasVisited reports whether the search has looked at the entries of the directory at path.
func (t *tree) hasVisited(path string) bool {
	if path == t.root {
		return true
	}
	d := t.listing.find(path)
	return d != nil && d.visited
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

// visit brings directories up to date, unless this search has done so already.
func (t *tree) visit(dirs ...*dir) {
	first := len(t.visited)
	for _, d := range dirs {
		if !d.visited {
			d.visited = true
			t.visited = append(t.visited, d)
		}
	}
	due := t.visited[first:]

	const batch = 128
	var taken atomic.Int64
	work := func() {
		for {
			start := int(taken.Add(batch)) - batch
			if start >= len(due) {
				return
			}
			for _, d := range due[start:min(start+batch, len(due))] {
				t.refresh(d)
			}
		}
	}
	var wg sync.WaitGroup
	for helpers := 1; helpers <= len(due)/(2*batch) && helpers < workers(); helpers++ {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

func join(dir, name string) string {
	return strings.TrimSuffix(dir, "/") + "/" + name
}
