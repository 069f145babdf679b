// Package watch keeps the sandboxes and the output filter up to date while commands run.
//
// An editor saves a file by replacing it, and a mask goes with the file that it was mounted on.
// So the supervisor watches for saves, masks the new file, and learns its values.
package watch

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"guard/internal/announce"
	"guard/internal/fsys"
	"guard/wrapper/call"
	"guard/wrapper/platform"
	"guard/wrapper/sandboxes"
)

// A Watcher follows the changes to protected files for one supervisor.
type Watcher struct {
	call      *call.Info
	sandboxes *sandboxes.Set
	writes    *announce.Board
	values    values
	returned  atomic.Bool // the call is over, and only what it left in the background runs

	// catchingUp is held while changes are dealt with. It is taken before any other lock.
	catchingUp sync.Mutex

	mu       sync.Mutex
	notifier *platform.Notifier // nil until watching has begun, and where it has to poll
}

// New returns a Watcher, and has it told of the files that are announced on writes.
func New(c *call.Info, set *sandboxes.Set, writes *announce.Board) *Watcher {
	w := &Watcher{call: c, sandboxes: set, writes: writes}
	writes.Mask, writes.Learn = w.maskReplacement, w.Learn
	return w
}

// Run watches until the process ends. suspectDirs are further directories in which a save could make a file secret.
func (w *Watcher) Run(suspectDirs []string) {
	const pollInterval = 200 * time.Millisecond
	go w.watchStores()
	notifier, err := platform.NewNotifier(w.watchedDirs(suspectDirs))
	w.assumeAllSaved() // for the saves that came before the notifier
	for err != nil {   // on macOS, or when the user has run out of inotify instances
		time.Sleep(pollInterval)
		w.assumeAllSaved()
	}
	w.mu.Lock()
	w.notifier = notifier
	w.mu.Unlock()
	for {
		notifier.Wait()
		w.CatchUp()
	}
}

// CallReturned tells the watcher that the call's command has ended.
func (w *Watcher) CallReturned() { w.returned.Store(true) }

func (w *Watcher) watchedDirs(suspectDirs []string) []string {
	dirs := slices.Concat([]string{w.call.Dir, w.call.Policy.State}, w.call.Scope.Projects, suspectDirs)
	for _, m := range w.sandboxes.Protected() {
		real, _ := fsys.Resolve(m.Path)
		dirs = append(dirs, filepath.Dir(real))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func (w *Watcher) watchDir(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notifier != nil {
		w.notifier.Watch(dir)
	}
}

// mayHideNew reports whether a new secret can be hidden from the commands that are running.
// A set-up script may have written the file itself, and has to be able to finish it.
// A server, or a job that has outlasted the call, is taken not to be such a script.
func (w *Watcher) mayHideNew() bool { return w.returned.Load() || platform.HasServer() }
