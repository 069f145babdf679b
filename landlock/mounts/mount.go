//go:build linux

package mounts

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// mount calls mount(2), and says in its error what was being mounted.
func mount(source, target string, flags uintptr) error {
	err := unix.Mount(source, target, "", flags, "")
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENOSPC):
		return fmt.Errorf("mount on %s: more secret files than the kernel's limit fs.mount-max allows", target)
	}
	return fmt.Errorf("mount on %s (flags %#x): %w", target, flags, err)
}

// bind mounts source on target, if target exists.
func bind(source, target string) error { return ignoreUnreachable(mount(source, target, unix.MS_BIND)) }

// makeReadOnly makes a file or directory read-only, if it exists.
func makeReadOnly(path string) error {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return ignoreUnreachable(os.NewSyscallError("statfs "+path, err))
	}
	if fs.Flags&unix.ST_RDONLY != 0 {
		return nil
	}
	if err := mount(path, path, unix.MS_BIND|unix.MS_REC); err != nil {
		return ignoreUnreachable(err)
	}
	// A user namespace may not clear these flags, so the remount has to repeat them.
	// See "Restrictions on mount namespaces" in mount_namespaces(7).
	locked := uintptr(fs.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return mount("", path, unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked)
}

// ignoreUnreachable drops the error for a path that has gone since the plan was made,
// or that lies in another user's directory, where the command cannot go either.
func ignoreUnreachable(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil
	}
	return err
}

// createFile makes a file in the scratch tmpfs.
func createFile(path, content string) error {
	if content == "" {
		// This takes one system call, where open and close take two.
		return os.NewSyscallError("mknod", unix.Mknod(path, unix.S_IFREG|0o600, 0))
	}
	return os.WriteFile(path, []byte(content), 0o700) // The view of a script has to be executable.
}

// openPath returns an O_PATH descriptor for a file, or for a symlink itself.
func openPath(path string) (int, error) {
	fd, err := fsys.Open(path, unix.O_PATH|unix.O_NOFOLLOW)
	return fd, os.NewSyscallError("open "+path, err)
}

// fdPath returns a path that leads to the file that fd refers to.
func fdPath(fd int) string { return "/proc/thread-self/fd/" + strconv.Itoa(fd) }
