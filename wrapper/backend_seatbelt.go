//go:build darwin || simdarwin

package wrapper

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/ipc"
	"guard/internal/proc"
	"guard/internal/sandbox"
	"guard/seatbelt"
)

type backend struct{ *seatbelt.Backend }

// A cell needs no upkeep: a rule is about a path, whichever file is there.
type cell struct{}

func (*cell) Restrict(files, readOnly []string) error { return nil }
func (*cell) Close()                                  {}

const noBackendHint = "to only check commands: guard install --static-only"

func ways() []way { return []way{{}} }

func openBackend(bool) (*backend, error) {
	b, err := seatbelt.Open(inClientSandbox())
	return &backend{b}, err
}

func (*backend) Name() string { return "seatbelt" }
func (*backend) Views() bool  { return false }

func (b *backend) Detail() string {
	if b.Nested {
		return "Claude Code's own sandbox, checked before each command"
	}
	return "a profile for sandbox-exec"
}

// enter calls start with what to put before the command. The calling thread is not confined.
func enter(b *backend, plan *sandbox.Plan, start func(prefix []string) error) (*cell, error) {
	prefix, err := b.Prefix(plan)
	if err != nil {
		return nil, err
	}
	return new(cell), start(prefix)
}

const confinesThreads = false

var umask sync.Mutex

func withUmask(mask int, f func() error) error {
	umask.Lock()
	defer umask.Unlock()
	defer unix.Umask(unix.Umask(mask))
	return f()
}

// adoptsOrphans is false because macOS has no subreaper: launchd gets every orphan.
const adoptsOrphans = false

// adopted returns the processes that the commands of the supervisor at socket have left behind.
func adopted(socket string) ([]int, error) {
	return proc.LeftBehind(supervisorVariable + "=" + socket + ":")
}

// deletedDir returns the path that the working directory had before it was deleted, or "".
// Only PWD can tell, and it is believed only if it has the right parent: it decides which files are protected.
func deletedDir() string {
	if was := filepath.Clean(os.Getenv("PWD")); fsys.SameFile(filepath.Dir(was), "..") {
		return was
	}
	return ""
}

// listen has serve called for each connection from a sandbox, and returns the address to connect to.
// TMPDIR can be missing, read-only, or too long for a socket's address.
func listen(_ *backend, serve func(*ipc.Conn)) (path string, err error) {
	for _, dir := range [...]string{os.TempDir(), "/tmp", "/var/tmp"} {
		if !filepath.IsAbs(dir) {
			continue
		}
		path = filepath.Join(dir, "guard-"+rand.Text())
		if err = ipc.Listen(path, serve); err == nil {
			return path, nil
		}
	}
	return "", err
}

func stopListening(address string) { os.Remove(address) }

func connect(address string) (*ipc.Conn, error) { return ipc.Dial(address) }

func selfProgram() string {
	path, _ := os.Executable()
	return path
}

func pipe() (from, to int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return 0, 0, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	return ends[0], ends[1], nil
}

// ready uses select, because poll does not take terminals here.
func ready(fd int, toWrite bool, millis int) (bool, error) {
	const setSize = 1024 // FD_SETSIZE
	if fd >= setSize {
		return poll(fd, toWrite, millis)
	}
	var sets [2]unix.FdSet
	if toWrite {
		sets[1].Set(fd)
	} else {
		sets[0].Set(fd)
	}
	var timeout *unix.Timeval
	if millis >= 0 {
		timeout = new(unix.NsecToTimeval(int64(millis) * 1e6))
	}
	n, err := unix.Select(fd+1, &sets[0], &sets[1], nil, timeout)
	return n > 0, err
}

// Without a notifier, the supervisor reads the protected files again a few times a second.
type notifier struct{ fd int }

func newNotifier([]string) (*notifier, error) { return nil, errors.ErrUnsupported }
func (*notifier) saved() ([]string, bool)     { return nil, false }
func (*notifier) watch(...string)             {}
func hasServer() bool                         { return false }
