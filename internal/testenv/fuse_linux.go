package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	fuseDevice = "/dev/fuse"
	// fuseVariable tells the test program that it has been started again in a mount namespace of its own.
	fuseVariable = "GUARD_TEST_OWN_MOUNTS"
)

// shareFUSE lets every user of the tests open the FUSE device, as distributions do, where it is root's alone.
// The machine's own node stays as it is: the tests run again in a private mount namespace, with another node on it.
func shareFUSE() {
	info, err := os.Stat(fuseDevice)
	if err != nil || info.Mode().Perm() == 0o666 || os.Geteuid() != 0 {
		return
	}
	if os.Getenv(fuseVariable) != "" {
		if err := mountFUSENode(); err != nil {
			fmt.Fprintln(os.Stderr, "the tests have no FUSE device for ordinary users:", err)
		}
		return
	}
	cmd := exec.Command("/proc/self/exe")
	cmd.Args, cmd.Env = os.Args, append(os.Environ(), fuseVariable+"=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS} // Go also makes every mount private.
	if err := cmd.Start(); err != nil {
		return // The tests that need the device will say so.
	}
	_ = cmd.Wait()
	os.Exit(cmd.ProcessState.ExitCode())
}

func mountFUSENode() error {
	dir, err := os.MkdirTemp("", "guard-test-fuse-")
	if err != nil {
		return err
	}
	defer os.Remove(dir)
	if err := unix.Mount("test", dir, "tmpfs", 0, ""); err != nil { // Other file systems may forbid devices.
		return err
	}
	node := filepath.Join(dir, "fuse")
	return errors.Join(
		unix.Mknod(node, unix.S_IFCHR, int(unix.Mkdev(10, 229))),
		os.Chmod(node, 0o666),
		unix.Mount(node, fuseDevice, "", unix.MS_BIND, ""),
		unix.Unmount(dir, unix.MNT_DETACH),
	)
}

// RemoveFUSE makes the FUSE device unusable, as in a container.
// Like [World.Disk], it holds only for the calling goroutine.
func (w *World) RemoveFUSE() {
	w.t.Helper()
	w.mount(fuseDevice, fuseDevice, "", unix.MS_BIND, "")
	w.check(unix.Mount("", fuseDevice, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_NODEV, ""))
}
