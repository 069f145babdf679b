//go:build !simdarwin

package platform

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/ipc"
	"guard/internal/sandbox"
	"guard/landlock"
)

// ConfinesThreads says that [Backend.Enter] confines the thread on which it calls its function.
const ConfinesThreads = true

// NoBackendHint says what the user can do if no launch mode works.
const NoBackendHint = "leave any other sandbox, allow user namespaces, " +
	"or use a kernel with Landlock (5.13 or later); or, to only check commands: guard install --static-only"

// LaunchModes returns the ways to start the supervisor, best first.
func LaunchModes() (modes []LaunchMode) {
	for _, way := range landlock.Ways() {
		modes = append(modes, LaunchMode{Attr: way.Attr, Namespaced: way.Attr.Cloneflags != 0, owner: way.Owner})
	}
	return modes
}

// WhyNotMounts returns an error if [LaunchModes] leaves out those with a mount namespace for want of FUSE.
func WhyNotMounts() error { return landlock.WhyNotMounts() }

// A Backend makes sandboxes.
type Backend struct{ *landlock.Backend }

// A Handle lets the supervisor restrict a sandbox further while its command runs.
type Handle = landlock.Sandbox

// OpenBackend readies this process, a supervisor that was started in the given way, to make sandboxes.
func OpenBackend(mode LaunchMode, _ []*agent.Profile) (*Backend, error) {
	if mode.owner != "" {
		if err := landlock.MapOwner(mode.owner); err != nil {
			return nil, err
		}
	}
	// Orphans become the supervisor's children, so it knows when the last one has gone.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	b, err := landlock.Open(mode.Namespaced)
	return &Backend{Backend: b}, err
}

// Enter makes a sandbox, and calls start on a thread that plan confines.
func (b *Backend) Enter(plan *sandbox.Plan, start func(Launcher) error) (*Handle, error) {
	return b.Backend.Enter(plan, func() error { return start(nil) })
}

// WithUmask calls f, which may start a process, under a umask.
func WithUmask(mask int, f func() error) error { return landlock.WithUmask(mask, f) }

// Listen has serve called for each connection from a sandbox, and returns the address for [Connect].
func (b *Backend) Listen(serve func(*ipc.Conn)) (string, error) {
	if !b.Capabilities().ConnectsByOpen {
		name := "guard-" + rand.Text()
		return name, ipc.Listen(name, serve)
	}
	b.Connect = func() (int, error) {
		ours, theirs, err := ipc.Pair()
		if err != nil {
			return -1, err
		}
		go serve(ours)
		return theirs.FD, nil
	}
	return landlock.SupervisorPath, nil
}

// StopListening removes what [Backend.Listen] has left on disk, which on Linux is nothing.
func StopListening(string) {}

// Connect connects to the supervisor that listens at address.
func Connect(address string) (*ipc.Conn, error) {
	if address != landlock.SupervisorPath {
		return ipc.Dial(address)
	}
	fd, err := unix.Open(address, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &ipc.Conn{FD: fd}, nil
}
