//go:build linux

package broker

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/plantest"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// confined calls f on a thread that b serves, and returns once that thread and the broker have ended.
func confined(t *testing.T, b *Broker, features seccomp.Features, f func()) {
	t.Helper()
	served := make(chan struct{})
	err := <-thread.Go(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		listener, err := Listen(features)
		if err != nil {
			return err
		}
		go func() {
			defer close(served)
			b.Serve(listener)
		}()
		f()
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	<-served
}

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestPlan(t *testing.T) {
	for _, features := range []seccomp.Features{seccomp.AllFeatures, seccomp.Linux513} {
		dir, plan := plantest.NewTree(t)
		confined(t, New(plan), features, func() {
			plantest.CheckContent(t, dir+"/viewed", plantest.ViewContent)
			plantest.Check(t, dir, plantest.Errnos{
				plantest.ReadSecret:      unix.EACCES,
				plantest.ReadThroughLink: unix.EACCES,
				plantest.ReadInStore:     unix.EACCES,
				plantest.WriteSecret:     unix.EACCES,
				plantest.TruncateSecret:  unix.EACCES,
				plantest.LinkSecret:      unix.EACCES,
				plantest.RemoveSecret:    unix.EBUSY,
				plantest.WriteView:       unix.EROFS,
				plantest.WriteFrozen:     unix.EROFS,
				plantest.CreateInFrozen:  unix.EROFS,
				plantest.MovePinned:      unix.EBUSY,
			})
			expect(t, "mkdir of a read-only directory", unix.Mkdir(dir+"/frozen", 0o700), unix.EEXIST)
		})
		plantest.Check(t, dir, nil)
	}
}

func TestRestrict(t *testing.T) {
	dir, plan := plantest.NewTree(t)
	b := New(plan)
	confined(t, b, seccomp.AllFeatures, func() {
		expect(t, "before", plantest.Open(dir+"/work/file", unix.O_RDONLY), nil)
		b.Restrict([]string{dir + "/work/file", dir + "/viewed"}, []string{dir + "/work"})
		expect(t, "after", plantest.Open(dir+"/work/file", unix.O_RDONLY), unix.EACCES)
		expect(t, "mkdir", unix.Mkdir(dir+"/work/new", 0o700), unix.EROFS)
		plantest.CheckContent(t, dir+"/viewed", plantest.ViewContent)
	})
}

func TestRulesFollowARename(t *testing.T) {
	for _, tt := range []struct {
		name, from, to string
		flags          uint
		homeNow        string
	}{
		{name: "rename", from: "home", to: "moved", homeNow: "moved"},
		{name: "exchange", from: "home", to: "work", flags: unix.RENAME_EXCHANGE, homeNow: "work"},
		{name: "exchange the other way", from: "work", to: "home", flags: unix.RENAME_EXCHANGE, homeNow: "work"},
	} {
		dir, _ := plantest.NewTree(t)
		var plan sandbox.Plan
		plan.Hide(dir+"/home/store", false)
		key := dir + "/" + tt.homeNow + "/store/key"
		confined(t, New(&plan), seccomp.AllFeatures, func() {
			from, to := dir+"/"+tt.from, dir+"/"+tt.to
			expect(t, tt.name, unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, tt.flags), nil)
			expect(t, tt.name+", then read", plantest.Open(key, unix.O_RDONLY), unix.EACCES)
			expect(t, tt.name+", then reuse the old path", os.MkdirAll(dir+"/home/store/new", 0o700), nil)
		})
		plantest.CheckContent(t, key, plantest.RealContent)
	}
}

func TestCallsThatTheFilterRefuses(t *testing.T) {
	missing := t.TempDir() + "/missing"
	openat2 := func() error {
		_, err := unix.Openat2(unix.AT_FDCWD, missing, &unix.OpenHow{})
		return err
	}
	expect(t, "openat2 outside", openat2(), unix.ENOENT)
	expect(t, "chroot outside", unix.Chroot(missing), unix.ENOENT)
	if seccomp.ListenerRefused() {
		t.Error("a listener is refused outside")
	}
	confined(t, New(new(sandbox.Plan)), seccomp.AllFeatures, func() {
		expect(t, "openat2", openat2(), unix.ENOSYS)
		expect(t, "chroot", unix.Chroot(missing), unix.EPERM)
		if !seccomp.ListenerRefused() {
			t.Error("a listener is not refused")
		}
	})
}

// The test's own process stands for the supervisor, which is outside the sandbox.
func TestSupervisorsProcFiles(t *testing.T) {
	proc := fmt.Sprint("/proc/", os.Getpid())
	expect(t, "environ outside", plantest.Open(proc+"/environ", unix.O_RDONLY), nil)
	confined(t, New(new(sandbox.Plan)), seccomp.AllFeatures, func() {
		expect(t, "environ", plantest.Open(proc+"/environ", unix.O_RDONLY), unix.EACCES)
		expect(t, "status", plantest.Open(proc+"/status", unix.O_RDONLY), nil)
	})
}

func TestOpenOfFIFOWaitsForTheOtherEnd(t *testing.T) {
	fifo := t.TempDir() + "/fifo"
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	confined(t, New(new(sandbox.Plan)), seccomp.AllFeatures, func() {
		expect(t, "no reader", plantest.Open(fifo, unix.O_WRONLY|unix.O_NONBLOCK), unix.ENXIO)
		written := make(chan error)
		go func() { written <- os.WriteFile(fifo, []byte("hello"), 0) }()
		plantest.CheckContent(t, fifo, "hello")
		expect(t, "the writer", <-written, nil)
	})
}
