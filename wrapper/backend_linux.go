//go:build !simdarwin

package wrapper

import (
	"crypto/rand"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/ipc"
	"guard/internal/sandbox"
	"guard/landlock"
)

type (
	backend = landlock.Backend
	cell    = landlock.Sandbox
)

const noBackendHint = "leave any other sandbox, allow user namespaces, or use a kernel with Landlock (5.13 or later); or, to only check commands: guard install --static-only"

func ways() (list []way) {
	for _, attr := range landlock.Ways() {
		list = append(list, way{attr, attr.Cloneflags != 0})
	}
	return list
}

func openBackend(namespaced bool) (*backend, error) {
	// Orphans become the supervisor's children, so it knows when the last one has gone.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	return landlock.Open(namespaced)
}

const adoptsOrphans = true

// deletedDir returns the path that the working directory had before it was deleted.
func deletedDir() string {
	was, _ := os.Readlink("/proc/self/cwd")
	return strings.TrimSuffix(was, " (deleted)")
}

// adopted returns the children of the first thread, which is the one that the kernel gives orphans to.
func adopted(string) (pids []int, err error) {
	list, err := fsys.Read("/proc/self/task/" + strconv.Itoa(os.Getpid()) + "/children")
	for field := range strings.FieldsSeq(list) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids, err
}

// enter calls start on a thread that plan confines.
func enter(b *backend, plan *sandbox.Plan, start func(prefix []string) error) (*cell, error) {
	return b.Enter(plan, func() error { return start(nil) })
}

const confinesThreads = true

func ready(fd int, toWrite bool, millis int) (bool, error) { return poll(fd, toWrite, millis) }

func stopListening(string) {}

func withUmask(mask int, f func() error) error { return landlock.WithUmask(mask, f) }

// listen has serve called for each connection from a sandbox, and returns the address to connect to.
func listen(b *backend, serve func(*ipc.Conn)) (string, error) {
	if b.Name() != "broker" {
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

func connect(address string) (*ipc.Conn, error) {
	if address != landlock.SupervisorPath {
		return ipc.Dial(address)
	}
	fd, err := unix.Open(address, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &ipc.Conn{FD: fd}, nil
}

// selfProgram is this very program, even while an upgrade replaces it.
func selfProgram() string { return "/proc/self/exe" }

func pipe() (from, to int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], os.NewSyscallError("pipe", err)
}

// A notifier tells of files that are saved in some directories.
type notifier struct {
	fd   int
	dirs map[int32]string
	buf  [16 << 10]byte
}

func newNotifier(dirs []string) (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	n := &notifier{fd: fd, dirs: map[int32]string{}}
	n.watch(dirs...)
	return n, nil
}

// watch adds directories, or gives the new path of one that has moved.
func (n *notifier) watch(dirs ...string) {
	for _, dir := range dirs {
		if watch, err := unix.InotifyAddWatch(n.fd, dir, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_CLOSE_WRITE); err == nil {
			n.dirs[int32(watch)] = dir
		}
	}
}

// saved returns the files saved since the last call, without waiting. If some were missed, all is true.
func (n *notifier) saved() (paths []string, all bool) {
	for {
		size, _ := unix.Read(n.fd, n.buf[:])
		if size <= 0 {
			return paths, all
		}
		for events := n.buf[:size]; len(events) >= unix.SizeofInotifyEvent; {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			paths = append(paths, filepath.Join(n.dirs[watch], strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00")))
			all, events = all || mask&unix.IN_Q_OVERFLOW != 0, events[end:]
		}
	}
}
