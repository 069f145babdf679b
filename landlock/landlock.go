//go:build linux

// Package landlock confines commands on Linux.
//
// The supervisor is started with each of [Ways] in turn, until [Open] succeeds in it.
// It then makes each sandbox on a thread of its own, which starts the command and ends.
// Mount namespaces, capabilities and Landlock domains all belong to a thread,
// so the supervisor itself stays outside and no further program has to start.
//
// Not enforced: the network, signals, and daemons that a command can talk to.
package landlock

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// Ways returns the attributes to start the supervisor with, best first. The last asks for no namespace.
func Ways() []syscall.SysProcAttr {
	user := syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// They reach no further than the user's own files and the new namespace.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE},
	}
	if os.Geteuid() != 0 {
		return []syscall.SysProcAttr{user, {}}
	}
	// Root in a container may lack the right to mount, and still has to own other users' files.
	user.UidMappings, user.GidMappings = identity("/proc/self/uid_map"), identity("/proc/self/gid_map")
	user.GidMappingsEnableSetgroups, user.AmbientCaps = true, nil
	return []syscall.SysProcAttr{{Cloneflags: unix.CLONE_NEWNS}, user, {}}
}

// identity maps each id of the current user namespace to itself.
func identity(mapFile string) (ids []syscall.SysProcIDMap) {
	data, _ := os.ReadFile(mapFile)
	for line := range strings.Lines(string(data)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// A Backend makes sandboxes.
type Backend struct {
	mask  string // the file that masks are made of; "" without mounts
	abi   int    // Landlock's version; 0 without it
	first atomic.Pointer[stage]
}

// Open readies the supervisor to make sandboxes. namespaced says that it was started in a mount namespace of its own.
func Open(namespaced bool) (*Backend, error) {
	b := new(Backend)
	var err error
	b.abi, err = abiVersion()
	if namespaced {
		b.mask, err = prepareMounts()
	}
	if err != nil {
		return nil, err
	}
	b.first.Store(b.newStage())
	// The supervisor's memory holds secrets, and its threads share it with those that start commands.
	return b, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// Name is "mounts" or "landlock".
func (b *Backend) Name() string {
	if b.mask == "" {
		return "landlock"
	}
	return "mounts"
}

// Detail says what part Landlock plays.
func (b *Backend) Detail() string {
	switch {
	case b.mask == "":
		return fmt.Sprintf("Landlock ABI %d alone", b.abi)
	case b.abi < referABI:
		return "masks in a mount namespace, without Landlock"
	}
	return fmt.Sprintf("masks in a mount namespace, locked by Landlock ABI %d", b.abi)
}

// Exact reports whether the back end restricts nothing but the plan, and can show views.
// Landlock alone also denies what is new in the directories around a protected path.
func (b *Backend) Exact() bool { return b.mask != "" }

// A Sandbox is a confinement that commands are running in.
type Sandbox struct {
	mask      string
	namespace int // -1 without mounts
}

// A stage is a thread that has done what every sandbox needs, and waits for its plan.
// The first is made while the supervisor is still looking for secrets.
type stage struct {
	work chan func(*site) error
	done chan error
}

func (b *Backend) newStage() *stage {
	st := &stage{make(chan func(*site) error, 1), make(chan error, 1)}
	go onSpareThread(st.done, func() (err error) {
		var s *site
		if b.mask != "" {
			if s, err = newSite(b.mask); err != nil {
				return err
			}
		}
		return (<-st.work)(s)
	})
	return st
}

// Enter calls start on a thread that plan confines. Processes that start makes stay confined.
func (b *Backend) Enter(plan *sandbox.Plan, start func() error) (*Sandbox, error) {
	st := b.first.Swap(nil)
	if st == nil {
		st = b.newStage()
	}
	s := &Sandbox{mask: b.mask, namespace: -1}
	st.work <- func(site *site) (err error) {
		if site != nil {
			s.namespace, err = site.namespace, site.apply(plan)
		}
		if err == nil {
			err = b.lock(plan)
		}
		if err == nil {
			err = start()
		}
		return err
	}
	if err := <-st.done; err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// lock leaves this thread no way to undo its mounts, and does without them if it has to.
func (b *Backend) lock(plan *sandbox.Plan) error {
	err := os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if b.mask == "" {
		err = errors.Join(err, denyByRules(plan, b.abi))
	} else if b.abi >= referABI {
		err = errors.Join(err, lockMounts())
	}
	return errors.Join(err, dropCapabilities())
}

// Restrict makes files unreadable, and others read-only, in a sandbox that is already running.
// Under Landlock alone there is nothing to do: a file that replaces a protected one is denied too.
func (s *Sandbox) Restrict(files, readOnly []string) error {
	if s.namespace < 0 || len(files)+len(readOnly) == 0 {
		return nil
	}
	done := make(chan error, 1)
	go onSpareThread(done, func() error {
		if err := unix.Setns(s.namespace, unix.CLONE_NEWNS); err != nil {
			return os.NewSyscallError("setns", err)
		}
		var errs error
		for _, file := range files {
			if !covered(file) {
				errs = errors.Join(errs, bind(s.mask, file))
			}
		}
		for _, path := range readOnly {
			errs = errors.Join(errs, freeze(path))
		}
		return errs
	})
	return <-done
}

// Close lets go of a sandbox. Its processes stay confined.
func (s *Sandbox) Close() {
	if s.namespace >= 0 {
		unix.Close(s.namespace)
	}
}

// onSpareThread, started as a goroutine, runs f on a thread that has its own working directory
// and umask, and ends with it. done must have room for the result.
func onSpareThread(done chan<- error, f func() error) {
	runtime.LockOSThread()
	if unix.Gettid() == os.Getpid() {
		// The first thread stands for the process and cannot end. Holding it makes Go use another.
		locked := make(chan struct{})
		go onSpareThread(done, func() error { close(locked); return f() })
		<-locked
		runtime.UnlockOSThread()
		return
	}
	// Docker refuses this. Without mounts, sharing them is harmless.
	_ = unix.Unshare(unix.CLONE_FS)
	done <- f()
}
