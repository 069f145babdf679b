//go:build linux

package landlock

import (
	"sync"

	"golang.org/x/sys/unix"
)

// An order keeps a command from telling that several workers serve it.
// Taking turns for every change would do that too, at twice the cost.
type order struct {
	// holding is shared by the workers that have handed over a descriptor, and not yet closed their own.
	holding sync.RWMutex

	changesMu sync.Mutex
	changes   map[uint64]chan struct{} // by call; closed once it has been done
}

// awaitCloses returns once no worker holds a file that the command may have closed, and so a lock of that file.
func (o *order) awaitCloses() {
	o.holding.Lock()
	defer o.holding.Unlock()
}

// doInOrder does a call that changes something. That of a process which has been killed
// comes before any later one, or not at all: its parent may be cleaning up after it.
func (t *task) doInOrder(c *call, args *[6]uint64) answer {
	var orphaned []chan struct{}
	done := make(chan struct{})
	t.changesMu.Lock()
	for id, other := range t.changes {
		if !t.waiting(id) {
			orphaned = append(orphaned, other)
		}
	}
	t.changes[t.id] = done
	t.changesMu.Unlock()
	defer func() {
		t.changesMu.Lock()
		defer t.changesMu.Unlock()
		delete(t.changes, t.id)
		close(done)
	}()
	for _, other := range orphaned {
		<-other
	}
	if !t.waiting(t.id) {
		return failure(unix.EINTR)
	}
	return t.do(c, args)
}
