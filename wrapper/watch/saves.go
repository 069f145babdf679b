package watch

import (
	"path/filepath"
	"slices"

	"guard/internal/announce"
	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/redact"
)

// CatchUp masks the files that have been saved or announced so far, and learns their values.
func (w *Watcher) CatchUp() {
	w.catchingUp.Lock()
	defer w.catchingUp.Unlock()
	paths, overflowed := w.saved()
	if len(paths) == 0 {
		return
	}
	wasSaved := func(path string) bool { return overflowed || slices.Contains(paths, path) }
	if wasSaved(announce.Journal(w.call.Policy.State)) {
		w.writes.CatchUp()
	}
	secretSaved := w.sandboxes.Reapply(wasSaved)
	if secretSaved {
		w.followMoves() // A save is reported under the path that its directory had when it was first watched.
		w.values.invalidate()
	}
	for _, path := range slices.Compact(paths) {
		w.examine(path)
	}
}

func (w *Watcher) saved() (paths []string, overflowed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.notifier == nil {
		return nil, false
	}
	return w.notifier.Saved()
}

// assumeAllSaved does what [Watcher.CatchUp] would if every protected file had been saved.
func (w *Watcher) assumeAllSaved() {
	w.writes.CatchUp()
	w.sandboxes.Reapply(func(string) bool { return true })
	w.values.invalidate()
}

// examine protects a saved file if it is an env file that holds a secret.
func (w *Watcher) examine(path string) {
	class := w.call.Policy.Classify(filepath.Base(path))
	if !class.IsDotenv() || fsys.IsTemp(path) || w.call.Policy.Exempt(path) {
		return
	}
	content, _ := fsys.Read(path)
	if !class.HoldsSecret(content) {
		return
	}
	m := discover.Found(path, class)
	w.values.add(redact.Known([]policy.Match{m}, nil))
	if !w.sandboxes.HasSecret(path) && w.mayHideNew() {
		w.sandboxes.AddSecret(m)
	}
}

// FollowMoves protects secret files under the paths that they have after a directory was moved.
func (w *Watcher) FollowMoves() {
	w.catchingUp.Lock()
	defer w.catchingUp.Unlock()
	w.followMoves()
}

func (w *Watcher) followMoves() {
	for _, m := range w.sandboxes.FollowMoves() {
		w.values.invalidate()
		w.watchDir(filepath.Dir(m.Path))
	}
}
