package announce

import (
	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// locks is a set of open file description locks on a directory; see fcntl(2). They are all read locks,
// since a directory cannot be opened for writing, so they signal to other processes and never block them.
// If the directory cannot be opened, as inside a sandbox, nothing is taken and nothing appears held.
type locks struct{ fd int }

func openLocks(dir string) *locks {
	fd, _ := fsys.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	return &locks{fd: fd}
}

func (l *locks) take(offset int64)    { l.set(unix.F_RDLCK, offset, 1) }
func (l *locks) release(offset int64) { l.set(unix.F_UNLCK, offset, 1) }

func (l *locks) set(kind int16, offset, length int64) {
	_ = unix.FcntlFlock(uintptr(l.fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: offset, Len: length})
}

// heldByOthers reports whether another set has a lock on any of length bytes from offset on.
func (l *locks) heldByOthers(offset, length int64) bool {
	probe := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: length}
	return unix.FcntlFlock(uintptr(l.fd), unix.F_OFD_GETLK, &probe) == nil && probe.Type != unix.F_UNLCK
}

func (l *locks) close() {
	if l.fd >= 0 {
		l.set(unix.F_UNLCK, 0, 0) // A child that is being forked may share the descriptor for a moment.
		unix.Close(l.fd)
	}
}
