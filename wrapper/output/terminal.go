package output

import (
	"encoding/binary"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// attachTerminal gives the command the PTY in place of the real terminal, and filters what it writes there.
func (f *Filter) attachTerminal(r *protocol.Request, everything bool) error {
	// The supervisor becomes the leader of the PTY's session. Without one, Ctrl-Z would stop nothing.
	if err := unix.IoctlSetInt(r.Terminal.Slave, unix.TIOCSCTTY, 0); err != nil {
		return os.NewSyscallError("TIOCSCTTY", err)
	}
	screen, err := duplicate(r.Files[syscall.Stdout])
	f.add(r.Terminal.Master, screen)
	for _, number := range [...]int{syscall.Stdin, syscall.Stdout, syscall.Stderr} {
		fd, isOpen := r.Files[number]
		switch {
		case !isOpen:
		case platform.IsTerminal(fd):
			err = errors.Join(err, replace(r, number, r.Terminal.Slave))
		case number == syscall.Stderr && everything:
			err = errors.Join(err, f.addPipe(r, number))
		}
	}
	return err
}

// TakeForeground makes the supervisor the foreground of the command's PTY, if it has one.
// The foreground group gets SIGHUP when a session's leader ends, and that must not be a background server's group.
func (f *Filter) TakeForeground() {
	if f.terminal != nil {
		signal.Ignore(syscall.SIGTTOU)
		_ = unix.IoctlSetPointerInt(f.terminal.Master, unix.TIOCSPGRP, syscall.Getpgrp())
	}
}

// KeepTerminal restores the real terminal if the first caller ends while it is raw.
// conn is [protocol.Terminal.Keeper]. It returns when the caller has ended.
func KeepTerminal(conn *protocol.Conn) {
	defer conn.Close()
	for {
		message, _ := conn.Receive()
		raw, ok := message.(*protocol.GoingRaw)
		if !ok {
			return
		}
		_, err := conn.Receive() // The caller says Restored, unless it is killed first.
		if err != nil {
			restore(raw)
		}
		unix.Close(raw.Terminal)
	}
}

func restore(raw *protocol.GoingRaw) {
	cooked := new(unix.Termios)
	if _, err := binary.Decode([]byte(raw.Settings), binary.NativeEndian, cooked); err != nil {
		return
	}
	// If output processing is on again, a shell has taken the terminal back and set it up as it likes.
	now, err := unix.IoctlGetTermios(raw.Terminal, platform.GetTermios)
	if err == nil && now.Oflag&unix.OPOST == 0 {
		_ = unix.IoctlSetTermios(raw.Terminal, platform.SetTermios, cooked)
	}
}
