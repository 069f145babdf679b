//go:build darwin || simdarwin

package platform

import (
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/proc"
)

// AdoptsOrphans is false because macOS has no subreaper: launchd gets every orphan.
const AdoptsOrphans = false

// Adopted returns the processes that this supervisor's commands have left behind.
// marker is the start of a variable that they all have in their environment.
func Adopted(marker string) ([]int, error) { return proc.LeftBehind(marker) }

// DeletedDir returns the path that the working directory had before it was deleted, or "".
// Only PWD can tell. The path decides which files are protected, so it is believed only if it has the right parent.
func DeletedDir() string {
	was := filepath.Clean(os.Getenv("PWD"))
	if fsys.SameFile(filepath.Dir(was), "..") {
		return was
	}
	return ""
}

// Self returns the path of this program.
func Self() string {
	path, _ := os.Executable()
	return path
}

// Pipe returns the two ends of a pipe that no child inherits.
func Pipe() (reader, writer int, err error) {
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

// Ready waits for at most millis until fd can be read or written, and reports whether it can.
// It uses select, because on macOS poll does not support devices such as terminals (BUGS in poll(2)).
func Ready(fd int, direction Direction, millis int) (bool, error) {
	const setSize = 1024 // FD_SETSIZE
	if fd >= setSize {
		return poll(fd, direction, millis)
	}
	var readers, writers unix.FdSet
	if direction == Writable {
		writers.Set(fd)
	} else {
		readers.Set(fd)
	}
	var timeout *unix.Timeval
	if millis >= 0 {
		timeout = new(unix.NsecToTimeval(int64(millis) * 1e6))
	}
	n, err := unix.Select(fd+1, &readers, &writers, nil, timeout)
	return n > 0, err
}
