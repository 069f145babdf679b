//go:build linux

package broker

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// withTaskUmask calls create under the task's umask.
func (w *worker) withTaskUmask(create func() error) error {
	mask, err := w.task.Status().Number("Umask", 8)
	if err != nil {
		return err
	}
	return thread.WithUmask(int(mask), create)
}

// assumeIdentity gives the calling thread, and no other, a task's user and groups for file access. See setfsuid(2).
func assumeIdentity(status seccomp.Status) error {
	uid, uidErr := status.Number("Uid", 10)
	gid, gidErr := status.Number("Gid", 10)
	var groups []int
	for _, field := range status.Fields("Groups") {
		group, _ := strconv.Atoi(field)
		groups = append(groups, group)
	}
	// Where root may not set its groups, as in some user namespaces, the task cannot have changed them either.
	_ = unix.Setgroups(groups)
	return errors.Join(uidErr, gidErr, unix.Setfsgid(int(gid)), unix.Setfsuid(int(uid)))
}

// resumeRootIdentity gives the thread root's user and group again, after [assumeIdentity].
func resumeRootIdentity() {
	_ = unix.Setfsuid(0)
	_ = unix.Setfsgid(os.Getegid())
}
