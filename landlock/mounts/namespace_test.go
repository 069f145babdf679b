//go:build linux

package mounts

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/testenv"
	"guard/landlock/maskfs"
	"guard/landlock/plantest"
	"guard/landlock/thread"
)

// confined calls f on a thread whose mounts enforce plan.
func confined(t *testing.T, plan *sandbox.Plan, f func(*Namespace)) {
	t.Helper()
	mask, err := Prepare()
	if err != nil {
		t.Fatal(err)
	}
	err = <-thread.Go(func() error {
		namespace, err := Unshare(mask)
		if err != nil {
			return err
		}
		defer namespace.Close()
		if err := namespace.Apply(plan, nil); err != nil {
			return err
		}
		f(namespace)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestApply(t *testing.T) {
	if !testenv.InNamespace(t) {
		return
	}
	dir, plan := plantest.NewTree(t)
	plan.Files = append(plan.Files, dir+"/removed-since")
	confined(t, plan, func(*Namespace) {
		// The mask is root's, and write-only. Only root gets past its mode, to find the mount read-only.
		writeErr := unix.EACCES
		var mask unix.Stat_t
		if unix.Stat(dir+"/secret", &mask) == nil && mask.Uid == 0 {
			writeErr = unix.EROFS
		}
		plantest.CheckContent(t, dir+"/viewed", plantest.ViewContent)
		plantest.Check(t, dir, plantest.Errnos{
			plantest.ReadSecret:      unix.EACCES,
			plantest.ReadThroughLink: unix.EACCES,
			plantest.ReadInStore:     unix.EACCES,
			plantest.WriteSecret:     writeErr,
			plantest.TruncateSecret:  writeErr,
			plantest.LinkSecret:      unix.EXDEV,
			plantest.RemoveSecret:    unix.EBUSY,
			plantest.WriteView:       unix.EROFS,
			plantest.WriteFrozen:     unix.EROFS,
			plantest.CreateInFrozen:  unix.EROFS,
			plantest.MovePinned:      unix.EBUSY,
		})
		if err := plantest.Open(pinTree+dir+"/secret", unix.O_RDONLY); !errors.Is(err, unix.ENOENT) {
			t.Errorf("reading the secret through the second mount of the tree: %v", err)
		}
	})
	plantest.Check(t, dir, nil)
}

func TestRestrict(t *testing.T) {
	if !testenv.InNamespace(t) {
		return
	}
	dir, _ := plantest.NewTree(t)
	var plan sandbox.Plan
	plan.Show(dir+"/viewed", plantest.ViewContent, false)
	confined(t, &plan, func(n *Namespace) {
		plantest.CheckContent(t, dir+"/secret", plantest.RealContent)
		hidden := []string{dir + "/secret", dir + "/viewed", dir + "/home/store"}
		if err := n.Restrict(hidden, []string{dir + "/frozen"}); err != nil {
			t.Error(err)
		}
		plantest.CheckContent(t, dir+"/viewed", plantest.ViewContent)
		for name, want := range map[string]error{
			"/secret": unix.EACCES, "/home/store/key": unix.ENOENT, "/frozen/config": nil,
		} {
			if err := plantest.Open(dir+name, unix.O_RDONLY); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		}
		if err := plantest.Open(dir+"/frozen/config", unix.O_WRONLY); !errors.Is(err, unix.EROFS) {
			t.Errorf("writing in a read-only directory: %v", err)
		}
	})
	plantest.Check(t, dir, nil)
}

func TestGate(t *testing.T) {
	testenv.Need(t, maskfs.Available() == nil, "the FUSE device")
	if !testenv.InNamespace(t) {
		return
	}
	plantest.CheckGate(t, func(plan *sandbox.Plan, start func() error) (err error) {
		confined(t, plan, func(n *Namespace) { err = errors.Join(n.Blind(), start()) })
		return err
	})
}
