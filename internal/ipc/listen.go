package ipc

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func socket(setUp func(fd int) error) (*Conn, error) {
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err := setUp(fd); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return &Conn{FD: fd}, nil
}

// Dial connects to a listener of the same user.
func Dial(name string) (*Conn, error) {
	return socket(func(fd int) error {
		if err := unix.Connect(fd, address(name)); err != nil {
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
	listener, err := socket(func(fd int) error {
		return errors.Join(unix.Bind(fd, address(name)), unix.Listen(fd, unix.SOMAXCONN))
	})
	if err != nil {
		return err
	}
	go func() {
		defer listener.Close()
		for {
			fd, err := accept(listener.FD)
			switch {
			case errors.Is(err, unix.EINTR), errors.Is(err, unix.ECONNABORTED):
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
