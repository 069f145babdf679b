package ipc

import "golang.org/x/sys/unix"

// sameUser reports whether the other end of a connection belongs to this process's user.
func sameUser(fd int) bool {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	return err == nil && int(peer.Uid) == unix.Geteuid()
}
