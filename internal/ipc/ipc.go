// Package ipc carries messages and open files between guard's processes, over a Unix socket.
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

// A Message is lists of strings, since arguments and paths need not be valid text.
type Message struct {
	Kind   byte
	Fields [][]string
	Files  []int // the receiver gets copies, and closes them
}

// List returns field i, or nil if the sender left it out.
func (m Message) List(i int) []string {
	if i < len(m.Fields) {
		return m.Fields[i]
	}
	return nil
}

// Text returns the first string of field i, or "".
func (m Message) Text(i int) string {
	if list := m.List(i); len(list) > 0 {
		return list[0]
	}
	return ""
}

const (
	maxMessage = 16 << 20 // far above what the kernel allows for arguments and environment
	// MaxFiles is the kernel's limit for one message, less a few for guard's own use.
	MaxFiles = 250
)

// A Conn is one end of a link. Any number of goroutines may send, and one may receive.
type Conn struct {
	FD      int
	sending sync.Mutex
}

// Close closes this end.
func (c *Conn) Close() { unix.Close(c.FD) }

// Pair returns two ends of a new link.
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

// Send sends a message.
func (c *Conn) Send(m Message) error {
	data := []byte{0, 0, 0, 0, m.Kind}
	for _, field := range m.Fields {
		data = binary.AppendUvarint(data, uint64(len(field)))
		for _, s := range field {
			data = append(binary.AppendUvarint(data, uint64(len(s))), s...)
		}
	}
	binary.LittleEndian.PutUint32(data, uint32(len(data)-4))
	var files []byte
	if len(m.Files) > 0 {
		files = unix.UnixRights(m.Files...)
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	for len(data) > 0 {
		n, err := unix.SendmsgN(c.FD, data, files, nil, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return os.NewSyscallError("sendmsg", err)
		}
		data, files = data[n:], nil
	}
	return nil
}

var errGarbled = errors.New("garbled message")

// Receive waits for a message. It returns io.EOF if the other end has closed.
func (c *Conn) Receive() (m Message, err error) {
	var size [4]byte
	if err := c.fill(size[:], &m); err != nil {
		return m, err
	}
	n := binary.LittleEndian.Uint32(size[:])
	if n == 0 || n > maxMessage {
		return m, errGarbled
	}
	data := make([]byte, n)
	if err := c.fill(data, &m); err != nil {
		return m, err
	}
	m.Kind, data = data[0], data[1:]
	length := func() (int, bool) {
		n, width := binary.Uvarint(data)
		data = data[max(width, 0):]
		return int(n), width > 0 && n <= uint64(len(data))
	}
	for len(data) > 0 {
		count, ok := length()
		var field []string
		for n := 0; ok && len(field) < count; {
			if n, ok = length(); ok {
				field, data = append(field, string(data[:n])), data[n:]
			}
		}
		if !ok {
			return m, errGarbled
		}
		m.Fields = append(m.Fields, field)
	}
	return m, nil
}

// fill reads len(data) bytes, and adds to m the files that come with them.
func (c *Conn) fill(data []byte, m *Message) error {
	control := make([]byte, unix.CmsgSpace(4*(MaxFiles+3)))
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
		m.Files, data = append(m.Files, files...), data[n:]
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
