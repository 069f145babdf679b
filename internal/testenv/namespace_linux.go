package testenv

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// InNamespace reports whether the test is running as root of a user and a mount namespace of its own.
// If it is not, InNamespace runs the test again in such namespaces, and the caller has only to return.
func InNamespace(t *testing.T) bool {
	const marker = "GUARD_TEST_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		return true
	}
	command := func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Env = []string{marker + "=1", "PATH=" + Path, "TMPDIR=" + t.TempDir()}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		return cmd
	}
	Need(t, command("mount", "--make-rslave", "/").Run() == nil, "a user namespace that allows mounting")
	if out, err := command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return false
}
