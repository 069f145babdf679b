package wrapper

import (
	"encoding/binary"
	"maps"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"guard/internal/ipc"
)

// A terminal joins the real terminal's keyboard and size to the command's PTY.
// The supervisor copies the other way, since output is filtered and can outlast the call.
type terminal struct {
	master, slave *os.File
	keyboard      int // the real terminal, for reading
	// The supervisor is told on keeper when the real terminal is raw, in case this process is killed then.
	keeper, keepersEnd *ipc.Conn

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
	if t.keeper, t.keepersEnd, err = ipc.Pair(); err != nil {
		return nil, err
	}
	if !isTerminal(0) {
		t.keyboard, _ = unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	}
	if settings, err := term.GetState(1); err == nil {
		_ = term.Restore(int(slave.Fd()), settings)
	}
	t.resize()
	r.files = maps.Clone(r.files)
	r.files[masterFile], r.files[slaveFile] = int(master.Fd()), int(slave.Fd())
	r.files[keeperFile] = t.keepersEnd.FD
	return t, nil
}

// sent lets go of the command's end: the supervisor waits for the last user of it to close it.
func (t *terminal) sent() { t.slave.Close() }

func (t *terminal) resize() { _ = pty.InheritSize(os.Stdout, t.master) }

func (t *terminal) start() {
	t.keepersEnd.Close() // not before the supervisor has it: macOS may flush a socket that is only in flight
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
		if settings, err := unix.IoctlGetTermios(t.keyboard, getTermios); err == nil {
			data, _ := binary.Append(nil, binary.NativeEndian, settings)
			_ = t.keeper.Send(ipc.Message{Kind: goingRaw, Fields: [][]string{{string(data)}}, Files: []int{t.keyboard}})
		}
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
		tell(t.keeper, gaveBack)
	}
}

// keepTerminal, in the supervisor, restores the real terminal if the caller ends while it is raw.
func keepTerminal(conn *ipc.Conn) {
	defer conn.Close()
	for {
		m, err := conn.Receive()
		if err != nil || m.Kind != goingRaw || len(m.Files) != 1 {
			return
		}
		tty, cooked := m.Files[0], new(unix.Termios)
		_, garbled := binary.Decode([]byte(m.Text(0)), binary.NativeEndian, cooked)
		if _, err := conn.Receive(); err != nil && garbled == nil {
			// A shell that has taken the terminal back has turned this on again, and set the rest as it likes it.
			if now, err := unix.IoctlGetTermios(tty, getTermios); err == nil && now.Oflag&unix.OPOST == 0 {
				_ = unix.IoctlSetTermios(tty, setTermios, cooked)
			}
		}
		unix.Close(tty)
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
