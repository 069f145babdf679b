//go:build linux

// Package thread changes the state of one operating system thread without affecting the rest of the process.
//
// Mount namespaces, capabilities, seccomp filters and Landlock domains all belong to a thread, and most changes
// to them cannot be undone. [Go] therefore gives each job a thread that ends with it.
package thread

import (
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// Go calls f on a thread that runs nothing else afterwards, and returns at once.
// The channel receives f's result; nobody has to read it.
//
// The thread has its own working directory and umask, where the system allows that.
func Go(f func() error) <-chan error {
	done := make(chan error, 1)
	go run(f, done)
	return done
}

func run(f func() error, done chan<- error) {
	// Go ends a thread whose goroutine returns while it is locked to it.
	runtime.LockOSThread()
	if unix.Gettid() == os.Getpid() {
		// The main thread stands for the whole process in /proc, and Go never ends it.
		// While this goroutine holds it, the next one has to run on another.
		locked := make(chan struct{})
		go run(func() error {
			close(locked)
			return f()
		}, done)
		<-locked
		runtime.UnlockOSThread()
		return
	}
	// Docker's seccomp profile refuses unshare. Only a thread that changes its mount namespace depends on it.
	_ = unix.Unshare(unix.CLONE_FS)
	done <- f()
}

// umaskMu guards the umask, which all threads share where [Go] could not give them their own.
var umaskMu sync.Mutex

// WithUmask calls f under a umask, and then restores the previous one. Calls take turns, so f must not block.
func WithUmask(mask int, f func() error) error {
	umaskMu.Lock()
	defer umaskMu.Unlock()
	previous := unix.Umask(mask)
	defer unix.Umask(previous)
	return f()
}
