//go:build linux

package maskfs

import (
	"math"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/thread"
)

// The supervisor's own threads use the file system too, if only to mount its files. A thread whose request the server
// has read waits for the reply even after SIGKILL (request_wait_answer in the kernel's fs/fuse/dev.c), until the
// device is closed. If that thread shared the device's descriptor, a supervisor that ended at that moment would
// never finish dying. So the server's thread has a descriptor table of its own, and the device is in no other.

// startServer starts the server's thread, and returns once that has its own copy of the device's descriptor.
func (f *FS) startServer(device int) error {
	// Go's runtime may use its poller's descriptors on any thread, so they have to exist before the table is copied.
	// The first timer makes them.
	time.AfterFunc(time.Hour, func() {}).Stop()

	copied := make(chan error)
	done := thread.Go(func() error {
		err := unix.Unshare(unix.CLONE_FILES)
		copied <- os.NewSyscallError("unshare", err)
		if err == nil {
			closeOthers(device, f.wake)
			s := server{fs: f, device: device, handles: map[uint64]*handle{}, heldDirs: map[string]int{}}
			s.serve()
		}
		return nil
	})
	go func() {
		<-done //nolint:errcheck // The function above reports its error through copied.
		f.end()
	}()
	return <-copied
}

// closeOthers closes the calling thread's copies of the process's files, which would keep pipes from ending.
// It keeps the device, and whatever is on the kernel's file system for eventfds, as the poller's descriptors are.
func closeOthers(device, eventFD int) {
	var anonymous unix.Stat_t
	dir, err := unix.Open("/proc/thread-self/fd", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil || unix.Fstat(eventFD, &anonymous) != nil {
		return
	}
	defer unix.Close(dir)
	names, _ := fsys.ReadNames(dir, math.MaxInt)
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		var st unix.Statx_t
		// AT_STATX_DONT_SYNC keeps the kernel from asking a FUSE server, which could be this one.
		err := unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, 0, &st)
		isAnonymous := err == nil && unix.Mkdev(st.Dev_major, st.Dev_minor) == anonymous.Dev
		if fd != device && fd != dir && !isAnonymous {
			unix.Close(fd)
		}
	}
}
