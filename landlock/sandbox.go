//go:build linux

package landlock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
	"guard/landlock/broker"
	"guard/landlock/mounts"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// A Sandbox is a confinement that commands are running in.
type Sandbox struct {
	// At most one of these is set. Under Landlock alone, neither is.
	namespace *mounts.Namespace
	broker    *broker.Broker
}

// Enter calls start on a new thread that plan confines, and returns when start has.
// Processes that start makes stay confined. If the plan cannot be enforced, start is not called.
func (b *Backend) Enter(plan *sandbox.Plan, start func() error) (*Sandbox, error) {
	t := b.threadFor(plan)
	s := new(Sandbox)
	if b.kind == kindBroker {
		s.broker = broker.New(plan)
		s.broker.Connect, s.broker.ReserveProcs = b.Connect, ReserveProcs
	}
	t.job <- func() error {
		s.namespace = t.namespace
		if err := errors.Join(b.enforce(plan, s, t), thread.DropCapabilities(0)); err != nil {
			return err
		}
		b.startObserving(plan)
		return start()
	}
	if err := <-t.done; err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Restrict makes files and directories unreadable, and others read-only, in a sandbox that is already running.
//
// Under Landlock alone it does nothing, because rules cannot be added to another process's domain.
// There, a file that replaces a protected one is denied already.
func (s *Sandbox) Restrict(files, readOnly []string) error {
	switch {
	case s.namespace != nil:
		return s.namespace.Restrict(files, readOnly)
	case s.broker != nil:
		s.broker.Restrict(files, readOnly)
	}
	return nil
}

// HideReplacement is like [Sandbox.Restrict] for one file, temp, which is about to be renamed to path.
// The plan's gate is asked about it by that path.
func (s *Sandbox) HideReplacement(path, temp string) error {
	switch {
	case s.namespace != nil:
		return s.namespace.HideReplacement(path, temp)
	case s.broker != nil:
		s.broker.HideReplacement(path, temp)
	}
	return nil
}

// Close releases what the supervisor holds of a sandbox. Its processes stay confined.
func (s *Sandbox) Close() {
	if s.namespace != nil {
		s.namespace.Close()
	}
}

// A sandboxThread is the thread that makes one sandbox. It first does the steps that need no plan,
// and then waits for the job that enforces the plan and starts the command.
type sandboxThread struct {
	prepared chan error // receives the outcome of the first steps
	job      chan func() error
	done     <-chan error // receives the error of the first steps, or else the job's result

	namespace *mounts.Namespace // for kindMounts
	listener  *seccomp.Listener // for kindBroker
	// hiddenPrograms are for kindBroker. The broker does not see execve open a file, so Landlock denies those.
	hiddenPrograms []string
}

// threadFor returns the thread that was started early, if it is still there and suits the plan, or else a new one.
func (b *Backend) threadFor(plan *sandbox.Plan) *sandboxThread {
	if b.kind == kindBroker && len(plan.Programs) > 0 {
		return b.startThread(plan.Programs...)
	}
	if t := b.firstThread.Swap(nil); t != nil {
		return t
	}
	return b.startThread()
}

func (b *Backend) startThread(hiddenPrograms ...string) *sandboxThread {
	t := &sandboxThread{hiddenPrograms: hiddenPrograms, prepared: make(chan error, 1), job: make(chan func() error, 1)}
	t.done = thread.Go(func() error {
		err := b.prepare(t)
		t.prepared <- err
		if err != nil {
			return err
		}
		job := <-t.job
		return job()
	})
	return t
}

// prepare does the steps of confining the calling thread that need no plan.
func (b *Backend) prepare(t *sandboxThread) error {
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err != nil {
		return os.NewSyscallError("prctl", err)
	}
	switch b.kind {
	case kindMounts:
		t.namespace, err = mounts.Unshare(b.mask)
	case kindBroker:
		// The domain comes first, because the broker's filter refuses Landlock's calls.
		if err := enterMinimalDomain(b.abi); err != nil {
			return err
		}
		if len(t.hiddenPrograms) > 0 {
			if err := enterPlanDomain(&sandbox.Plan{Files: t.hiddenPrograms}, b.abi); err != nil {
				return err
			}
		}
		t.listener, err = broker.Listen(b.features)
	}
	return err
}

// enforce makes plan hold for the calling thread, which has been through [Backend.prepare].
func (b *Backend) enforce(plan *sandbox.Plan, s *Sandbox, t *sandboxThread) error {
	switch b.kind {
	case kindMounts:
		err := t.namespace.Apply(plan, blockDevices())
		// Under ABI 1, any domain would keep files from moving between directories, so mounts go without one.
		if err != nil || b.abi < referABI {
			return err
		}
		return enterMinimalDomain(b.abi)
	case kindBroker:
		go s.broker.Serve(t.listener)
		return nil
	}
	return enterPlanDomain(plan, b.abi)
}

// blockDevices lists the disks, through which root could read any file. For other users it returns none.
func blockDevices() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	var paths []string
	entries, _ := fsys.List("/dev", -1)
	for _, entry := range entries {
		if entry.Type() == os.ModeDevice {
			paths = append(paths, "/dev/"+entry.Name())
		}
	}
	return paths
}
