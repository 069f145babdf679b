//go:build linux

package broker

import (
	"errors"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
)

// An answer is the outcome of a call: a descriptor to give to the caller, an error, or else a value.
type answer struct {
	fd    int // the broker's descriptor, or -1
	flags int // the flags that fd was asked for with
	err   error
	value int // 0, or the caller's number for a descriptor that it has been given already

	// mayCloseLate is true if it does no harm that the broker still holds fd for a moment after the caller has gone on.
	mayCloseLate bool
}

// result returns the answer for a call that yields no descriptor. err may be nil.
func result(err error) answer { return answer{fd: -1, err: err} }

var (
	errAnsweredLater = errors.New("another goroutine answers the call")
	errContinue      = errors.New("the kernel is to do the call")
)

// close closes the broker's copy of the answer's descriptor.
func (a *answer) close() {
	if a.fd >= 0 {
		unix.Close(a.fd)
	}
}

// deliver answers the call id, and reports whether its caller was still waiting.
// If it has to close the descriptor first, it changes a to hold the caller's number for it instead.
func (a *answer) deliver(listener *seccomp.Listener, id uint64) bool {
	if a.fd < 0 {
		return listener.Return(id, a.value, errnoOf(a.err)) == nil
	}
	closeFirst := a.mustCloseFirst(listener)
	if !closeFirst {
		err := listener.ReturnFD(id, a.fd, a.flags)
		if !errors.Is(err, unix.EINVAL) { // EINVAL means that this kernel needs the two steps below.
			return err == nil || listener.Return(id, 0, errnoOf(err)) == nil
		}
	}
	number, err := listener.AddFD(id, a.fd, a.flags)
	if err == nil && closeFirst {
		a.close()
		*a = answer{fd: -1, value: number}
	}
	return listener.Return(id, number, errnoOf(err)) == nil
}

// mustCloseFirst reports whether the broker has to close its descriptor before the caller goes on. While the broker
// holds it, a file that is open for writing cannot be executed (ETXTBSY), a FIFO seems to have another reader
// or writer, and NFS keeps a deleted file in its directory.
func (a *answer) mustCloseFirst(listener *seccomp.Listener) bool {
	if listener.Killable() {
		return !a.mayCloseLate
	}
	// Here a signal between AddFD and Return can leave the caller a stray descriptor.
	// Only a program that is being written is worth that risk.
	if a.flags&unix.O_ACCMODE == unix.O_RDONLY {
		return false
	}
	var st unix.Stat_t
	return unix.Fstat(a.fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG && st.Mode&0o111 != 0
}

// errnoOf returns the errno in err: 0 for nil, and EIO if it holds none.
func errnoOf(err error) unix.Errno {
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		return unix.EIO
	}
	return errno
}

// A request is a call, with the paths that its arguments pointed to.
type request struct {
	op                    seccomp.Op
	args                  [6]uint64
	firstPath, secondPath string
}

// An undeliveredAnswer belongs to a call that a signal interrupted after the broker had done it, as can happen before
// Linux 5.19. The task then makes the call again, and it must not be done twice: a second mkdir would fail.
// See "Interaction with SA_RESTART signal handlers" in seccomp_unotify(2).
type undeliveredAnswer struct {
	request request
	answer  answer
}

// takeUndelivered returns the answer that the task missed, if its present request is the same. Otherwise it drops it.
func (w *worker) takeUndelivered() (answer, bool) {
	missed, ok := w.undelivered[w.task.TID]
	if !ok {
		return answer{}, false
	}
	delete(w.undelivered, w.task.TID)
	if missed.request != w.request {
		missed.answer.close()
		return answer{}, false
	}
	return missed.answer, true
}
