//go:build !simdarwin

package ipc

import "golang.org/x/sys/unix"

// address returns an abstract address, which leaves no file behind however its listener ends.
func address(name string) (unix.Sockaddr, error) { return &unix.SockaddrUnix{Name: "@" + name}, nil }

func accept(listener int) (int, error) {
	fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	return fd, err
}

func receive(fd int, data, control []byte) (n int, files []int, err error) {
	n, controlLen, _, _, err := unix.Recvmsg(fd, data, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, nil, err
	}
	return n, parseFiles(control[:controlLen]), nil
}
