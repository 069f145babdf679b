//go:build linux

package landlock

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/broker"
	"guard/landlock/mounts"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// SupervisorPath is the file that a command opens to reach the supervisor,
// under a back end that has [sandbox.Capabilities.ConnectsByOpen].
const SupervisorPath = broker.SupervisorPath

// A kind is one of the back ends.
type kind string

const (
	kindMounts   kind = "mounts"
	kindBroker   kind = "broker"
	kindLandlock kind = "landlock"
)

// A Backend makes sandboxes.
type Backend struct {
	// Connect returns a new connection to the supervisor, for a command that opens [SupervisorPath].
	Connect func() (fd int, err error)

	kind      kind
	abi       int              // Landlock's ABI version, or 0 without Landlock
	mask      mounts.Mask      // for kindMounts
	features  seccomp.Features // for kindBroker
	brokerErr error            // for kindLandlock: why the broker cannot be used

	// blind says, for kindMounts, why opens cannot be seen, or returns nil. It waits for the first thread to find out.
	blind func() error

	// firstThread is started by Open, so that it gets ready while the supervisor is still looking for secrets.
	firstThread atomic.Pointer[sandboxThread]
}

// Open chooses the back end, and readies the supervisor to make sandboxes.
//
// namespaced says that the supervisor was started in a mount namespace of its own. Open then chooses mounts or fails.
// Otherwise it needs Landlock, and chooses the broker if it can.
func Open(namespaced bool) (*Backend, error) {
	abi, err := abiVersion()
	b := &Backend{kind: kindBroker, abi: abi}
	if namespaced {
		b.kind = kindMounts
		b.mask, err = mounts.Prepare() // Mounts work without Landlock too.
	}
	if err != nil {
		return nil, err
	}
	first := b.startThread()
	b.blind = sync.OnceValue(func() error {
		if err := <-first.prepared; err != nil {
			return err
		}
		return first.namespace.Blind()
	})
	if b.kind == kindBroker {
		b.brokerErr = cmp.Or(seccomp.CanReadMemory(), <-first.prepared)
		if b.brokerErr != nil {
			b.kind = kindLandlock
			first = b.startThread()
		}
	}
	b.firstThread.Store(first)
	// The supervisor's memory holds secrets, and the threads that start commands share it.
	// A process that is not dumpable cannot be read through ptrace or /proc. See ptrace(2).
	return b, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// Name is "mounts", "broker" or "landlock". It is for showing to the user; decide by [Backend.Capabilities].
func (b *Backend) Name() string { return string(b.kind) }

// Detail tells the user how the back end works on this machine.
func (b *Backend) Detail() string {
	switch b.kind {
	case kindLandlock:
		return fmt.Sprintf("Landlock ABI %d alone, with no seccomp listener (%v)", b.abi, b.brokerErr)
	case kindBroker:
		return fmt.Sprintf("a seccomp listener opens files for the command, behind Landlock ABI %d", b.abi)
	}
	detail := "masks in a mount namespace, without Landlock"
	if b.abi >= referABI {
		detail = fmt.Sprintf("masks in a mount namespace, locked by Landlock ABI %d", b.abi)
	}
	if err := b.blind(); err != nil {
		detail += fmt.Sprintf("; no FUSE (%v)", err)
	}
	return detail
}

// Capabilities says what the back end can do.
func (b *Backend) Capabilities() sandbox.Capabilities {
	switch b.kind {
	case kindMounts:
		return sandbox.Capabilities{Views: true, SeesOpens: b.blind() == nil, UnmapsRoot: os.Geteuid() != 0}
	case kindBroker:
		return sandbox.Capabilities{
			Views: true, SeesOpens: true, ReadsProcessMemory: true, ConnectsByOpen: true, Fallback: true,
			SwapsFiles: true,
		}
	}
	return sandbox.Capabilities{DeniesNewSiblings: true, Fallback: true}
}

// Views reports whether the back end can show a file with other content.
func (b *Backend) Views() bool { return b.kind != kindLandlock }

// WithUmask calls f, which may start a process, under a umask.
// The supervisor must change its umask in no other way, because a broker may be changing it too.
func WithUmask(mask int, f func() error) error { return thread.WithUmask(mask, f) }
