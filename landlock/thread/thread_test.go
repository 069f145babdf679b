//go:build linux

package thread

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/testenv"
)

func noNewPrivs() bool {
	set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
	return set == 1
}

func TestGoLeavesOtherThreadsAlone(t *testing.T) {
	testenv.Need(t, !noNewPrivs(), "a process without no_new_privs")
	for range 100 {
		err := <-Go(func() error {
			if unix.Gettid() == os.Getpid() || noNewPrivs() {
				t.Error("the job ran on the main thread, or on one that an earlier job had changed")
			}
			if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil || !noNewPrivs() {
				t.Errorf("the job could not change its thread: %v", err)
			}
			return unix.EDOM
		})
		if !errors.Is(err, unix.EDOM) || noNewPrivs() {
			t.Fatalf("the result is %v, and no_new_privs outside the job is %v", err, noNewPrivs())
		}
	}
}

func TestWithUmask(t *testing.T) {
	defer unix.Umask(unix.Umask(0o022))
	dir := t.TempDir()
	inside, after := filepath.Join(dir, "inside"), filepath.Join(dir, "after")
	err := WithUmask(0o077, func() error { return os.WriteFile(inside, nil, 0o666) })
	if err := errors.Join(err, os.WriteFile(after, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]os.FileMode{inside: 0o600, after: 0o644} {
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("%s does not have mode %v: %v, %v", path, want, info, err)
		}
	}
}

func TestDropCapabilities(t *testing.T) {
	unshare := func() error { return unix.Unshare(unix.CLONE_NEWNS) } // This takes CAP_SYS_ADMIN.
	testenv.Need(t, os.Geteuid() == 0 && <-Go(unshare) == nil, "root with CAP_SYS_ADMIN")
	for keep, want := range map[CapabilitySet]error{0: unix.EPERM, 1 << unix.CAP_SYS_ADMIN: nil} {
		got := <-Go(func() error {
			if err := DropCapabilities(keep); err != nil {
				t.Error(err)
			}
			return unshare()
		})
		if !errors.Is(got, want) {
			t.Errorf("keeping %#x, unshare gave %v, want %v", keep, got, want)
		}
	}
}
