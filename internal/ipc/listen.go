package ipc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// socket makes a socket, and has setUp connect or bind it to name.
func socket(name string, setUp func(fd int, to unix.Sockaddr) error) (*Conn, error) {
	to, err := address(name)
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err := setUp(fd, to); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return &Conn{FD: fd}, nil
}

// Dial connects to a listener of the same user.
func Dial(name string) (*Conn, error) {
	return socket(name, func(fd int, to unix.Sockaddr) error {
		if err := unix.Connect(fd, to); err != nil {
			return os.NewSyscallError("connect", err)
		}
		if !sameUser(fd) {
			return errors.New("another user is listening there")
		}
		return nil
	})
}

// Listen calls serve, on a new goroutine, for each connection that the same user makes to name.
func Listen(name string, serve func(*Conn)) error {
	listener, err := socket(name, func(fd int, to unix.Sockaddr) error {
		if err := unix.Bind(fd, to); err != nil {
			return os.NewSyscallError("bind", err)
		}
		return os.NewSyscallError("listen", unix.Listen(fd, unix.SOMAXCONN))
	})
	if err != nil {
		return err
	}
	go func() {
		defer listener.Close()
		for {
			fd, err := accept(listener.FD)
			switch {
			case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN), errors.Is(err, unix.ECONNABORTED):
			case err != nil:
				return
			case sameUser(fd):
				go serve(&Conn{FD: fd})
			default:
				unix.Close(fd)
			}
		}
	}()
	return nil
}
