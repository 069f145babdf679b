package testenv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"
)

// mount mounts on target for the calling goroutine and the programs that it starts, and for nobody else.
func (w *World) mount(source, target, kind string, flags uintptr, options string) {
	w.t.Helper()
	if !w.private {
		runtime.LockOSThread() // for good: the thread ends with the test
		Need(w.t, unix.Unshare(unix.CLONE_NEWNS) == nil, "root, for a mount namespace")
		w.check(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
		w.private = true
	}
	w.check(unix.Mount(source, target, kind, flags, options))
	w.t.Cleanup(func() { _ = unix.Unmount(target, unix.MNT_DETACH) })
}

// Replace shows other content in place of one of the system's files.
// Like [World.Disk], it holds only for the calling goroutine.
func (w *World) Replace(path, content string) {
	w.t.Helper()
	source := filepath.Join(w.Dir, filepath.Base(path))
	w.check(os.WriteFile(source, []byte(content), 0o644))
	w.mount(source, path, "", unix.MS_BIND, "")
}

// A Disk is a small file system.
type Disk struct {
	w      *World
	dir    string
	inodes int
}

const (
	diskSize   = "8m"
	diskInodes = 2000
)

// Disk mounts an empty disk on a directory. Only the calling goroutine sees it, and the programs that it starts.
func (w *World) Disk(name string) Disk {
	w.t.Helper()
	return w.DiskFor(name, diskInodes)
}

// DiskFor is like [World.Disk], with room for that many files.
func (w *World) DiskFor(name string, inodes int) Disk {
	w.t.Helper()
	d := Disk{w, w.Path(name), inodes}
	w.check(os.MkdirAll(d.dir, 0o755))
	w.mount("test", d.dir, "tmpfs", 0, fmt.Sprintf("size=%s,nr_inodes=%d,mode=0777", diskSize, inodes))
	w.own(d.dir)
	return d
}

// Fill uses up the disk's blocks and inodes, with files in its directory "filler".
func (d Disk) Fill() {
	d.w.t.Helper()
	filler := filepath.Join(d.dir, "filler")
	d.w.check(os.Mkdir(filler, 0o755))
	d.w.own(filler)
	for i, block := 0, make([]byte, 1<<20); i <= d.inodes; i++ {
		if err := os.WriteFile(fmt.Sprint(filler, "/", i), block, 0o644); err != nil && !errors.Is(err, unix.ENOSPC) {
			d.w.check(err)
		}
	}
}

// Freeze makes the disk read-only.
func (d Disk) Freeze() {
	d.w.t.Helper()
	d.w.check(unix.Mount("", d.dir, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
}
