package ipc

import "golang.org/x/sys/unix"

// sameUser reports whether the other end of a connection belongs to this process's user.
func sameUser(fd int) bool {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && int(peer.Uid) == unix.Geteuid()
}
