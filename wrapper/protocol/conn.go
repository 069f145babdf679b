// Package protocol defines the messages between the supervisor and the processes that ask it for something.
//
// The guard exec that the user or the agent starts (the first caller), and every shim or guard exec
// inside its sandbox, have a command run in the same way:
//
//	caller                supervisor
//	  Request   ------->
//	            <-------  Notice             (this and its answer any number of times)
//	  Printed   ------->
//	            <-------  InPlace | Failure | Started, Stopped ..., Notice ..., Exited
//
// The first caller also serves the supervisor, by starting what has to run outside its namespaces.
//
// To add a message, give it a struct, a kind and a row of the table in messages.go.
package protocol

import (
	"errors"

	"golang.org/x/sys/unix"

	"guard/internal/ipc"
)

// A Conn carries messages. Any number of goroutines may send, and one may receive.
type Conn struct{ *ipc.Conn }

// ConnOf returns the connection on a socket that another process has handed over.
func ConnOf(fd int) *Conn { return &Conn{Conn: &ipc.Conn{FD: fd}} }

// Pair returns the two ends of a new connection.
func Pair() (a, b *Conn, err error) {
	x, y, err := ipc.Pair()
	if err != nil {
		return nil, nil, err
	}
	return &Conn{Conn: x}, &Conn{Conn: y}, nil
}

// Send sends a message. The receiver gets copies of the files in it.
func (c *Conn) Send(m Message) error { return c.Conn.Send(encode(m)) }

// Tell is [Conn.Send] for a sender that learns in another way that its peer has gone.
func (c *Conn) Tell(m Message) { _ = c.Send(m) }

// TellFailure tells the peer of an error, with the exit status that it carries or else [StatusFailed].
func (c *Conn) TellFailure(err error) {
	status := StatusFailed
	if f, ok := errors.AsType[*Failure](err); ok {
		status = f.Status
	}
	c.Tell(&Failure{Status: status, Reason: err.Error()})
}

// NotifyBeforeStart has the caller print a notice, and returns when it has done so or has gone.
// The command writes to the same file, so a notice that was only sent could land in the middle of its output.
func (c *Conn) NotifyBeforeStart(text string) {
	if c.Send(&Notice{Text: text, Awaited: true}) == nil {
		answer, _ := c.Receive()
		Discard(answer)
	}
}

// Receive waits for a message, whose files the receiver has to close. It returns io.EOF if the peer has closed.
func (c *Conn) Receive() (Message, error) {
	packet, err := c.Conn.Receive()
	if err != nil {
		return nil, err
	}
	m, unused, err := decode(packet)
	for _, fd := range unused {
		unix.Close(fd)
	}
	if r, ok := m.(*Request); ok {
		r.dropDirectories()
	}
	return m, err
}

// Discard closes the files of a received message that will not be acted on.
func Discard(m Message) {
	if m == nil {
		return
	}
	for _, fd := range encode(m).Files {
		unix.Close(fd)
	}
}
