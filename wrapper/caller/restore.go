package caller

import (
	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/wrapper/platform"
)

// resetModes undoes what a full-screen program turns on: colours, a hidden cursor, the alternate screen,
// mouse reports and bracketed paste. See "XTerm Control Sequences".
const resetModes = "\x1b[0m\x1b[?25h\x1b[?1047l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l"

// saveTerminal returns the function that puts the controlling terminal, if there is one, back as it is now.
// It is for a call that is stopped at an open, whose programs get no chance to do that themselves.
func saveTerminal() (restore func()) {
	var settings *unix.Termios
	withTerminal(func(tty int) { settings, _ = unix.IoctlGetTermios(tty, platform.GetTermios) })
	return func() {
		withTerminal(func(tty int) {
			// A job in the background would be suspended for changing the terminal, and cannot have changed it.
			foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
			if settings != nil && err == nil && foreground == unix.Getpgrp() {
				_ = unix.IoctlSetTermios(tty, platform.SetTermios, settings)
				_, _ = unix.Write(tty, []byte(resetModes))
			}
		})
	}
}

func withTerminal(use func(tty int)) {
	if tty, err := fsys.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK); err == nil {
		use(tty)
		unix.Close(tty)
	}
}
