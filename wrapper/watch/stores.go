package watch

import (
	"slices"
	"time"

	"guard/internal/policy"
)

// watchStores protects the logins that the user makes while a server runs.
// It polls, because they can appear in too many places to watch.
func (w *Watcher) watchStores() {
	const interval = 500 * time.Millisecond
	for range time.Tick(interval) {
		w.writes.CatchUp() // in case the state directory could not be watched
		known := w.sandboxes.Protected()
		isNew := func(m policy.Match) bool { return !slices.Contains(known, m) }
		if slices.ContainsFunc(w.call.Policy.Existing(), isNew) && w.mayHideNew() {
			w.RefreshStores()
		}
	}
}

// RefreshStores looks for the credential stores again, protects new ones, and returns them all.
func (w *Watcher) RefreshStores() []policy.Match {
	stores, grew := w.sandboxes.RefreshStores()
	if grew {
		w.values.invalidate()
	}
	return stores
}
