//go:build linux

package landlock

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The broker confines where no mount namespace can be had. A seccomp filter stops every call
// that opens, makes, moves or removes a file, and the broker does it in the caller's place.
//
// It never lets such a call go on: the path could have changed since it was read.
// It resolves the path to a descriptor, judges the file that this is, and uses that descriptor.
// The exception is bind, which can make a socket but reach no file's content.
// If the broker ends, the kernel fails all of those calls.

// A broker serves one sandbox, on one thread.
type broker struct {
	listener int
	calls    []call
	ownFiles int  // /proc/self/fd
	old      bool // do without what kernels after 5.13 have added; for tests
	killable bool // only a fatal signal interrupts a call that the broker has begun
	connect  func() (fd int, err error)

	mu    sync.Mutex
	rules *rulebook

	mixed   bool            // some process has changed its user or groups
	procfs  map[uint64]bool // whether a device is a procfs
	missed  map[uint32]undelivered
	called  map[uint32]uint64 // when each task last made a call, in [ticks]
	waiters map[uint32]waiter
	memory  [unix.PathMax]byte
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
	fd    int // -1 for none
	flags int // O_CLOEXEC counts
	err   error
	added int // the caller's number for a descriptor that it has already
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

// serve answers calls until the sandbox's last process has ended. It runs on a spare thread.
func (b *broker) serve() (err error) {
	defer unix.Close(b.listener)
	defer b.release()
	// What the command may not do as root, the broker must not do for it. It does have to read its memory.
	if err := dropCapabilities(1 << unix.CAP_SYS_PTRACE); err != nil {
		return err
	}
	if b.ownFiles, err = unix.Open("/proc/self/fd", unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	defer unix.Close(b.ownFiles)
	if !b.old { // Linux 6.6 can hand the processor straight over.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	}
	b.calls, b.procfs, b.missed = brokered(), map[uint64]bool{}, map[uint32]undelivered{}
	b.waiters, b.called = map[uint32]waiter{}, map[uint32]uint64{}
	for wait := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}; ; {
		if _, err := unix.Poll(wait, -1); errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || wait[0].Revents&unix.POLLIN == 0 {
			return err
		}
		var n notification
		if _, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); err == nil { // or else the caller has gone
			b.handle(&n)
		}
	}
}

func (b *broker) handle(n *notification) {
	i := slices.IndexFunc(b.calls, func(c call) bool { return c.number == n.number })
	if i < 0 {
		b.mixed = true
		_ = b.respond(n.id, 0, 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE)
		return
	}
	if w, ok := b.waiters[n.tid]; ok { // It has stopped waiting.
		w.giveUp()
		delete(b.waiters, n.tid)
	}
	b.called[n.tid] = ticks()
	t := task{broker: b, tid: n.tid, id: n.id}
	a := t.do(&b.calls[i], &n.args)
	switch {
	case errors.Is(a.err, errLater):
	case errors.Is(a.err, errProceed):
		_ = b.respond(n.id, 0, 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE)
	case !b.deliver(n.id, &a) && a.err == nil:
		b.missed[n.tid] = undelivered{t.asked, a}
	default:
		a.discard()
	}
}

// repeat returns the answer that the task missed, if it asks the same again.
func (t *task) repeat() (answer, bool) {
	earlier, ok := t.missed[t.tid]
	delete(t.missed, t.tid)
	if ok && earlier.asked != t.asked {
		earlier.answer.discard()
	}
	return earlier.answer, ok && earlier.asked == t.asked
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
// a file cannot be run while anyone has it open for writing.
// Where a signal can come between the two steps and leave the caller a stray descriptor, only programs are worth that.
func (b *broker) mustCloseFirst(a *answer) bool {
	var st unix.Stat_t
	return a.flags&unix.O_ACCMODE != unix.O_RDONLY && unix.Fstat(a.fd, &st) == nil &&
		st.Mode&unix.S_IFMT == unix.S_IFREG && (b.killable || st.Mode&0o111 != 0)
}

func (b *broker) respond(id uint64, value int, errno unix.Errno, flags uint32) error {
	response := struct {
		id    uint64
		value int64
		err   int32
		flags uint32
	}{id, int64(value), -int32(errno), flags}
	_, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
	return err
}

// waiting reports whether a call still waits for its answer.
func (b *broker) waiting(id uint64) bool {
	_, err := b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id))
	return err == nil
}

// pathOf returns where an open file is now.
func (b *broker) pathOf(fd int) (string, error) {
	n, err := unix.Readlinkat(b.ownFiles, strconv.Itoa(fd), b.memory[:])
	if err != nil {
		return "", err
	}
	return string(b.memory[:n]), nil
}

// reopen opens the very file that a descriptor refers to.
func (b *broker) reopen(fd, flags int) (int, error) {
	return unix.Openat(b.ownFiles, strconv.Itoa(fd), flags&^(unix.O_NOFOLLOW|unix.O_CREAT)|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
}
