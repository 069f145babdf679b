//go:build linux

package landlock

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The broker confines where no mount namespace can be had. A seccomp filter stops every call
// that opens, makes, moves or removes a file, and the broker does it in the caller's place.
//
// It never lets such a call go on: the path could have changed since it was read.
// It resolves the path to a descriptor, judges the file that this is, and uses that descriptor.
// The exceptions are bind, which can make a socket but reach no file's content, and locks, which name no path.
// If the broker ends, the kernel fails all of those calls.

// A broker serves one sandbox.
type broker struct {
	listener int
	calls    []call
	ownFiles int  // /proc/self/fd
	old      bool // do without what kernels after 5.13 have added; for tests
	killable bool // only a fatal signal interrupts a call that the broker has begun
	handOver bool // the kernel can wake the broker on the caller's processor
	connect  func() (fd int, err error)

	order

	mixed  atomic.Bool            // some process has changed its user or groups
	missed map[uint32]undelivered // only if not killable, and then there is one worker

	mu     sync.Mutex
	rules  *rulebook
	kinds  map[uint64]int64  // the file system of each device
	called map[uint32]uint64 // when each task was seen to make a call, in [ticks]

	waitersMu sync.Mutex
	waiters   map[uint32]waiter
}

// A notification is struct seccomp_notif.
type notification struct {
	id         uint64
	tid, flags uint32
	number     uint32
	arch       uint32
	pc         uint64
	args       [6]uint64
}

// An answer is a new descriptor for the caller, or else an error or success.
type answer struct {
	fd      int // -1 for none
	flags   int // O_CLOEXEC counts
	err     error
	lingers bool // the broker may close its own descriptor after the caller has gone on
	added   int  // the caller's number for a descriptor that it has already
}

func failure(err error) answer { return answer{fd: -1, err: err} }

// errLater says that another goroutine will answer.
var errLater = errors.New("answered later")

// errProceed says that the kernel is to do the call.
var errProceed = errors.New("left to the kernel")

// An undelivered answer is for a call that a signal interrupted after the broker had done it.
// The call comes again, and must not be done twice.
type undelivered struct {
	asked  question
	answer answer
}

// A question is a call, with the paths that its arguments pointed to.
type question struct {
	op           op
	args         [6]uint64
	path, second string
}

func (b *broker) ioctl(request uintptr, arg unsafe.Pointer) (int, error) {
	for {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), request, uintptr(arg))
		if errno == 0 {
			return int(n), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func (w *worker) handle(n *notification) {
	i := slices.IndexFunc(w.calls, func(c call) bool { return c.number == n.number })
	if i < 0 {
		w.mixed.Store(true)
		_ = w.respond(n.id, 0, 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE)
		return
	}
	w.dropWaiter(n.tid)
	if n.tid != w.last {
		w.mu.Lock()
		w.last, w.called[n.tid] = n.tid, ticks()
		w.mu.Unlock()
	}
	t, c := task{worker: w, tid: n.tid, id: n.id}, &w.calls[i]
	var a answer
	switch {
	case c.op == opLock:
		w.awaitCloses()
		a = failure(errProceed)
	case c.onlyReads(&n.args):
		if a = t.do(c, &n.args); a.lingers {
			w.holding.RLock()
			defer w.holding.RUnlock()
		}
	default:
		a = t.doInOrder(c, &n.args)
	}
	switch {
	case errors.Is(a.err, errLater):
	case errors.Is(a.err, errProceed):
		_ = w.respond(n.id, 0, 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE)
	case !w.deliver(n.id, &a) && a.err == nil && !w.killable:
		w.missed[n.tid] = undelivered{t.asked, a}
	default:
		a.discard()
	}
}

// repeat returns the answer that the task missed, if it asks the same again.
func (t *task) repeat() (answer, bool) {
	earlier, ok := t.missed[t.tid]
	if !ok {
		return answer{}, false
	}
	delete(t.missed, t.tid)
	if earlier.asked != t.asked {
		earlier.answer.discard()
	}
	return earlier.answer, earlier.asked == t.asked
}

func (a answer) discard() {
	if a.fd >= 0 {
		unix.Close(a.fd)
	}
}

// deliver reports whether the caller was still waiting. It may close the answer's descriptor, and then takes it out.
func (b *broker) deliver(id uint64, a *answer) bool {
	value, err := 0, a.err
	if a.fd >= 0 {
		request := struct {
			id                     uint64
			flags, from, to, toSet uint32
		}{id: id, from: uint32(a.fd), toSet: uint32(a.flags & unix.O_CLOEXEC)}
		closeFirst := b.mustCloseFirst(a)
		if err = unix.EINVAL; !b.old && !closeFirst { // Linux 5.14 adds the descriptor and answers in one step.
			request.flags = unix.SECCOMP_ADDFD_FLAG_SEND
			if _, err = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request)); err == nil {
				return true
			}
		}
		if errors.Is(err, unix.EINVAL) {
			request.flags = 0
			value, err = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
		}
		if err == nil && closeFirst {
			a.discard()
			*a = answer{fd: -1, added: value}
		}
	} else if err == nil {
		value = a.added
	}
	errno, ok := errors.AsType[unix.Errno](err)
	if err != nil && !ok {
		errno = unix.EIO
	}
	return b.respond(id, value, errno, 0) == nil
}

// mustCloseFirst reports whether the caller has to wait until the broker has closed its own descriptor:
// a file cannot be run while anyone has it open for writing, a FIFO would seem to have a reader, and NFS keeps a deleted file.
// Where a signal can come between the two steps and leave the caller a stray descriptor, only programs are worth that.
func (b *broker) mustCloseFirst(a *answer) bool {
	if b.killable {
		return !a.lingers
	}
	var st unix.Stat_t
	return a.flags&unix.O_ACCMODE != unix.O_RDONLY && unix.Fstat(a.fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG && st.Mode&0o111 != 0
}

func (b *broker) respond(id uint64, value int, errno unix.Errno, flags uint32) error {
	response := struct {
		id    uint64
		value int64
		err   int32
		flags uint32
	}{id, int64(value), -int32(errno), flags}
	// Handing over on the way back too would gather the processes of a parallel build on one processor.
	if b.handOver {
		b.setWakeUp(0)
		defer b.setWakeUp(unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	}
	_, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
	return err
}

// setWakeUp reports whether the kernel knows the flags, as it does from Linux 6.6.
func (b *broker) setWakeUp(flags uintptr) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(b.listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags)
	return errno == 0
}

// waiting reports whether a call still waits for its answer.
func (b *broker) waiting(id uint64) bool {
	_, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id))
	return err == nil
}

// pathOf returns where an open file is now.
func (w *worker) pathOf(fd int) (string, error) {
	n, err := unix.Readlinkat(w.ownFiles, strconv.Itoa(fd), w.memory[:])
	if err != nil {
		return "", err
	}
	return string(w.memory[:n]), nil
}

// reopen opens the very file that a descriptor refers to.
func (b *broker) reopen(fd, flags int) (int, error) {
	return unix.Openat(b.ownFiles, strconv.Itoa(fd), flags&^(unix.O_NOFOLLOW|unix.O_CREAT)|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
}
