// Package sshagent asks an ssh agent which keys it holds.
package sshagent

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// Held returns those of the protected private keys that the agent at socket can use in their place.
func Held(socket string, protected []policy.Match) map[string]bool {
	listing := identities(socket)
	held := map[string]bool{}
	for _, m := range protected {
		if m.Tool != "ssh" || listing == nil {
			continue
		}
		public, _ := fsys.Read(m.Path + ".pub")
		if fields := strings.Fields(public); len(fields) >= 2 {
			key, err := base64.StdEncoding.DecodeString(fields[1])
			held[m.Path] = err == nil && bytes.Contains(listing, key)
		}
	}
	return held
}

// identities returns the agent's answer to a request for its public keys, or nil.
func identities(socket string) []byte {
	const requestIdentities, largestAnswer = 11, 1 << 18
	if socket == "" {
		return nil
	}
	syscall.ForkLock.RLock()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	unix.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil
	}
	_ = unix.SetNonblock(fd, true) // for the deadline
	conn := os.NewFile(uintptr(fd), socket)
	defer conn.Close()
	if unix.Connect(fd, &unix.SockaddrUnix{Name: socket}) != nil || conn.SetDeadline(time.Now().Add(time.Second)) != nil {
		return nil
	}
	var size [4]byte
	if _, err := conn.Write([]byte{0, 0, 0, 1, requestIdentities}); err != nil {
		return nil
	}
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(conn, int64(min(binary.BigEndian.Uint32(size[:]), largestAnswer))))
	return answer
}
