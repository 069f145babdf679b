package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// stageVariable tells the test program how far it has got in leaving the network.
const stageVariable = "GUARD_E2E_STAGE"

// LeaveNetwork runs the tests again in a network namespace that has loopback alone, so that the client can reach
// nothing but the mock. It returns only in that namespace.
func LeaveNetwork() {
	var err error
	if !strings.HasSuffix(os.Args[0], ".test") {
		return // The program is one of testenv's helpers.
	}
	switch os.Getenv(stageVariable) {
	case "":
		err = runInNamespace()
	case "entered":
		err = raiseLoopback()
	default:
		return
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "these tests need a network namespace:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runInNamespace() error {
	cmd := exec.Command("/proc/self/exe")
	cmd.Args, cmd.Env = os.Args, append(os.Environ(), stageVariable+"=entered")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWNET | unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
		}
	}
	return cmd.Run()
}

// raiseLoopback brings the interface up, and then becomes the test program without the capability that this took.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request); err != nil {
		return err
	}
	runtime.LockOSThread() // Capabilities belong to a thread.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	os.Setenv(stageVariable, "ready")
	return syscall.Exec("/proc/self/exe", os.Args, os.Environ())
}
