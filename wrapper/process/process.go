// Package process finds, starts and awaits programs as a shell would.
package process

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/wrapper/protocol"
)

// An Event is a process being suspended, or ending.
type Event struct {
	Stopped bool
	Status  int // as a shell reports it: 128 plus the number of a signal that ended the process
}

// EventOf translates the result of wait(2).
func EventOf(status syscall.WaitStatus) Event {
	if status.Signaled() {
		return Event{Status: 128 + int(status.Signal())}
	}
	// On macOS, status.Stopped is false after SIGSTOP (Go's syscall/syscall_bsd.go).
	return Event{Stopped: !status.Exited(), Status: status.ExitStatus()}
}

// A Process is a command that has been started for a caller.
type Process struct {
	Target int        // where to send its signals: its id, or its own process group's if negative
	Events chan Event // any number of stops, and then its end
	OnStop func()     // if set, it is called before the caller is told of a stop
	Token  string     // identifies its sandbox, if it has one
}

// New returns a Process whose signals go to target.
func New(target int) *Process { return &Process{Target: target, Events: make(chan Event, 8)} }

// Report keeps the caller on conn informed until the process ends, and returns its status.
// If the caller goes away, as it does when it is killed, the process is killed too.
func (p *Process) Report(conn *protocol.Conn) int {
	conn.Tell(&protocol.Started{Target: p.Target})
	hungUp := make(chan struct{})
	go func() {
		defer close(hungUp)
		awaitHangUp(conn.FD)
	}()
	callerGone := hungUp
	for {
		select {
		case <-callerGone:
			callerGone = nil
			_ = syscall.Kill(p.Target, syscall.SIGKILL)
		case e := <-p.Events:
			if !e.Stopped {
				// This ends the goroutine's read. Codex's sandbox refuses it, and the read then ends with the caller.
				if unix.Shutdown(conn.FD, unix.SHUT_RD) == nil {
					<-hungUp
				}
				return e.Status
			}
			if p.OnStop != nil {
				p.OnStop()
			}
			conn.Tell(new(protocol.Stopped))
		}
	}
}

// awaitHangUp returns when the peer closes the socket. A caller sends nothing once its command has started.
func awaitHangUp(fd int) {
	for {
		_, err := unix.Read(fd, make([]byte, 1))
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
