//go:build !simdarwin

package platform

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// AdoptsOrphans says that the processes which a command leaves behind become the supervisor's children.
const AdoptsOrphans = true

// Adopted returns the children of the first thread, which is the one that the kernel gives orphans to.
func Adopted(string) (pids []int, err error) {
	list, err := fsys.Read("/proc/self/task/" + strconv.Itoa(os.Getpid()) + "/children")
	for field := range strings.FieldsSeq(list) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids, err
}

// DeletedDir returns the path that the working directory had before it was deleted.
func DeletedDir() string {
	was, _ := os.Readlink("/proc/self/cwd")
	return strings.TrimSuffix(was, " (deleted)")
}

// Self returns a path to this very program, which holds even while an upgrade replaces it.
func Self() string { return "/proc/self/exe" }

// Pipe returns the two ends of a pipe that no child inherits.
func Pipe() (reader, writer int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], os.NewSyscallError("pipe", err)
}

// Ready waits for at most millis until fd can be read or written, and reports whether it can.
func Ready(fd int, direction Direction, millis int) (bool, error) { return poll(fd, direction, millis) }
