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
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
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
	if os.Geteuid() != 0 && RestrictedByAppArmor() { // Finding that out by trying takes two milliseconds.
		return []syscall.SysProcAttr{{}}
	} else if os.Geteuid() != 0 {
		return []syscall.SysProcAttr{user, {}}
	}
	// Root in a container may lack the right to mount, and still has to own other users' files.
	user.UidMappings, user.GidMappings = identity("/proc/self/uid_map"), identity("/proc/self/gid_map")
	user.GidMappingsEnableSetgroups, user.AmbientCaps = true, nil
	return []syscall.SysProcAttr{{Cloneflags: unix.CLONE_NEWNS}, user, {}}
}

// RestrictedByAppArmor reports whether this program lacks the profile that Ubuntu demands for a user namespace.
func RestrictedByAppArmor() bool {
	if on, _ := fsys.Read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); on != "1\n" {
		return false
	}
	label, _ := fsys.Read("/proc/self/attr/current")
	return label == "unconfined\n"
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

// A kind is one of the back ends, best first.
type kind string

const (
	mounts   kind = "mounts"
	brokers  kind = "broker"
	landlock kind = "landlock"
)

// A Backend makes sandboxes.
type Backend struct {
	// Connect returns a new connection to the supervisor, for a command that opens [SupervisorPath].
	Connect func() (fd int, err error)

	kind  kind
	why   error  // why not the broker
	mask  string // the file that masks are made of
	abi   int    // Landlock's version; 0 without it
	old   bool   // as for a broker
	first atomic.Pointer[stage]
}

// Open readies the supervisor to make sandboxes. namespaced says that it was started in a mount namespace of its own.
func Open(namespaced bool) (*Backend, error) {
	b := &Backend{kind: brokers}
	var err error
	b.abi, err = abiVersion()
	if namespaced {
		b.kind = mounts
		b.mask, err = prepareMounts()
	}
	if err != nil {
		return nil, err
	}
	first := b.newStage()
	if b.kind == brokers {
		if b.why = cmp.Or(mayReadChildren(), <-first.ready); b.why != nil {
			b.kind = landlock
			first = b.newStage()
		}
	}
	b.first.Store(first)
	// The supervisor's memory holds secrets, and its threads share it with those that start commands.
	return b, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// mayReadChildren checks that the broker could read the paths in a command's memory.
func mayReadChildren() error {
	if scope, _ := fsys.Read("/proc/sys/kernel/yama/ptrace_scope"); scope >= "2" {
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	b := make([]byte, 1)
	_, err := unix.ProcessVMReadv(os.Getpid(), []unix.Iovec{{Base: &b[0], Len: 1}}, []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(&b[0])), Len: 1}}, 0)
	return os.NewSyscallError("process_vm_readv", err)
}

// Name is "mounts", "broker" or "landlock".
func (b *Backend) Name() string { return string(b.kind) }

// Detail says how the back end works here.
func (b *Backend) Detail() string {
	switch {
	case b.kind == landlock:
		return fmt.Sprintf("Landlock ABI %d alone, with no seccomp listener (%v)", b.abi, b.why)
	case b.kind == brokers:
		return fmt.Sprintf("a seccomp listener opens files for the command, behind Landlock ABI %d", b.abi)
	case b.abi < referABI:
		return "masks in a mount namespace, without Landlock"
	}
	return fmt.Sprintf("masks in a mount namespace, locked by Landlock ABI %d", b.abi)
}

// Capabilities says what the back end can do.
func (b *Backend) Capabilities() sandbox.Capabilities {
	switch b.kind {
	case mounts:
		return sandbox.Capabilities{Views: true, UnmapsRoot: os.Geteuid() != 0}
	case brokers:
		return sandbox.Capabilities{Views: true, ReadsProcessMemory: true, ConnectsByOpen: true, Fallback: true}
	}
	return sandbox.Capabilities{DeniesNewSiblings: true, Fallback: true}
}

// Views reports whether the back end can show a file with other content.
func (b *Backend) Views() bool { return b.Capabilities().Views }

// A Sandbox is a confinement that commands are running in.
type Sandbox struct {
	mask      string
	namespace int // -1 without mounts
	broker    *broker
}

// A stage is a thread that has done what every sandbox needs, and waits for its plan.
// The first is made while the supervisor is still looking for secrets.
type stage struct {
	site     *site // for mounts
	listener int   // for the broker
	killable bool
	ready    chan error
	work     chan func() error
	done     chan error
}

func (b *Backend) newStage() *stage {
	st := &stage{ready: make(chan error, 1), work: make(chan func() error, 1), done: make(chan error, 1)}
	kind := b.kind
	go onSpareThread(st.done, func() error {
		err := os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		if err == nil && kind == mounts {
			st.site, err = newSite(b.mask)
		} else if err == nil && kind == brokers {
			// From here on, this thread's own opens wait for the broker.
			if err = lockDown(b.abi); err == nil {
				st.listener, st.killable, err = listen(!b.old)
			}
		}
		if st.ready <- err; err != nil {
			return err
		}
		return (<-st.work)()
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
	if b.kind == brokers {
		s.broker = &broker{rules: newRulebook(plan), old: b.old, connect: b.Connect}
	}
	st.work <- func() (err error) {
		switch b.kind {
		case mounts:
			if s.namespace, err = st.site.namespace, st.site.apply(plan); err == nil && b.abi >= referABI {
				err = lockDown(b.abi)
			}
		case brokers:
			s.broker.listener, s.broker.killable = st.listener, st.killable
			go s.broker.serve()
		case landlock:
			err = denyByRules(plan, b.abi)
		}
		if err = errors.Join(err, dropCapabilities(0)); err != nil {
			return err
		}
		return start()
	}
	if err := <-st.done; err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// WithUmask calls f, which may start a process, under a umask.
func WithUmask(mask int, f func() error) error {
	umask.Lock()
	defer umask.Unlock()
	defer unix.Umask(unix.Umask(mask))
	return f()
}

// Restrict makes files and directories unreadable, and others read-only, in a sandbox that is already running.
// Under Landlock alone there is nothing to do: a file that replaces a protected one is denied too.
func (s *Sandbox) Restrict(files, readOnly []string) error {
	if s.broker != nil {
		s.broker.mu.Lock()
		defer s.broker.mu.Unlock()
		s.broker.rules.restrict(files, readOnly)
	}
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
				errs = errors.Join(errs, hide(s.mask, file))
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
