//go:build linux

package landlock

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// SupervisorPath is a file that does not exist. Under the broker, opening it connects to the supervisor,
// which works even where a process may not make a Unix socket.
const SupervisorPath = "/dev/guard-supervisor"

func (t *task) open(o operand, flags int, mode uint32) answer {
	const maxTries = 40 // symlinks that lead nowhere, and races with others who create the file
	fd, err := -1, error(unix.ELOOP)
	if o.path == SupervisorPath && t.connect != nil {
		fd, err = t.connect()
		return answer{fd: fd, flags: flags, err: err}
	}
	if a, ok := t.openPlainly(o, flags); ok {
		return a
	}
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	for range maxTries {
		if !exclusive {
			found, err := t.resolve(o, flags&unix.O_NOFOLLOW == 0)
			if err == nil {
				defer found.close()
				fd, err = t.openObject(found, flags, mode)
			}
			if found != nil || flags&unix.O_CREAT == 0 || !errors.Is(err, unix.ENOENT) {
				return answer{fd: fd, flags: flags, err: err}
			}
		}
		e, err := t.entry(o)
		if err != nil {
			return failure(err)
		}
		defer e.dir.close()
		if fd, err = t.create(e, flags, mode); exclusive || !errors.Is(err, unix.EEXIST) {
			return answer{fd: fd, flags: flags, err: err}
		}
		if n, err := unix.Readlinkat(e.dir.fd, e.name, t.memory[:]); err == nil {
			if o = (operand{e.dir.fd, string(t.memory[:n])}); strings.HasPrefix(o.path, "/") {
				o.dir = unix.AT_FDCWD
			}
		}
	}
	return failure(err)
}

// openPlainly is the short way for what builds do most: reading a regular file, or looking for one that is not there.
// Opening a file to read changes nothing, so here the judging can come afterwards.
func (t *task) openPlainly(o operand, flags int) (answer, bool) {
	const plain = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_NOFOLLOW | largeFile
	if flags&^plain != 0 || throughProc(o.path) {
		return answer{}, false
	}
	var st unix.Stat_t
	if err := unix.Fstatat(o.dir, o.path, &st, 0); errors.Is(err, unix.ENOENT) && flags&unix.O_NOFOLLOW == 0 {
		return failure(err), surelyMissing(o, 0)
	} else if err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return answer{}, false
	}
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC | unix.O_NOCTTY | unix.O_NONBLOCK), Resolve: unix.RESOLVE_NO_MAGICLINKS}
	file, err := objectOf(unix.Openat2(o.dir, o.path, &how))
	if err != nil {
		return answer{}, false
	}
	path, err := t.pathOf(file.fd)
	if err != nil || !file.is(unix.S_IFREG) || t.inProc(file) || t.judge(path, file.inode()).access > readOnly || restoreBlocking(file.fd, flags) != nil {
		file.close()
		return answer{}, false
	}
	return answer{fd: file.fd, flags: flags, lingers: !t.remote(file)}, true
}

// restoreBlocking takes back the O_NONBLOCK that keeps an open from holding up the broker, unless the task asked for it.
func restoreBlocking(fd, flags int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&^unix.O_ASYNC) // which an open ignores
	return err
}

func (t *task) create(e *entry, flags int, mode uint32) (fd int, err error) {
	if err := t.mayAdd(e); err != nil {
		return -1, err
	}
	fd = -1
	err = t.withUmask(func() error {
		fd, err = unix.Openat(e.dir.fd, e.name, flags|unix.O_EXCL|unix.O_CLOEXEC, mode)
		return err
	})
	return fd, err
}

// openObject opens a file that exists, if the plan allows it.
func (t *task) openObject(o *object, flags int, mode uint32) (fd int, err error) {
	writes := flags&unix.O_ACCMODE != unix.O_RDONLY || flags&unix.O_TRUNC != 0
	path, err := t.pathOf(o.fd)
	if err != nil {
		return -1, err
	}
	v := t.judge(path, o.inode())
	switch {
	case o.is(unix.S_IFLNK):
		return -1, unix.ELOOP
	case o.is(unix.S_IFDIR) && flags&unix.O_CREAT != 0:
		return -1, unix.EISDIR
	case o.is(unix.S_IFDIR) && !writes:
	case v.access == hidden, o.is(unix.S_IFBLK), t.inProc(o) && !t.mayOpenInProc(path, writes):
		return -1, unix.EACCES
	case writes && v.access != free:
		return -1, unix.EROFS
	case v.access == shown:
		return t.openView(v.content)
	}
	if o.is(unix.S_IFIFO) {
		t.dropWaiters()
	}
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		fd = -1
		err = t.withUmask(func() error {
			fd, err = unix.Openat(o.fd, ".", flags|unix.O_CLOEXEC, mode)
			return err
		})
		return fd, err
	case o.is(unix.S_IFIFO) && flags&unix.O_NONBLOCK == 0 && flags&unix.O_ACCMODE != unix.O_RDWR && strings.HasPrefix(path, "/"):
		return -1, t.openLater(o, flags)
	case o.is(unix.S_IFCHR) && o.Rdev == unix.Mkdev(5, 0): // /dev/tty
		return t.openTerminal(flags)
	case (o.is(unix.S_IFCHR) || o.is(unix.S_IFREG)) && flags&unix.O_NONBLOCK == 0: // A serial line or a lease must not hold up the broker.
		if fd, err = t.reopen(o.fd, flags|unix.O_NONBLOCK); err == nil {
			_ = restoreBlocking(fd, flags)
		} else if errors.Is(err, unix.EWOULDBLOCK) && o.is(unix.S_IFREG) {
			err = t.openLater(o, flags)
		}
		return fd, err
	}
	return t.reopen(o.fd, flags)
}

func (t *task) openView(content string) (int, error) {
	memory, err := unix.MemfdCreate("guard", unix.MFD_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(memory)
	if _, err := unix.Write(memory, []byte(content)); err != nil {
		return -1, err
	}
	return t.reopen(memory, unix.O_RDONLY)
}

// openTerminal opens the task's controlling terminal.
func (t *task) openTerminal(flags int) (int, error) {
	terminalOf := func(pid string) uint64 {
		const field = 4 // after the name: state, parent, group, session, terminal
		device, _ := statField(pid, field)
		return device
	}
	const firstPTYMajor = 136
	flags = flags&^unix.O_CREAT | unix.O_CLOEXEC | unix.O_NOCTTY
	switch device := terminalOf(t.number()); {
	case device == 0:
	case device == terminalOf("self"):
		return unix.Open("/dev/tty", flags, 0)
	case unix.Major(device) == firstPTYMajor:
		return unix.Open("/dev/pts/"+strconv.Itoa(int(unix.Minor(device))), flags, 0)
	}
	return -1, unix.ENXIO
}
