// Package ipc carries packets of bytes and open files between guard's processes, over a Unix socket.
// Package wrapper/protocol says what the packets mean.
package ipc

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Packet is what one call of [Conn.Send] hands to one call of [Conn.Receive].
type Packet struct {
	Data  []byte
	Files []int // the receiver gets copies, and has to close them
}

const (
	maxPacket = 16 << 20 // far above what the kernel allows for arguments and environment
	// MaxFiles is how many files a packet can carry: SCM_MAX_FD in unix(7).
	MaxFiles = 253
)

// A Conn is one end of a connection. Any number of goroutines may send, and one may receive.
type Conn struct {
	FD      int
	sending sync.Mutex
}

// Close closes this end.
func (c *Conn) Close() { unix.Close(c.FD) }

// Pair returns the two ends of a new connection.
func Pair() (a, b *Conn, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return &Conn{FD: fds[0]}, &Conn{FD: fds[1]}, nil
}

// Send sends a packet: its length in four bytes, and then its data.
func (c *Conn) Send(p Packet) error {
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(p.Data)), uint32(len(p.Data)))
	data = append(data, p.Data...)
	var control []byte
	if len(p.Files) > 0 {
		control = unix.UnixRights(p.Files...)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	for len(data) > 0 {
		n, err := unix.SendmsgN(c.FD, data, control, nil, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return os.NewSyscallError("sendmsg", err)
		}
		data, control = data[n:], nil // The files go with the first part.
	}
	return nil
}

// Receive waits for a packet. It returns io.EOF if the other end has closed.
// After an error, no received file is left open.
func (c *Conn) Receive() (Packet, error) {
	var p Packet
	if err := c.receiveInto(&p); err != nil {
		for _, fd := range p.Files {
			unix.Close(fd)
		}
		return Packet{}, err
	}
	return p, nil
}

func (c *Conn) receiveInto(p *Packet) error {
	var header [4]byte
	if err := c.fill(header[:], p); err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > maxPacket {
		return unix.EMSGSIZE
	}
	p.Data = make([]byte, size)
	return c.fill(p.Data, p)
}

// fill reads len(data) bytes, and adds to p the files that come with them.
func (c *Conn) fill(data []byte, p *Packet) error {
	control := make([]byte, unix.CmsgSpace(4*MaxFiles))
	for len(data) > 0 {
		n, files, err := receive(c.FD, data, control)
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN):
			continue
		case err != nil:
			return os.NewSyscallError("recvmsg", err)
		case n == 0:
			return io.EOF
		}
		p.Files, data = append(p.Files, files...), data[n:]
	}
	return nil
}

// parseFiles returns the descriptors in a message's control data.
func parseFiles(control []byte) (files []int) {
	parts, _ := unix.ParseSocketControlMessage(control)
	for i := range parts {
		some, _ := unix.ParseUnixRights(&parts[i])
		files = append(files, some...)
	}
	return files
}
