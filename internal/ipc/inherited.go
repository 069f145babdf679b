package ipc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Where bind and connect are refused, as in Codex's sandbox, a listener can still be reached through a socket that
// its descendants inherit. To connect, one of them makes a socket pair, and sends one end through that socket.

// InheritedFD is the number under which a process has that socket.
const InheritedFD = 99

// InheritedPrefix starts the name of such a listener.
const InheritedPrefix = "inherited-"

// ListenInherited is [Listen] for the processes that are given the returned descriptor as [InheritedFD].
func ListenInherited(serve func(*Conn)) (name string, fd int, err error) {
	listener, inherited, err := Pair()
	if err != nil {
		return "", 0, err
	}
	go func() {
		defer listener.Close()
		for {
			p, err := listener.Receive()
			if err != nil {
				return
			}
			for _, fd := range p.Files {
				go serve(&Conn{FD: fd})
			}
		}
	}()
	return inheritedName(inherited.FD), inherited.FD, nil
}

// Inherits reports whether this process still has the socket of the listener with a name.
// Python and Node close it for the programs that they start.
func Inherits(name string) bool { return inheritedName(InheritedFD) == name }

func inheritedName(fd int) string {
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return ""
	}
	return fmt.Sprint(InheritedPrefix, st.Ino)
}

// DialInherited connects to the listener for which [Inherits] is true.
func DialInherited() (*Conn, error) {
	ours, theirs, err := Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	listener := Conn{FD: InheritedFD}
	if err := listener.Send(Packet{Files: []int{theirs.FD}}); err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}
