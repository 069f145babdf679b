package ipc

import "golang.org/x/sys/unix"

const receiveFlags = unix.MSG_CMSG_CLOEXEC

// An abstract address leaves no file behind, however its listener ends.
func address(name string) unix.Sockaddr { return &unix.SockaddrUnix{Name: "@" + name} }

func accept(listener int) (int, error) {
	fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	return fd, err
}

func sameUser(fd int) bool {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && int(peer.Uid) == unix.Geteuid()
}
