package caller

import (
	"encoding/binary"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// A terminal joins the real terminal's keyboard and size to the command's PTY.
// The supervisor copies the other way, since output is filtered and can outlast the call.
type terminal struct {
	master, slave *os.File
	keyboard      int // the real terminal, for reading; negative if there is none
	// The supervisor is told on keeper while the real terminal is raw, in case this process is killed then.
	keeper, keeperPeer *protocol.Conn

	mu     sync.Mutex
	cooked *term.State // the real terminal's own settings, while it is raw
	closed bool
}

// openTerminal makes a PTY like the terminal on standard output, and adds it to r.
func openTerminal(r *protocol.Request) (*terminal, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &terminal{master: master, slave: slave, keyboard: syscall.Stdin}
	t.keeper, t.keeperPeer, err = protocol.Pair()
	if err != nil {
		return nil, err
	}
	if !platform.IsTerminal(syscall.Stdin) {
		t.keyboard, _ = unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	}
	if settings, err := term.GetState(syscall.Stdout); err == nil {
		_ = term.Restore(int(slave.Fd()), settings)
	}
	t.resize()
	r.Terminal = &protocol.Terminal{Master: int(master.Fd()), Slave: int(slave.Fd()), Keeper: t.keeperPeer.FD}
	return t, nil
}

// closeSlave closes this process's copy of the command's end. The supervisor waits for the last copy to be closed.
func (t *terminal) closeSlave() { t.slave.Close() }

func (t *terminal) resize() { _ = pty.InheritSize(os.Stdout, t.master) }

// start begins to pass on keys and changes of size. It is called once the command runs.
func (t *terminal) start() {
	// This end stays open until the supervisor has it, because macOS may flush a socket
	// whose only reference is in flight (unp_gc in XNU's bsd/kern/uipc_usrreq.c).
	t.keeperPeer.Close()
	sizes := make(chan os.Signal, 1)
	signal.Notify(sizes, syscall.SIGWINCH)
	go func() {
		for range sizes {
			t.resize()
		}
	}()
	t.acquire()
	go t.copyKeys()
}

// acquire makes the real terminal raw if this process is in its foreground, and reports whether it is.
func (t *terminal) acquire() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.keyboard < 0 || t.inBackground() {
		return false
	}
	if t.cooked == nil {
		if settings, err := unix.IoctlGetTermios(t.keyboard, platform.GetTermios); err == nil {
			data, _ := binary.Append(nil, binary.NativeEndian, settings)
			t.keeper.Tell(&protocol.GoingRaw{Terminal: t.keyboard, Settings: string(data)})
		}
		t.cooked, _ = term.MakeRaw(t.keyboard)
		t.resize()
	}
	return true
}

func (t *terminal) inBackground() bool {
	foreground, err := unix.IoctlGetInt(t.keyboard, unix.TIOCGPGRP)
	return err == nil && foreground != syscall.Getpgrp()
}

func (t *terminal) copyKeys() {
	// A shell sends no signal when it brings a running job to the foreground, so that has to be polled for.
	const recheckMillis = 100
	buf := make([]byte, 4096)
	for t.keyboard >= 0 {
		if !t.acquire() {
			time.Sleep(recheckMillis * time.Millisecond)
			continue
		}
		typed, _ := platform.Ready(t.keyboard, platform.Readable, recheckMillis)
		if !typed || !t.acquire() {
			continue
		}
		n, _ := unix.Read(t.keyboard, buf)
		if n <= 0 {
			return
		}
		_, _ = t.master.Write(buf[:n])
	}
}

// restore gives the real terminal its settings back. It is called with t.mu held.
func (t *terminal) restore() {
	if t.cooked != nil {
		_ = term.Restore(t.keyboard, t.cooked)
		t.cooked = nil
		t.keeper.Tell(new(protocol.Restored))
	}
}

// suspend stops this job as Ctrl-Z would have, and returns when it is continued.
func (t *terminal) suspend() {
	t.mu.Lock()
	t.restore()
	_ = syscall.Kill(0, syscall.SIGTSTP)
	// Another thread may take the signal, so this one gives it time. It cannot wait for SIGCONT:
	// the kernel does not stop an orphaned process group, which no shell could continue.
	time.Sleep(100 * time.Millisecond)
	t.mu.Unlock()
	t.acquire()
}

func (t *terminal) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restore()
	t.closed = true
}
