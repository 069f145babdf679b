//go:build linux

package seccomp

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Listener receives the calls for which a filter says [Notify], and answers them.
// Once it is closed, the kernel fails those calls with ENOSYS.
type Listener struct {
	fd         int
	features   Features
	killable   bool
	syncWakeUp bool // the kernel can run the receiving thread on the caller's processor
}

// Features says which of the kernel's features a listener may use.
type Features uint8

const (
	AllFeatures Features = iota // whatever the running kernel has
	Linux513                    // only what Linux 5.13 has, so that tests cover the oldest supported kernel
)

// Listen installs filter on the calling thread, for good, and returns its listener.
// The thread must have no_new_privs set. Processes that it starts inherit the filter.
func Listen(filter Program, features Features) (*Listener, error) {
	// Without SPEC_ALLOW, kernels before 5.16 turn on Spectre mitigations that slow all code under a filter.
	// See spec_store_bypass_disable in the kernel's Documentation/admin-guide/kernel-parameters.txt.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if features == AllFeatures {
		fd, err := setFilter(flags|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, program)
		if err == nil {
			return &Listener{fd: fd, features: features, killable: true}, nil
		}
		if !errors.Is(err, unix.EINVAL) { // Kernels before 5.19 do not know the flag.
			return nil, listenError(err)
		}
	}
	fd, err := setFilter(flags, program)
	if err != nil {
		return nil, listenError(err)
	}
	return &Listener{fd: fd, features: features}, nil
}

func listenError(err error) error {
	if errors.Is(err, unix.EBUSY) {
		return errors.New("something else already listens to this process's system calls")
	}
	return os.NewSyscallError("seccomp", err)
}

// ListenerRefused reports whether a filter on this thread answers a request for a listener with EBUSY,
// as the broker's does. It installs nothing: without such a filter, the kernel rejects the missing program.
func ListenerRefused() bool {
	_, err := setFilter(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, nil)
	return errors.Is(err, unix.EBUSY)
}

func setFilter(flags uintptr, program *unix.SockFprog) (int, error) {
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

// Killable reports whether only a fatal signal can interrupt a call once it has been received.
// Otherwise any signal can, and the task may then make the same call again.
func (l *Listener) Killable() bool { return l.killable }

// FD returns the listener's descriptor.
func (l *Listener) FD() int { return l.fd }

// Dup returns a second handle on the listener, which can answer calls after the first has been closed.
func (l *Listener) Dup() (*Listener, error) {
	fd, err := unix.FcntlInt(uintptr(l.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &Listener{fd: fd, features: l.features, killable: l.killable}, nil
}

// Close closes the listener's descriptor.
func (l *Listener) Close() { unix.Close(l.fd) }

// A Notification is an intercepted call. It has the layout of struct seccomp_notif.
type Notification struct {
	ID     uint64 // identifies the call in an answer
	TID    uint32 // the thread that made the call
	_      uint32 // flags
	Number uint32 // the system call's number
	_      uint32 // architecture
	_      uint64 // instruction pointer
	Args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id           uint64
	value        int64
	negatedErrno int32
	flags        uint32
}

// addFDRequest is struct seccomp_notif_addfd.
type addFDRequest struct {
	id         uint64
	flags      uint32
	sourceFD   uint32
	_          uint32 // the number to give the new descriptor
	newFDFlags uint32
}

// receive waits for the next call. It fails with ENOENT if the caller was interrupted before it could be received.
func (l *Listener) receive(n *Notification) error {
	*n = Notification{} // The kernel refuses a buffer that is not zeroed.
	_, err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(n))
	return err
}

// Pending reports whether a call still waits for its answer.
func (l *Listener) Pending(id uint64) bool {
	_, err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id))
	return err == nil
}

// Return answers a call with a value, or with errno if that is not 0.
// Like every answer, it fails with ENOENT if the call is no longer pending.
func (l *Listener) Return(id uint64, value int, errno unix.Errno) error {
	return l.send(response{id: id, value: int64(value), negatedErrno: -int32(errno)})
}

// Continue answers a call by letting the kernel do it. The kernel reads the task's memory anew.
func (l *Listener) Continue(id uint64) error {
	return l.send(response{id: id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// AddFD gives the caller a copy of fd, and returns its number there. The call still needs an answer.
// Of openFlags, only O_CLOEXEC counts.
func (l *Listener) AddFD(id uint64, fd, openFlags int) (int, error) {
	return l.addFD(id, fd, openFlags, 0)
}

// ReturnFD does [Listener.AddFD] and [Listener.Return] in one step, which no signal to the caller can divide.
// Before Linux 5.14 it fails with EINVAL.
func (l *Listener) ReturnFD(id uint64, fd, openFlags int) error {
	if l.features == Linux513 {
		return unix.EINVAL
	}
	_, err := l.addFD(id, fd, openFlags, unix.SECCOMP_ADDFD_FLAG_SEND)
	return err
}

func (l *Listener) addFD(id uint64, fd, openFlags int, flags uint32) (int, error) {
	request := addFDRequest{id: id, flags: flags, sourceFD: uint32(fd), newFDFlags: uint32(openFlags & unix.O_CLOEXEC)}
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request))
}

func (l *Listener) send(r response) error {
	// With the flag set, the caller would be woken on this thread's processor,
	// and the processes of a parallel build would all gather on one.
	if l.syncWakeUp {
		l.setFlags(0)
		defer l.setFlags(unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	}
	_, err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
	return err
}

// enableSyncWakeUp shortens the round trip of a call, on Linux 6.6 and later.
func (l *Listener) enableSyncWakeUp() {
	l.syncWakeUp = l.features == AllFeatures && l.setFlags(unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

// setFlags reports whether the kernel accepted the flags.
func (l *Listener) setFlags(flags uintptr) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l.fd), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags)
	return errno == 0
}

// unused reports whether the last process under the filter has ended.
// It waits for that for up to timeout milliseconds, or without a limit if timeout is negative.
func (l *Listener) unused(timeout int) bool {
	fds := []unix.PollFd{{Fd: int32(l.fd)}}
	_, err := unix.Poll(fds, timeout)
	if err != nil && !errors.Is(err, unix.EINTR) {
		return true
	}
	// POLLERR means only that a signal came while the kernel waited for a lock.
	// See seccomp_notify_poll in kernel/seccomp.c.
	return fds[0].Revents&^unix.POLLERR != 0
}

func (l *Listener) ioctl(request uintptr, arg unsafe.Pointer) (int, error) {
	for {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(arg))
		if errno == 0 {
			return int(n), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}
