package ipc

import "golang.org/x/sys/unix"

const receiveFlags = 0

func address(path string) unix.Sockaddr { return &unix.SockaddrUnix{Name: path} }

func accept(listener int) (int, error) {
	fd, _, err := unix.Accept(listener)
	unix.CloseOnExec(fd)
	return fd, err
}

func sameUser(fd int) bool {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	return err == nil && int(peer.Uid) == unix.Geteuid()
}
