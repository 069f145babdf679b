//go:build linux

package broker

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// A blockedOpen is an open that has to wait, for a FIFO's other end or for a lease to be given up.
// It runs on a thread of its own, so that the workers stay free.
type blockedOpen struct {
	id       uint64        // the call
	wake     chan struct{} // closed to say that the caller has stopped waiting
	finished chan struct{} // closed once the open has ended, and its descriptors are closed
}

// blockedOpens are a broker's blocked opens. An entry may remain after its open has finished.
type blockedOpens struct {
	mu       sync.Mutex
	byThread map[uint32]blockedOpen
}

func (b *blockedOpens) add(tid uint32, open blockedOpen) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.byThread[tid] = open
}

// cancelAbandoned ends the opens whose callers have gone, so that none of them is taken for a FIFO's other end.
func (b *blockedOpens) cancelAbandoned(listener *seccomp.Listener) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for tid, open := range b.byThread {
		if !listener.Pending(open.id) {
			open.cancel()
			delete(b.byThread, tid)
		}
	}
}

// cancelFor ends the open of a thread that has made another call, and so is no longer waiting for it.
func (b *blockedOpens) cancelFor(tid uint32) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if open, ok := b.byThread[tid]; ok {
		open.cancel()
		delete(b.byThread, tid)
	}
}

// cancel returns once an open whose caller has stopped waiting has ended.
func (o blockedOpen) cancel() {
	close(o.wake)
	<-o.finished
}

// openInBackground starts a blocked open of file, which answers the task when it ends.
// It returns errAnsweredLater, or the error that kept it from starting.
func (w *worker) openInBackground(file *seccomp.File, flags int) error {
	// The open can outlast both the call that file belongs to and the broker, so it needs its own descriptors.
	pathFD, err := dup(file.FD)
	if err != nil {
		return err
	}
	listener, err := w.listener.Dup()
	if err != nil {
		unix.Close(pathFD)
		return err
	}
	open := blockedOpen{id: w.task.ID, wake: make(chan struct{}), finished: make(chan struct{})}
	w.blocked.add(w.task.TID, open)
	caller := w.task.ProcName()
	thread.Go(func() error {
		defer close(open.finished)
		defer unix.Close(pathFD)
		defer listener.Close()
		a := open.run(listener, caller, pathFD, flags)
		seccomp.BlockSignals()
		a.deliver(listener, open.id)
		a.close()
		return nil
	})
	return errAnsweredLater
}

// errRestart is ERESTARTSYS, from the kernel's include/linux/errno.h. The task never sees it: after the signal's
// handler, the kernel restarts the call or fails it with EINTR, as it does for an open of its own.
const errRestart = unix.Errno(512)

// run opens the file that pathFD refers to. It gives up if the caller has gone, or has a signal to handle.
func (o blockedOpen) run(listener *seccomp.Listener, caller string, pathFD, flags int) answer {
	// The kernel does not tell a listener of either event, so run has to poll.
	const pollInterval = 20 * time.Millisecond

	openerTID, opened := make(chan int, 1), make(chan answer, 1)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		openerTID <- unix.Gettid()
		fd, err := unix.Open(fdPath(pathFD), flags&^(unix.O_NOFOLLOW|unix.O_CREAT)|unix.O_CLOEXEC, 0)
		opened <- answer{fd: fd, flags: flags, err: err}
	}()
	for listener.Pending(o.id) && !hasSignalToHandle(seccomp.ReadStatus(caller)) {
		select {
		case a := <-opened:
			return a
		case <-o.wake:
		case <-time.After(pollInterval):
		}
	}

	// Opening the FIFO's other end would end this wait, but also that of every other process. So make pathFD refer
	// to something that cannot be opened, and send the opening thread a signal that Go ignores.
	// The kernel restarts its open, which then fails.
	_ = unix.Dup3(listener.FD(), pathFD, unix.O_CLOEXEC)
	_ = unix.Tgkill(unix.Getpid(), <-openerTID, unix.SIGURG)
	a := <-opened
	if a.err != nil {
		return result(errRestart)
	}
	return a
}

// hasSignalToHandle reports whether a thread has a pending signal that it does not block.
func hasSignalToHandle(status seccomp.Status) bool {
	pending, _ := status.Number("SigPnd", 16)
	blocked, _ := status.Number("SigBlk", 16)
	threads, _ := status.Number("Threads", 10)
	// A signal for the whole process may be left to another thread. The thread that the kernel has picked is woken,
	// and goes back to a sleep that only a fatal signal ends, which shows as state D.
	// See seccomp_do_user_notification in kernel/seccomp.c.
	if threads == 1 || slices.Contains(status.Fields("State"), "D") {
		forProcess, _ := status.Number("ShdPnd", 16)
		pending |= forProcess
	}
	return pending&^blocked != 0
}
