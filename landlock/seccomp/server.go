//go:build linux

package seccomp

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"guard/landlock/thread"
)

// A Handler answers one call, now or later. The task is valid only until the handler returns.
type Handler func(*Task)

// A Server receives a listener's calls on a small pool of threads.
type Server struct {
	Listener *Listener

	// NewHandler is called on each worker's own thread before its first call, and may change that thread's state.
	// An error ends the server. There is only one worker unless the listener is [Listener.Killable].
	NewHandler func() (Handler, error)

	// MayInspect reports whether a task may follow the links in /proc/PID of another process, such as fd/3 and cwd.
	// If it is nil, no task may.
	MayInspect func(t *Task, pid string) bool

	// ReserveProcs, unless nil, is called before the pool grows, with the GOMAXPROCS that it needs for full speed.
	ReserveProcs func(n int)
}

const (
	// maxWorkers is the size of a grown pool. A worker that has woken its caller often has to wait for the processor
	// that the caller now has, so others stand by. The kernel wakes all of them for each call,
	// which makes a fourth cost more than it gains.
	maxWorkers = 3

	// growAfter is the number of calls up to which a command is not worth more than one worker.
	growAfter = 50

	// wakeSignal interrupts a worker's wait. It is the last real-time signal, which nothing else uses and Go ignores.
	wakeSignal = unix.Signal(64)
)

// Serve answers calls until the last process under the filter has ended, or a worker fails. It closes the listener.
// It must not be called on the thread that has the filter.
func (s *Server) Serve() {
	defer s.Listener.Close()
	fdDir, err := unix.Open("/proc/self/fd", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fdDir)
	s.Listener.enableSyncWakeUp()

	pool := workerPool{server: s, fdDir: fdDir, threads: map[int]bool{}}
	pool.start(pool.awaitLastExit)
	pool.start(pool.work)
	pool.running.Wait()
}

// A workerPool is a server's threads. When one of them ends, all do.
type workerPool struct {
	server   *Server
	fdDir    int // the supervisor's /proc/self/fd
	running  sync.WaitGroup
	growOnce sync.Once

	mu      sync.Mutex
	threads map[int]bool // by thread ID
}

// start runs job on a new thread of the pool.
func (p *workerPool) start(job func()) {
	p.running.Add(1)
	thread.Go(func() error {
		defer p.running.Done()
		p.mu.Lock()
		p.threads[unix.Gettid()] = true
		p.mu.Unlock()
		defer p.stop()
		job()
		return nil
	})
}

// stop ends the pool's other threads. Before Linux 6.11, receiving blocks for ever once the last process has gone
// (BUGS in seccomp_unotify(2)), and closing the listener does not end the wait. So stop puts a directory in place
// of the listener's descriptor, and signals each thread. The kernel restarts its ioctl, which then fails.
func (p *workerPool) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.threads, unix.Gettid())
	_ = unix.Dup3(p.fdDir, p.server.Listener.fd, unix.O_CLOEXEC)
	for tid := range p.threads {
		_ = unix.Tgkill(os.Getpid(), tid, wakeSignal)
	}
}

func (p *workerPool) awaitLastExit() {
	for !p.server.Listener.unused(-1) {
	}
}

// work is a worker's main loop.
func (p *workerPool) work() {
	handle, err := p.server.NewHandler()
	if err != nil {
		return
	}
	BlockSignals()
	listener := p.server.Listener
	task := &Task{fdDir: p.fdDir, mayInspect: p.server.MayInspect, fileSystems: map[uint64]int64{}}
	defer task.closeProcDir()
	for calls := 0; ; calls++ {
		err := listener.receive(&task.Notification)
		switch {
		case err == nil:
			task.status = ""
			handle(task)
		case !errors.Is(err, unix.ENOENT), listener.unused(0):
			return
		}
		// A call that a signal can interrupt comes again. A second worker could receive it
		// while the first is still doing it, so such a listener keeps one worker.
		if calls == growAfter && listener.killable {
			p.growOnce.Do(p.grow)
		}
	}
}

func (p *workerPool) grow() {
	if p.server.ReserveProcs != nil {
		// Unless one of Go's processors is idle, its monitor wakes every 20 µs to take one from a thread that is
		// in a system call (retake in runtime/proc.go). The workers and awaitLastExit hold one each.
		p.server.ReserveProcs(maxWorkers + 2)
	}
	for range maxWorkers - 1 {
		p.start(p.work)
	}
}

// BlockSignals keeps signals from the calling thread, apart from faults and the one that stops a worker.
//
// A thread has to call it before it hands over a descriptor; a server's workers have done so. If a signal interrupts
// [Listener.ReturnFD], older kernels count the call as answered, and its caller gets descriptor 0.
// See seccomp_notify_addfd in kernel/seccomp.c.
func BlockSignals() {
	var blocked unix.Sigset_t
	blocked.Val[0] = ^uint64(0)
	for _, signal := range [...]unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, wakeSignal} {
		blocked.Val[0] &^= 1 << (signal - 1)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &blocked, nil)
}
