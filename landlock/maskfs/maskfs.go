//go:build linux

// Package maskfs is a FUSE file system whose files stand in for hidden ones, and ask a [sandbox.Gate] at each open.
//
// [FS.Add] makes a stand-in, which the caller then mounts on the real file or directory. A stand-in shows the real
// size, mode and times, and for a directory the real listing. Nothing in it can be changed. Opens of other files
// never reach the server, so they cost nothing. If the server ends, every use of a stand-in fails.
package maskfs

import (
	"fmt"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

const device = "/dev/fuse"

// Available returns an error unless this process may open the FUSE device. Containers seldom have it.
func Available() error {
	fd, err := openDevice()
	if err == nil {
		unix.Close(fd)
	}
	return err
}

func openDevice() (int, error) {
	fd, err := fsys.Open(device, unix.O_RDWR|unix.O_NONBLOCK)
	return fd, os.NewSyscallError("open "+device, err)
}

// An FS is one mounted file system.
type FS struct {
	wake int // an eventfd that tells the server of a new entry in answered

	mu       sync.Mutex
	gate     sandbox.Gate
	nodes    []node // by node ID
	ids      map[node]uint64
	answered []answeredOpen
	ended    bool // the server has ended, and wake is closed
}

// A node is the stand-in for one real path.
type node struct {
	path  string
	isDir bool
}

// An answeredOpen is an open that the gate has decided, and that the server has yet to reply to.
type answeredOpen struct {
	request inHeader
	open    sandbox.Open
	answer  sandbox.Answer
}

// Mount mounts a new file system on dir, in the calling thread's mount namespace, and serves it until its last mount
// has gone. The server looks at real files in the process's own mount namespace, where they must not be masked.
func Mount(dir string) (*FS, error) {
	fd, err := openDevice()
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) // The server has a copy by then.
	// allow_other is for a command that root runs, and that changes its user.
	options := fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d,allow_other",
		fd, unix.S_IFDIR, os.Geteuid(), os.Getegid())
	if err := unix.Mount("guard", dir, "fuse", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, options); err != nil {
		return nil, os.NewSyscallError("mount FUSE", err)
	}
	f := &FS{nodes: []node{rootID: {isDir: true}}, ids: map[node]uint64{}}
	f.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("eventfd", err)
	}
	return f, f.startServer(fd)
}

// SetGate says who answers opens. Without a gate, all are refused.
func (f *FS) SetGate(gate sandbox.Gate) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.gate = gate
}

// Add makes a stand-in for a real file or directory, and returns its name in the file system's top directory.
func (f *FS) Add(path string, isDir bool) (name string) {
	return strconv.FormatUint(f.idOf(node{path: path, isDir: isDir}), 10)
}

// Has reports whether [FS.Add] has made a stand-in for a path.
func (f *FS) Has(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ids[node{path: path}] != 0 || f.ids[node{path: path, isDir: true}] != 0
}

// idOf returns a node's ID, which lasts as long as the file system does.
func (f *FS) idOf(n node) uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	id, known := f.ids[n]
	if !known {
		id = uint64(len(f.nodes))
		f.nodes, f.ids[n] = append(f.nodes, n), id
	}
	return id
}

func (f *FS) node(id uint64) (n node, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if id >= uint64(len(f.nodes)) {
		return node{}, false
	}
	return f.nodes[id], true
}

// ask puts an open to the gate, and hands the answer to the server. It runs on a goroutine of its own,
// because the gate may have to wait for a thread that is itself waiting for the server.
func (f *FS) ask(request inHeader, open sandbox.Open) {
	f.mu.Lock()
	gate := f.gate
	f.mu.Unlock()
	answer := gate.Ask(open)

	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.ended {
		f.answered = append(f.answered, answeredOpen{request: request, open: open, answer: answer})
		_, _ = unix.Write(f.wake, encode(uint64(1)))
	}
}

func (f *FS) takeAnswered() []answeredOpen {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, _ = unix.Read(f.wake, make([]byte, 8))
	answered := f.answered
	f.answered = nil
	return answered
}

func (f *FS) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ended = true
	unix.Close(f.wake)
}
