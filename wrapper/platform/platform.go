// Package platform holds what guard exec does differently on Linux and on macOS:
// the back end, the socket to the supervisor, orphaned processes, and notice of saved files.
//
// With the build tag simdarwin, Linux builds the macOS side, so that it can be tested there.
package platform

import (
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// A LaunchMode is one way to start the supervisor.
type LaunchMode struct {
	Attr       syscall.SysProcAttr
	Namespaced bool   // the supervisor gets a mount namespace of its own
	owner      string // the IDs that it has to map in its user namespace, if any
}

// Args returns the arguments from which [ParseLaunchMode] tells the supervisor how it was started.
func (m LaunchMode) Args() []string { return []string{strconv.FormatBool(m.Namespaced), m.owner} }

// ParseLaunchMode reads what [LaunchMode.Args] has returned. It leaves out Attr.
func ParseLaunchMode(args []string) LaunchMode {
	if len(args) != 2 {
		return LaunchMode{}
	}
	return LaunchMode{Namespaced: args[0] == "true", owner: args[1]}
}

// A Launcher returns the arguments that start a program, with the variables env, inside a sandbox.
// The program's own arguments follow them. It is nil where the starting thread is itself confined.
type Launcher func(program string, env []string) []string

// A Direction says what [Ready] waits for.
type Direction int16

// The directions.
const (
	Readable Direction = unix.POLLIN
	Writable Direction = unix.POLLOUT
)

// Forever is the timeout with which [Ready] waits without limit.
const Forever = -1

func poll(fd int, direction Direction, millis int) (bool, error) {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: int16(direction)}}, millis)
	return n > 0, err
}

// IsTerminal reports whether fd is a terminal.
func IsTerminal(fd int) bool {
	_, err := unix.IoctlGetTermios(fd, GetTermios)
	return err == nil
}
