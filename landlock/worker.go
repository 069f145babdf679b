//go:build linux

package landlock

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A worker is one of a broker's threads.
type worker struct {
	*broker
	last   uint32 // the task that made the last call
	proc   int    // the /proc directory of task procOf, unless that is 0
	procOf uint32
	memory [unix.PathMax]byte
}

// A worker that has woken its caller often has to wait for the processor that the caller now has, so others stand by.
// The kernel wakes all of them for each call, which makes a fourth cost more than it gains.
const workers = 3

// wakeWorker is a signal that nothing else uses, and that Go ignores.
const wakeWorker = unix.Signal(64)

// serve answers calls until the sandbox's last process has ended.
func (b *broker) serve() {
	defer unix.Close(b.listener)
	defer b.release()
	var err error
	if b.ownFiles, err = unix.Open("/proc/self/fd", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
		return
	}
	defer unix.Close(b.ownFiles)
	b.handOver = !b.old && b.setWakeUp(unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	b.calls, b.kinds, b.missed = brokered(), map[uint64]int64{}, map[uint32]undelivered{}
	b.waiters, b.called, b.changes = map[uint32]waiter{}, map[uint32]uint64{}, map[uint64]chan struct{}{}

	c := crew{broker: b, threads: map[int]bool{}}
	c.start(func() {
		for !b.ended(-1) {
		}
	})
	c.start(c.work)
	c.running.Wait()
}

// ended waits up to a number of milliseconds for the sandbox to have no process left.
func (b *broker) ended(wait int) bool {
	listener := []unix.PollFd{{Fd: int32(b.listener)}}
	_, err := unix.Poll(listener, wait)
	// POLLERR means only that a signal came while the kernel waited for a lock.
	return listener[0].Revents&^unix.POLLERR != 0 || err != nil && !errors.Is(err, unix.EINTR)
}

// A crew is a broker's threads. When one of them ends, all do.
type crew struct {
	*broker
	running sync.WaitGroup
	grown   sync.Once

	mu      sync.Mutex
	threads map[int]bool
}

func (c *crew) start(job func()) {
	c.running.Add(1)
	go onSpareThread(make(chan error, 1), func() error {
		defer c.running.Done()
		c.mu.Lock()
		c.threads[unix.Gettid()] = true
		c.mu.Unlock()
		defer c.stop()
		job()
		return nil
	})
}

// stop wakes the other threads. Before Linux 6.11 they would wait for a call for ever.
// The kernel starts their wait again, and finds something else in the listener's place.
func (c *crew) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.threads, unix.Gettid())
	_ = unix.Dup3(c.ownFiles, c.listener, unix.O_CLOEXEC)
	for thread := range c.threads {
		_ = unix.Tgkill(os.Getpid(), thread, wakeWorker)
	}
}

func (c *crew) work() {
	// What the command may not do as root, the broker must not do for it. It does have to read its memory.
	if dropCapabilities(1<<unix.CAP_SYS_PTRACE) != nil {
		return
	}
	blockSignals()
	const few = 50 // A command that makes no more calls than this is not worth more threads.
	w := &worker{broker: c.broker}
	defer w.closeProc()
	for calls := 0; ; calls++ {
		var n notification
		if _, err := w.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); err == nil {
			w.handle(&n)
		} else if !errors.Is(err, unix.ENOENT) || w.ended(0) { // ENOENT: the caller has gone
			return
		}
		// A call that can be interrupted comes again, and has to find its first answer ready.
		if calls == few && w.killable {
			c.grown.Do(c.grow)
		}
	}
}

func (c *crew) grow() {
	// Unless one of Go's processors is idle, its monitor wakes every 20 µs to take one from a thread in a system call.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), workers+2))
	for range workers - 1 {
		c.start(c.work)
	}
}

// blockSignals keeps signals from this thread, but for faults and [wakeWorker]. If one arrives
// while a descriptor is being handed over, older kernels give the caller descriptor 0 instead.
func blockSignals() {
	var set unix.Sigset_t
	set.Val[0] = ^set.Val[0]
	for _, s := range [...]unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, wakeWorker} {
		set.Val[0] &^= 1 << (s - 1)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &set, nil)
}
