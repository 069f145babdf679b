// Package sshagent asks an ssh agent which keys it holds.
package sshagent

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// Held returns the paths of those protected private keys that the agent at socket holds, so that ssh needs no
// access to their files. A key is known by the .pub file beside it. If no agent answers, no key is held.
func Held(socket string, protected []policy.Match) map[string]bool {
	identities, err := listIdentities(socket)
	if err != nil {
		return nil
	}
	held := map[string]bool{}
	for _, m := range protected {
		if m.Tool != "ssh" {
			continue
		}
		if key := publicKey(m.Path + ".pub"); len(key) > 0 && bytes.Contains(identities, key) {
			held[m.Path] = true
		}
	}
	return held
}

// publicKey returns the key in a file of the form "TYPE BASE64 COMMENT", or nil.
func publicKey(path string) []byte {
	text, _ := fsys.Read(path)
	fields := strings.Fields(text)
	if len(fields) < 2 {
		return nil
	}
	key, err := base64.StdEncoding.DecodeString(fields[1])
	if err != nil {
		return nil
	}
	return key
}

// listIdentities returns the agent's answer to SSH_AGENTC_REQUEST_IDENTITIES, which has each public key in it.
// Every message of the protocol starts with its length, in four bytes.
func listIdentities(socket string) ([]byte, error) {
	const requestIdentities, largestAnswer = 11, 1 << 18
	conn, err := dial(socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{0, 0, 0, 1, requestIdentities}); err != nil {
		return nil, err
	}
	var size [4]byte
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(conn, int64(min(binary.BigEndian.Uint32(size[:]), largestAnswer))))
}

// dial connects to a Unix socket. It avoids package net, whose start-up every run of guard would pay for.
func dial(socket string) (*os.File, error) {
	if socket == "" {
		return nil, os.ErrNotExist
	}
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	// Only a file that does not block can have a deadline.
	if err := errors.Join(unix.SetNonblock(fd, true), unix.Connect(fd, &unix.SockaddrUnix{Name: socket})); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), socket), nil
}
