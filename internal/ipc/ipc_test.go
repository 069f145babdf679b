package ipc

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair returns a connection. The test has to close the sender's end.
func pair(t *testing.T) (sender, receiver *Conn) {
	t.Helper()
	sender, receiver, err := Pair()
	check(t, err)
	t.Cleanup(receiver.Close)
	return sender, receiver
}

// Each packet is larger than the socket's buffer, so it is sent in several parts.
func TestPacketsOfSeveralSendersStayWhole(t *testing.T) {
	const senders, size = 4, 1 << 20
	sender, receiver := pair(t)
	go func() {
		defer sender.Close()
		var all sync.WaitGroup
		for i := range byte(senders) {
			all.Go(func() {
				if err := sender.Send(Packet{Data: bytes.Repeat([]byte{i}, size)}); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}()
	for range senders {
		p, err := receiver.Receive()
		check(t, err)
		if len(p.Data) != size || bytes.Count(p.Data, p.Data[:1]) != size {
			t.Errorf("a packet of %d bytes is mixed with another", len(p.Data))
		}
	}
	if _, err := receiver.Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last packet: %v", err)
	}
}

func TestFilesComeWithTheirPacket(t *testing.T) {
	sender, receiver := pair(t)
	defer sender.Close()
	check(t, sender.Send(Packet{Data: []byte("first")}))
	check(t, sender.Send(Packet{Files: []int{sender.FD, receiver.FD}}))
	for _, want := range []int{0, 2} {
		p, err := receiver.Receive()
		check(t, err)
		if len(p.Files) != want {
			t.Errorf("%q came with %d files, want %d", p.Data, len(p.Files), want)
		}
		for _, fd := range p.Files {
			if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); flags&unix.FD_CLOEXEC == 0 {
				t.Error("a command would inherit the file")
			}
			unix.Close(fd)
		}
	}
}

func TestABadPacketLeavesNoFileOpen(t *testing.T) {
	for header, want := range map[string]error{"\xff\xff\xff\x7f": unix.EMSGSIZE, "\x09\x00\x00\x00cut": io.EOF} {
		sender, receiver := pair(t)
		from, to, err := os.Pipe()
		check(t, err)
		check(t, unix.Sendmsg(sender.FD, []byte(header), unix.UnixRights(int(to.Fd())), nil, 0))
		sender.Close()
		to.Close()
		if _, err := receiver.Receive(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", header, err, want)
		}
		// With no writer left, a read returns at once. With one, it fails with EAGAIN.
		fd := int(from.Fd())
		check(t, unix.SetNonblock(fd, true))
		if _, err := unix.Read(fd, make([]byte, 1)); err != nil {
			t.Errorf("%q: the pipe is still open: %v", header, err)
		}
		from.Close()
	}
}

// echo sends one packet back.
func echo(c *Conn) {
	defer c.Close()
	if p, err := c.Receive(); err == nil {
		_ = c.Send(p)
	}
}

func expectEcho(t *testing.T, c *Conn) {
	t.Helper()
	defer c.Close()
	check(t, c.Send(Packet{Data: []byte("hello")}))
	if p, err := c.Receive(); err != nil || string(p.Data) != "hello" {
		t.Errorf("got %q, %v", p.Data, err)
	}
}

func TestDialReachesTheListener(t *testing.T) {
	name := filepath.Join(os.TempDir(), rand.Text()) // On macOS a socket is a file, and its path has to be short.
	t.Cleanup(func() { os.Remove(name) })
	if _, err := Dial(name); err == nil {
		t.Fatal("a name with no listener can be dialled")
	}
	check(t, Listen(name, echo))
	if err := Listen(name, echo); !errors.Is(err, unix.EADDRINUSE) {
		t.Errorf("a second listener gets %v", err)
	}
	c, err := Dial(name)
	check(t, err)
	expectEcho(t, c)
}

func TestAnInheritedSocketReachesTheListener(t *testing.T) {
	name, fd, err := ListenInherited(echo)
	check(t, err)
	defer unix.Close(fd)
	if Inherits(name) {
		t.Fatal("the socket counts as inherited before it has its number")
	}
	check(t, unix.Dup2(fd, InheritedFD))
	defer unix.Close(InheritedFD)
	if !Inherits(name) || Inherits(name+"0") {
		t.Fatal("the socket is not told from another by its name")
	}
	c, err := DialInherited()
	check(t, err)
	expectEcho(t, c)
}
