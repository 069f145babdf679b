//go:build linux

// Package broker enforces a sandbox's plan where no mount namespace can be had.
//
// A seccomp filter intercepts every call that opens, makes, moves or removes a file, and the broker does the call
// in the caller's place. It resolves the path to a descriptor, checks that file against the plan, and then uses
// that descriptor. It does not let the kernel continue such a call, because the path could have changed since
// it was read (NOTES in seccomp_unotify(2)). The exceptions are bind, which can make a socket but reach no file's
// content, and locks and ftruncate, which name no path. If the broker ends, the kernel fails all intercepted calls.
//
// Call [Listen] on the thread that will start the command, and [Broker.Serve] on another.
//
// Not enforced here: mounting, and tracing other processes. The caller has to add a Landlock domain for those.
package broker

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// A Broker serves one sandbox. Its exported fields are optional, and must be set before [Broker.Serve].
type Broker struct {
	// Connect returns a new connection to the supervisor, for a command that opens [SupervisorPath].
	Connect func() (fd int, err error)
	// ReserveProcs is passed on as [seccomp.Server.ReserveProcs].
	ReserveProcs func(n int)

	listener *seccomp.Listener
	rules    *rulebook
	observer sandbox.Observer // may be nil
	gate     sandbox.Gate
	order    ordering
	callers  callerLog
	blocked  blockedOpens

	// identityChanged is set once any process in the sandbox has changed its user or groups.
	identityChanged atomic.Bool
	// undelivered is by thread ID. It is written only if the listener is not killable, and then there is one worker.
	undelivered map[uint32]undeliveredAnswer
}

// New returns a broker that enforces plan.
func New(plan *sandbox.Plan) *Broker {
	return &Broker{
		rules:       newRulebook(plan),
		observer:    plan.Observer,
		gate:        plan.Gate,
		order:       ordering{changes: map[uint64]chan struct{}{}},
		callers:     callerLog{seenAt: map[uint32]uint64{}},
		blocked:     blockedOpens{byThread: map[uint32]blockedOpen{}},
		undelivered: map[uint32]undeliveredAnswer{},
	}
}

// Serve answers the calls that arrive at a listener from [Listen], until the sandbox's last process has ended.
// It then closes the listener.
func (b *Broker) Serve(listener *seccomp.Listener) {
	defer b.rules.close()
	b.listener = listener
	server := seccomp.Server{
		Listener:     listener,
		NewHandler:   b.newHandler,
		MayInspect:   b.inSameSandbox,
		ReserveProcs: b.ReserveProcs,
	}
	server.Serve()
}

// Restrict hides more files and directories, and makes others read-only, while the sandbox runs.
// A file that has a view keeps it.
func (b *Broker) Restrict(hidden, readOnly []string) { b.rules.restrict(hidden, readOnly) }

// HideReplacement hides the file temp, which is about to be renamed to path.
func (b *Broker) HideReplacement(path, temp string) { b.rules.hideReplacement(path, temp) }

// A worker does calls on one of the broker's threads, one at a time.
type worker struct {
	*Broker
	task    *seccomp.Task // the task whose call is being done
	request request       // that call, once its paths have been read
	lastTID uint32        // the thread that made the previous call
}

func (b *Broker) newHandler() (seccomp.Handler, error) {
	w := &worker{Broker: b}
	// What a command may not do as root, the broker must not do for it. But it has to read the command's memory.
	return w.handle, thread.DropCapabilities(1 << unix.CAP_SYS_PTRACE)
}

// handle does one intercepted call, and answers it.
func (w *worker) handle(task *seccomp.Task) {
	w.task, w.request = task, request{}
	if task.Number == unix.SYS_FTRUNCATE {
		w.reportFtruncate()
		_ = w.listener.Continue(task.ID)
		return
	}
	call := seccomp.Lookup(task.Number)
	if call == nil { // The only other calls that the filter sends here are the identityCalls.
		w.identityChanged.Store(true)
		_ = w.listener.Continue(task.ID)
		return
	}
	w.blocked.cancelFor(task.TID)
	if task.TID != w.lastTID {
		w.lastTID = task.TID
		w.callers.record(task.TID)
	}

	var a answer
	switch {
	case call.Op == seccomp.OpLock:
		w.order.awaitCloses()
		a = result(errContinue)
	case call.Op == seccomp.OpOpen && onlyReads(call.FlagsOf(&task.Notification)):
		a = w.do(call)
		if a.mayCloseLate {
			w.order.lateCloses.RLock()
			defer w.order.lateCloses.RUnlock()
		}
	default:
		a = w.doInOrder(call)
	}
	w.reply(a)
}

// onlyReads reports whether an open with these flags changes nothing.
func onlyReads(flags int) bool {
	return flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY
}

// do does the task's call, if the plan allows it.
func (w *worker) do(call *seccomp.Call) answer {
	task := w.task
	first, second, err := task.Operands(call)
	if err != nil {
		return result(err)
	}
	defer first.Close()
	defer second.Close()

	w.request = request{op: call.Op, args: task.Args, firstPath: first.Path, secondPath: second.Path}
	earlier, repeated := w.takeUndelivered()
	if repeated {
		return earlier
	}
	if w.identityChanged.Load() {
		defer resumeRootIdentity()
		if err := assumeIdentity(task.Status()); err != nil {
			return result(err)
		}
	}

	flags, mode := call.FlagsOf(&task.Notification), uint32(task.Arg(call.Mode))
	switch call.Op {
	case seccomp.OpOpen:
		return w.open(first, flags, mode)
	case seccomp.OpUnlink:
		err = w.unlink(first, flags)
	case seccomp.OpRename:
		err = w.rename(first, second, flags)
	case seccomp.OpLink:
		err = w.link(first, second, flags)
	case seccomp.OpSymlink:
		err = w.symlink(first, second.Path)
	case seccomp.OpMkdir:
		err = w.mkdir(first, mode)
	case seccomp.OpMknod:
		err = w.mknod(first, mode, task.IntArg(call.Device))
	case seccomp.OpTruncate:
		err = w.truncate(first, int64(task.Arg(call.Length)))
	case seccomp.OpSetXattr, seccomp.OpRemoveXattr:
		err = w.changeXattr(call.Op, first, flags)
	case seccomp.OpBind:
		err = w.bind(first)
	default:
		err = unix.ENOSYS
	}
	return result(err)
}

// reply sends an answer to the task, and closes the broker's copy of its descriptor.
func (w *worker) reply(a answer) {
	switch {
	case errors.Is(a.err, errAnsweredLater):
		return
	case errors.Is(a.err, errContinue):
		_ = w.listener.Continue(w.task.ID)
		return
	}
	delivered := a.deliver(w.listener, w.task.ID)
	mayComeAgain := !delivered && !w.listener.Killable()
	if mayComeAgain && a.err == nil {
		w.undelivered[w.task.TID] = undeliveredAnswer{request: w.request, answer: a}
		return
	}
	a.close()
}
