//go:build darwin || simdarwin

package platform

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/ipc"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/seatbelt"
)

// ConfinesThreads is false because Seatbelt confines whole processes, which sandbox-exec starts.
const ConfinesThreads = false

// NoBackendHint says what the user can do if no launch mode works.
const NoBackendHint = "to only check commands: guard install --static-only"

// LaunchModes returns the ways to start the supervisor. macOS has one.
func LaunchModes() []LaunchMode { return []LaunchMode{{}} }

// WhyNotMounts returns nil, since macOS has no choice of back ends.
func WhyNotMounts() error { return nil }

// A Backend makes sandboxes.
type Backend struct {
	*seatbelt.Backend
	probe   sync.Once
	canKill bool
}

// A Handle stands for a running sandbox. A profile cannot be changed, and a saved file does not need it to be:
// a rule is about a path, whichever file is there.
type Handle struct{}

// Restrict does nothing.
func (*Handle) Restrict(files, readOnly []string) error { return nil }

// HideReplacement does nothing.
func (*Handle) HideReplacement(path, temp string) error { return nil }

// Close does nothing.
func (*Handle) Close() {}

// OpenBackend returns the back end, which relies on an agent's own sandbox if this process is inside one.
func OpenBackend(_ LaunchMode, agents []*agent.Profile) (*Backend, error) {
	b, err := seatbelt.Open(agent.Enclosing(agents))
	return &Backend{Backend: b}, err
}

// Capabilities says what the back end can do. On a new version of the system it runs a probe,
// so its first call has to come before any command starts.
func (b *Backend) Capabilities() sandbox.Capabilities {
	c := b.Backend.Capabilities()
	b.probe.Do(func() {
		dirs, err := policy.FindDirs(os.Getenv)
		b.canKill = err == nil && b.CanKill(filepath.Join(dirs.State, "cache"))
	})
	c.KillsOpeners = b.canKill
	return c
}

// Enter calls start with the launcher that applies plan. The calling thread is not confined.
func (b *Backend) Enter(plan *sandbox.Plan, start func(Launcher) error) (*Handle, error) {
	prefix, err := b.Prefix(plan)
	if err != nil {
		return nil, err
	}
	if prefix == nil { // The agent's own sandbox already hides all that the plan does.
		return new(Handle), start(nil)
	}
	return new(Handle), start(func(program string, env []string) []string {
		return slices.Concat(prefix, seatbelt.Command(program, env))
	})
}

// umaskLock serialises changes of the umask, which all threads share.
var umaskLock sync.Mutex

// Observes reports false: Seatbelt cannot hold a system call while the supervisor keeps a file.
func (*Backend) Observes() bool { return false }

// WithUmask calls f, which may start a process, under a umask.
func WithUmask(mask int, f func() error) error {
	umaskLock.Lock()
	defer umaskLock.Unlock()
	before := unix.Umask(mask)
	defer unix.Umask(before)
	return f()
}

// Listen has serve called for each connection from a sandbox, and returns the address for [Connect].
// It tries several directories, because TMPDIR can be missing, read-only, or too long for a socket's address.
func (*Backend) Listen(serve func(*ipc.Conn)) (path string, err error) {
	for _, dir := range [...]string{os.TempDir(), "/tmp", "/var/tmp"} {
		if !filepath.IsAbs(dir) {
			continue
		}
		path = filepath.Join(dir, "guard-"+rand.Text())
		err = ipc.Listen(path, serve)
		if err == nil {
			return path, nil
		}
	}
	return "", err
}

// StopListening removes the socket that [Backend.Listen] made.
func StopListening(address string) { os.Remove(address) }

// Connect connects to the supervisor that listens at address.
func Connect(address string) (*ipc.Conn, error) { return ipc.Dial(address) }
