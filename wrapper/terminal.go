package wrapper

import (
	"maps"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal joins the real terminal's keyboard and size to the command's PTY.
// The supervisor copies the other way, since output is filtered and can outlast the call.
type terminal struct {
	master, slave *os.File
	keyboard      int // the real terminal, for reading

	mu     sync.Mutex
	cooked *term.State // the real terminal's settings, while it is raw
	closed bool
}

func isTerminal(fd int) bool { return term.IsTerminal(fd) }

// openTerminal makes a PTY like the terminal on standard output, and adds it to r.
func openTerminal(r *request) (*terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &terminal{master: master, slave: slave}
	if !isTerminal(0) {
		t.keyboard, _ = unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	}
	if settings, err := term.GetState(1); err == nil {
		_ = term.Restore(int(slave.Fd()), settings)
	}
	t.resize()
	r.files = maps.Clone(r.files)
	r.files[masterFile], r.files[slaveFile] = int(master.Fd()), int(slave.Fd())
	return t, nil
}

// sent lets go of the command's end: the supervisor waits for the last user of it to close it.
func (t *terminal) sent() { t.slave.Close() }

func (t *terminal) resize() { _ = pty.InheritSize(os.Stdout, t.master) }

func (t *terminal) start() {
	sizes := make(chan os.Signal, 1)
	signal.Notify(sizes, syscall.SIGWINCH)
	go func() {
		for range sizes {
			t.resize()
		}
	}()
	t.take()
	go t.copyKeys()
}

// take makes the real terminal raw if this process is in its foreground, and reports whether it is.
func (t *terminal) take() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if group, err := unix.IoctlGetInt(t.keyboard, unix.TIOCGPGRP); t.closed || t.keyboard < 0 || err == nil && group != syscall.Getpgrp() {
		return false
	}
	if t.cooked == nil {
		t.cooked, _ = term.MakeRaw(t.keyboard)
		t.resize()
	}
	return true
}

func (t *terminal) copyKeys() {
	// A shell sends no signal when it brings a running job to the foreground.
	const recheckMillis = 100
	buf := make([]byte, 4096)
	for t.keyboard >= 0 {
		if !t.take() {
			time.Sleep(recheckMillis * time.Millisecond)
			continue
		}
		if typed, _ := ready(t.keyboard, false, recheckMillis); !typed || !t.take() {
			continue
		}
		n, _ := unix.Read(t.keyboard, buf)
		if n <= 0 {
			return
		}
		_, _ = t.master.Write(buf[:n])
	}
}

// giveBack is called with t.mu held.
func (t *terminal) giveBack() {
	if t.cooked != nil {
		_ = term.Restore(t.keyboard, t.cooked)
		t.cooked = nil
	}
}

// suspend stops this job as Ctrl-Z would have, and returns when it is continued.
func (t *terminal) suspend() {
	t.mu.Lock()
	t.giveBack()
	stopJob()
	t.mu.Unlock()
	t.take()
}

func (t *terminal) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.giveBack()
	t.closed = true
}

// stopJob stops this process group. Any thread may take the signal, so it waits to be continued.
func stopJob() {
	_ = syscall.Kill(0, syscall.SIGTSTP)
	time.Sleep(100 * time.Millisecond) // The kernel does not stop a group that no shell could continue.
}
