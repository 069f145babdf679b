//go:build linux

package broker

import (
	"sync"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
)

// An ordering makes calls take effect in the order that a command expects, although several workers do them.
// One lock around every change would do that too, at twice the cost.
type ordering struct {
	// lateCloses is read-locked by each worker that hands over a descriptor, until it has closed its own copy.
	lateCloses sync.RWMutex

	mu sync.Mutex
	// changes has a channel for each call in progress that changes something, by the call's ID.
	// The channel is closed when the call has been done.
	changes map[uint64]chan struct{}
}

// awaitCloses returns once the workers have closed their copies of the descriptors that they have handed over.
// A lock lasts until every copy of its descriptor is closed (flock(2)), so a worker's copy could prolong one.
func (o *ordering) awaitCloses() {
	o.lateCloses.Lock()
	defer o.lateCloses.Unlock()
}

// beginChange records that a call is in progress. It returns the channels of the calls in progress
// whose callers have gone.
func (o *ordering) beginChange(listener *seccomp.Listener, id uint64) (abandoned []chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for other, done := range o.changes {
		if !listener.Pending(other) {
			abandoned = append(abandoned, done)
		}
	}
	o.changes[id] = make(chan struct{})
	return abandoned
}

func (o *ordering) endChange(id uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.changes[id])
	delete(o.changes, id)
}

// doInOrder does a call that changes something.
//
// A process can be killed while a worker is doing its call, and its parent may then clean up after it. The killed
// process's mkdir must not land after the parent's rmdir. So a call first waits for those whose callers have gone,
// and is dropped if its own caller has gone by then.
func (w *worker) doInOrder(call *seccomp.Call) answer {
	id := w.task.ID
	abandoned := w.order.beginChange(w.listener, id)
	defer w.order.endChange(id)
	for _, done := range abandoned {
		<-done
	}
	if !w.listener.Pending(id) {
		return result(unix.EINTR)
	}
	return w.do(call)
}
