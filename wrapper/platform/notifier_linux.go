//go:build !simdarwin

package platform

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A Notifier tells of files that are saved in some directories. Only Wait may be called beside another method.
type Notifier struct {
	fd   int
	dirs map[int32]string // by watch descriptor
	buf  [16 << 10]byte
}

// NewNotifier starts to watch dirs.
func NewNotifier(dirs []string) (*Notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	n := &Notifier{fd: fd, dirs: map[int32]string{}}
	for _, dir := range dirs {
		n.Watch(dir)
	}
	return n, nil
}

// Watch adds a directory, or gives the new path of one that has moved.
func (n *Notifier) Watch(dir string) {
	watch, err := unix.InotifyAddWatch(n.fd, dir, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_CLOSE_WRITE)
	if err == nil {
		n.dirs[int32(watch)] = dir
	}
}

// Wait returns when [Notifier.Saved] may have something to tell.
func (n *Notifier) Wait() { _, _ = Ready(n.fd, Readable, Forever) }

// Saved returns the files saved since the last call, without waiting, and whether the kernel has dropped some.
func (n *Notifier) Saved() (paths []string, overflowed bool) {
	for {
		size, _ := unix.Read(n.fd, n.buf[:])
		if size <= 0 {
			return paths, overflowed
		}
		for events := n.buf[:size]; len(events) >= unix.SizeofInotifyEvent; {
			// The layout is that of struct inotify_event in inotify(7).
			watch := int32(binary.NativeEndian.Uint32(events))
			mask := binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			name := strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00")

			paths = append(paths, filepath.Join(n.dirs[watch], name))
			overflowed = overflowed || mask&unix.IN_Q_OVERFLOW != 0
			events = events[end:]
		}
	}
}
