//go:build linux

package broker

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/seccomp"
)

// SupervisorPath is a file that does not exist. Under the broker, opening it connects to the supervisor,
// which works even where a process may not make a Unix socket.
const SupervisorPath = "/dev/guard-supervisor"

// open does any kind of open for the task.
func (w *worker) open(o seccomp.Operand, flags int, mode uint32) answer {
	if o.Path == SupervisorPath && w.Connect != nil {
		fd, err := w.Connect()
		return answer{fd: fd, flags: flags, err: err}
	}
	a, decided := w.openFast(o, flags)
	if decided {
		return a
	}
	fd, err := w.openOrCreate(o, flags, mode)
	return answer{fd: fd, flags: flags, err: err}
}

// openFast handles what builds do most: reading a regular file, and looking for one that is not there.
// Opening a regular file to read it has no side effects, so here the check can follow the open, which saves a reopen.
// For any other case, and for a file that the plan does not allow, decided is false.
func (w *worker) openFast(o seccomp.Operand, flags int) (a answer, decided bool) {
	const (
		ownFlags    = unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK
		simpleFlags = unix.O_RDONLY | unix.O_NOFOLLOW | seccomp.LargeFile | ownFlags
	)
	if flags&^simpleFlags != 0 || o.NamesProcSelf() {
		return answer{}, false
	}
	var st unix.Stat_t
	err := unix.Fstatat(o.Dir, o.Path, &st, 0)
	if errors.Is(err, unix.ENOENT) && flags&unix.O_NOFOLLOW == 0 {
		return result(err), o.MissingForTask(0)
	}
	if err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return answer{}, false
	}
	how := unix.OpenHow{Flags: uint64(flags | ownFlags), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	file, err := seccomp.NewFile(unix.Openat2(o.Dir, o.Path, &how))
	if err != nil {
		return answer{}, false
	}
	if !w.isReadableRegularFile(file) || restoreBlocking(file.FD, flags) != nil {
		file.Close()
		return answer{}, false
	}
	return answer{fd: file.FD, flags: flags, mayCloseLate: !keepsDeletedFiles(w.task.FileSystem(file))}, true
}

// isReadableRegularFile reports whether file is a regular file outside procfs whose real content the plan lets be read.
func (w *worker) isReadableRegularFile(file *seccomp.File) bool {
	if !file.Is(unix.S_IFREG) || w.task.InProc(file) {
		return false
	}
	path, err := w.task.PathOf(file)
	return err == nil && w.rules.lookup(path, file.Inode()).access <= accessReadOnly
}

// keepsDeletedFiles reports whether, on a kind of file system, a file that is deleted while it is open may stay
// in its directory, as NFS's .nfsXXXX files do.
func keepsDeletedFiles(magic int64) bool {
	switch magic {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC:
		return true
	}
	return false
}

// restoreBlocking clears the O_NONBLOCK that keeps an open from holding up the broker, unless the task asked for it.
func restoreBlocking(fd, taskFlags int) error {
	// open ignores O_ASYNC, but F_SETFL would turn it on. See BUGS in open(2).
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, taskFlags&^unix.O_ASYNC)
	return err
}

// openOrCreate opens a file that exists, or else creates it. These are separate steps, so that no file is opened
// without having been checked. If the name turns out to be taken, then either another process has just created
// the file, or it is a dangling symlink, whose target is to be created. Both need another round.
func (w *worker) openOrCreate(o seccomp.Operand, flags int, mode uint32) (int, error) {
	creates := flags&unix.O_CREAT != 0
	exclusive := creates && flags&unix.O_EXCL != 0
	for range seccomp.MaxSymlinks {
		if !exclusive {
			file, err := w.task.Resolve(o, flags&unix.O_NOFOLLOW == 0)
			if err == nil {
				defer file.Close()
				return w.openExisting(file, flags, mode)
			}
			if !creates || !errors.Is(err, unix.ENOENT) {
				return -1, err
			}
		}
		entry, err := w.task.ResolveEntry(o)
		if err != nil {
			return -1, err
		}
		defer entry.Close() // The next round may start from its directory.
		fd, err := w.create(entry, flags, mode)
		if exclusive || !errors.Is(err, unix.EEXIST) {
			return fd, err
		}
		target, err := w.task.Readlink(entry.Dir.FD, entry.Name)
		if err == nil {
			o = seccomp.Operand{Dir: entry.Dir.FD, Path: target}
			if strings.HasPrefix(target, "/") {
				o.Dir = unix.AT_FDCWD
			}
		}
	}
	return -1, unix.ELOOP
}

// create makes and opens a new file, if the plan allows it.
func (w *worker) create(entry *seccomp.Entry, flags int, mode uint32) (int, error) {
	if err := w.checkAdd(entry); err != nil {
		return -1, err
	}
	return w.openNew(entry.Dir.FD, entry.Name, flags|unix.O_EXCL, mode)
}

// openNew does an open that makes a file, under the task's umask.
func (w *worker) openNew(dir int, name string, flags int, mode uint32) (int, error) {
	fd := -1
	err := w.withTaskUmask(func() (err error) {
		fd, err = unix.Openat(dir, name, flags|unix.O_CLOEXEC, mode)
		return err
	})
	return fd, err
}

// openExisting opens a file that has been resolved, or its view, if the plan allows it.
func (w *worker) openExisting(file *seccomp.File, flags int, mode uint32) (int, error) {
	path, err := w.task.PathOf(file)
	if err != nil {
		return -1, err
	}
	writes := flags&unix.O_ACCMODE != unix.O_RDONLY || flags&unix.O_TRUNC != 0
	r := w.rules.lookup(path, file.Inode())
	switch {
	case file.Is(unix.S_IFLNK): // The task passed O_NOFOLLOW.
		return -1, unix.ELOOP
	case file.Is(unix.S_IFDIR) && flags&unix.O_CREAT != 0:
		return -1, unix.EISDIR
	case file.Is(unix.S_IFDIR) && !writes: // Any directory may be listed.
	case r.access == accessNone:
		return w.openHidden(file, cmp.Or(r.hiddenAs, path), writes)
	case file.Is(unix.S_IFBLK): // A disk holds the content of every file.
		return -1, unix.EACCES
	case w.task.InProc(file) && !w.mayOpenInProc(path, writes):
		return -1, unix.EACCES
	case writes && r.access != accessFull:
		return -1, unix.EROFS
	case r.access == accessView:
		return w.openView(r.view)
	}
	return w.openAllowed(file, path, flags, mode)
}

// openHidden gives the task what the gate answers for a hidden file, which the plan knows by path.
func (w *worker) openHidden(file *seccomp.File, path string, writes bool) (int, error) {
	if !file.Is(unix.S_IFREG) && !file.Is(unix.S_IFIFO) {
		return -1, unix.EACCES
	}
	answer := w.gate.Ask(sandbox.Open{Path: path, Thread: int(w.task.TID), Writes: writes})
	switch answer.Outcome {
	case sandbox.Missing:
		return -1, unix.ENOENT
	case sandbox.RealContent:
		return w.task.Reopen(file.FD, unix.O_RDONLY)
	case sandbox.OtherContent:
		return w.openView(answer.Content)
	case sandbox.Refused:
	}
	return -1, unix.EACCES
}

// openAllowed opens a file that has passed the checks, without ever making the worker wait.
func (w *worker) openAllowed(file *seccomp.File, path string, flags int, mode uint32) (int, error) {
	w.reportWrite(file, flags)
	blocking := flags&unix.O_NONBLOCK == 0
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return w.openNew(file.FD, ".", flags, mode)
	case file.Is(unix.S_IFIFO):
		w.blocked.cancelAbandoned(w.listener)
		// Opening one end of a named FIFO waits for the other (fifo(7)).
		// Opening a pipe, whose path is "pipe:[N]", never waits.
		named := strings.HasPrefix(path, "/")
		if named && blocking && flags&unix.O_ACCMODE != unix.O_RDWR {
			return -1, w.openInBackground(file, flags)
		}
	case file.Is(unix.S_IFCHR) && file.Stat.Rdev == unix.Mkdev(ttyMajor, 0):
		return w.openTerminal(flags)
	case blocking && (file.Is(unix.S_IFCHR) || file.Is(unix.S_IFREG)):
		// Opening a serial line waits for its carrier, and opening a file that has a lease waits for the holder.
		fd, err := w.task.Reopen(file.FD, flags|unix.O_NONBLOCK)
		if errors.Is(err, unix.EWOULDBLOCK) && file.Is(unix.S_IFREG) {
			return -1, w.openInBackground(file, flags)
		}
		if err == nil {
			_ = restoreBlocking(fd, flags)
		}
		return fd, err
	}
	return w.task.Reopen(file.FD, flags)
}

// openView returns a read-only descriptor of a file in memory that holds content.
func (w *worker) openView(content string) (int, error) {
	memfd, err := unix.MemfdCreate("guard", unix.MFD_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(memfd)
	if _, err := unix.Write(memfd, []byte(content)); err != nil {
		return -1, err
	}
	return w.task.Reopen(memfd, unix.O_RDONLY)
}

// These major device numbers are from the kernel's Documentation/admin-guide/devices.txt.
const (
	ttyMajor = 5   // minor 0 is /dev/tty
	ptyMajor = 136 // /dev/pts/N
)

// openTerminal opens /dev/tty for the task, whose controlling terminal need not be the supervisor's.
func (w *worker) openTerminal(flags int) (int, error) {
	terminal, _ := seccomp.ReadStat(w.task.ProcName(), seccomp.StatTerminal)
	if terminal == 0 {
		return -1, unix.ENXIO
	}
	flags = flags&^unix.O_CREAT | unix.O_CLOEXEC | unix.O_NOCTTY
	own, _ := seccomp.ReadStat("self", seccomp.StatTerminal)
	switch {
	case terminal == own:
		return unix.Open("/dev/tty", flags, 0)
	case unix.Major(terminal) == ptyMajor:
		return unix.Open("/dev/pts/"+strconv.Itoa(int(unix.Minor(terminal))), flags, 0)
	}
	return -1, unix.ENXIO
}
