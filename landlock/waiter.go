//go:build linux

package landlock

import (
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A waiter is an open that goes on beside the broker.
type waiter struct {
	id     uint64
	giveUp func()
}

// dropWaiters ends the opens whose callers have gone, so that none is taken for a FIFO's other end.
func (b *broker) dropWaiters() {
	b.waitersMu.Lock()
	defer b.waitersMu.Unlock()
	for tid, w := range b.waiters {
		if !b.waiting(w.id) {
			w.giveUp()
			delete(b.waiters, tid)
		}
	}
}

// dropWaiter ends the open of a task that has made another call, and so has stopped waiting.
func (b *broker) dropWaiter(tid uint32) {
	b.waitersMu.Lock()
	defer b.waitersMu.Unlock()
	if w, ok := b.waiters[tid]; ok {
		w.giveUp()
		delete(b.waiters, tid)
	}
}

// openLater does an open that has to wait on a goroutine, and gives up if the task has a signal to handle or has gone.
func (t *task) openLater(o *object, flags int) error {
	const patience, restart = 20 * time.Millisecond, unix.Errno(512) // the kernel's ERESTARTSYS
	held, err := unix.FcntlInt(uintptr(o.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// The broker may end, and close its own, before this does.
	listener, err := unix.FcntlInt(uintptr(t.listener), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		unix.Close(held)
		return err
	}
	late := &task{worker: &worker{broker: &broker{listener: listener, old: t.old, killable: t.killable}}, tid: t.tid, id: t.id}
	thread, opened := make(chan int, 1), make(chan answer, 1)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		thread <- unix.Gettid()
		fd, err := unix.Open("/proc/self/fd/"+strconv.Itoa(held), flags&^(unix.O_NOFOLLOW|unix.O_CREAT)|unix.O_CLOEXEC, 0)
		opened <- answer{fd: fd, flags: flags, err: err}
	}()
	stop, stopped := make(chan struct{}), make(chan struct{})
	t.waitersMu.Lock()
	t.waiters[t.tid] = waiter{t.id, func() { close(stop); <-stopped }}
	t.waitersMu.Unlock()
	wait := func() answer {
		for late.waiting(late.id) && !late.signalled() {
			select {
			case a := <-opened:
				return a
			case <-stop:
			case <-time.After(patience):
			}
		}
		// Opening a FIFO's other end would wake all who wait there. A signal, which Go ignores, wakes one thread.
		// The kernel then starts its open again, and finds something in the file's place that cannot be opened.
		_ = unix.Dup3(listener, held, unix.O_CLOEXEC)
		_ = unix.Tgkill(unix.Getpid(), <-thread, unix.SIGURG)
		if a := <-opened; a.err == nil {
			return a
		}
		return failure(restart)
	}
	go onSpareThread(make(chan error, 1), func() error {
		defer close(stopped)
		defer unix.Close(held)
		defer unix.Close(listener)
		a := wait()
		blockSignals()
		late.deliver(late.id, &a)
		a.discard()
		return nil
	})
	return errLater
}

// signalled reports whether the task has a signal waiting that it does not block.
func (t *task) signalled() bool {
	t.status = ""
	own, _ := last(t.field("SigPnd"), 16)
	blocked, _ := last(t.field("SigBlk"), 16)
	// Of several threads, another may take the process's signal. The one that the kernel has picked
	// is woken, and goes back to a sleep that only a fatal signal ends, which shows as state D.
	if threads, _ := last(t.field("Threads"), 10); threads == 1 || slices.Contains(t.field("State"), "D") {
		shared, _ := last(t.field("ShdPnd"), 16)
		own |= shared
	}
	return own&^blocked != 0
}
