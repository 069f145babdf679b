//go:build darwin || simdarwin

package ipc

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// macOS cannot accept or receive a descriptor with close-on-exec already set. A command that is forked before
// the flag is set would keep another sandbox's connection or output open. So these functions wait
// without a lock, and then hold off forks while they take the descriptor.

// maxPath is the size of sun_path in XNU's bsd/sys/un.h, less the final NUL.
const maxPath = 103

func address(path string) (unix.Sockaddr, error) {
	if len(path) > maxPath {
		return nil, unix.ENAMETOOLONG
	}
	return &unix.SockaddrUnix{Name: path}, nil
}

func waitReadable(fd int) error {
	_, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	return err
}

func accept(listener int) (int, error) {
	if err := errors.Join(unix.SetNonblock(listener, true), waitReadable(listener)); err != nil {
		return -1, err
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, _, err := unix.Accept(listener)
	if err != nil {
		return -1, err
	}
	unix.CloseOnExec(fd)
	return fd, unix.SetNonblock(fd, false) // A connection inherits the listener's mode.
}

func receive(fd int, data, control []byte) (n int, files []int, err error) {
	if err := waitReadable(fd); err != nil {
		return 0, nil, err
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	n, controlLen, _, _, err := unix.Recvmsg(fd, data, control, unix.MSG_DONTWAIT)
	if err != nil {
		return 0, nil, err
	}
	files = parseFiles(control[:controlLen])
	for _, file := range files {
		unix.CloseOnExec(file)
	}
	return n, files, nil
}
