//go:build linux

package landlock

import (
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// renaming keeps the brokers of one supervisor from changing a name between another's check and its use.
var renaming sync.Mutex

// change does one of the calls that add, move or remove a name, or cut a file short.
func (t *task) change(op op, first, second operand, flags int, mode uint64) error {
	switch op {
	case opTruncate:
		return t.truncate(first, int64(mode))
	case opLink:
		return t.link(first, second, flags)
	}
	e, err := t.entry(first)
	if err != nil {
		return err
	}
	defer e.dir.close()
	if op == opUnlink || op == opRename {
		renaming.Lock()
		defer renaming.Unlock()
		err = t.mayRemove(e)
	} else {
		err = t.mayAdd(e)
	}
	switch {
	case err != nil:
		return err
	case op == opUnlink:
		return unix.Unlinkat(e.dir.fd, e.name, flags)
	case op == opRename:
		return t.rename(e, second, flags)
	case op == opSymlink:
		return unix.Symlinkat(second.path, e.dir.fd, e.name)
	case op == opMkdir:
		return t.withUmask(func() error { return unix.Mkdirat(e.dir.fd, e.name, uint32(mode)) })
	}
	return t.withUmask(func() error { return unix.Mknodat(e.dir.fd, e.name, uint32(mode), flags) })
}

// mayAdd fails as a read-only mount would: a name that is there already is not an error of rights.
func (t *task) mayAdd(e *entry) error {
	if t.judge(e.path, inode{}).access == free && t.judge(e.path[:len(e.path)-len(trimSlashes(e.name))-1], e.dir.inode()).access == free {
		return nil
	}
	var st unix.Stat_t
	if unix.Fstatat(e.dir.fd, e.name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
		return unix.EEXIST
	}
	return unix.EROFS
}

func trimSlashes(name string) string {
	for len(name) > 1 && name[len(name)-1] == '/' {
		name = name[:len(name)-1]
	}
	return name
}

// mayRemove checks a name that is about to be removed, moved or replaced.
func (t *task) mayRemove(e *entry) error {
	var st unix.Stat_t
	if unix.Fstatat(e.dir.fd, trimSlashes(e.name), &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return t.mayAdd(e)
	}
	if v := t.judge(e.path, inode{st.Dev, st.Ino}); v.pinned || v.access != free {
		return unix.EBUSY
	}
	return nil
}

func (t *task) rename(from *entry, second operand, flags int) error {
	to, err := t.entry(second)
	if err != nil {
		return err
	}
	defer to.dir.close()
	if err := t.mayRemove(to); err != nil {
		return err
	}
	if err := unix.Renameat2(from.dir.fd, from.name, to.dir.fd, to.name, uint(flags)); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rules.moved(from.path, to.path)
	if flags&unix.RENAME_EXCHANGE != 0 {
		t.rules.moved(to.path, from.path)
	}
	return nil
}

// changeable resolves a path to a file that the plan does not restrict.
func (t *task) changeable(o operand, follow bool) (*object, error) {
	found, err := t.resolve(o, follow)
	if err == nil {
		err = t.unrestricted(found)
	}
	return found, err
}

// unrestricted closes o unless it may be changed.
func (t *task) unrestricted(o *object) error {
	path, err := t.pathOf(o.fd)
	if err == nil && (t.judge(path, o.inode()).access != free || t.inProc(o)) {
		err = unix.EACCES
	}
	if err != nil {
		o.close()
	}
	return err
}

func (t *task) truncate(o operand, length int64) error {
	file, err := t.changeable(o, true)
	if err != nil {
		return err
	}
	defer file.close()
	return unix.Truncate("/proc/self/fd/"+strconv.Itoa(file.fd), length)
}

// subject returns the file that a call with AT_EMPTY_PATH among its flags is about, if it may be changed.
func (t *task) subject(o operand, flags int, follow bool) (*object, error) {
	if o.path != "" || flags&unix.AT_EMPTY_PATH == 0 {
		return t.changeable(o, follow)
	}
	file, err := objectOf(unix.FcntlInt(uintptr(o.dir), unix.F_DUPFD_CLOEXEC, 0))
	if err == nil {
		err = t.unrestricted(file)
	}
	return file, err
}

func (t *task) link(from, second operand, flags int) error {
	file, err := t.subject(from, flags, flags&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	defer file.close()
	to, err := t.entry(second)
	if err != nil {
		return err
	}
	defer to.dir.close()
	if err := t.mayAdd(to); err != nil {
		return err
	}
	return unix.Linkat(t.ownFiles, strconv.Itoa(file.fd), to.dir.fd, to.name, unix.AT_SYMLINK_FOLLOW)
}

// changeXattr sets or removes an extended attribute. After the file, the arguments are name, value, size and flags.
func (t *task) changeXattr(op op, o operand, flags int, args *[6]uint64) error {
	const maxValue = 64 << 10 // XATTR_SIZE_MAX
	name, err := t.text(args[1])
	if err != nil {
		return err
	}
	if name == "security.capability" { // Taking on the task's user leaves the broker this power.
		if has, _ := last(t.field("CapEff"), 16); has&(1<<unix.CAP_SETFCAP) == 0 {
			return unix.EPERM
		}
	}
	file, err := t.subject(o, flags, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer file.close()
	path := "/proc/self/fd/" + strconv.Itoa(file.fd)
	if op == opRemoveXattr {
		return unix.Removexattr(path, name)
	} else if args[3] > maxValue {
		return unix.E2BIG
	}
	value, err := t.data(args[2], int(args[3]))
	if err != nil {
		return err
	}
	return unix.Setxattr(path, name, value, int(int32(args[4])))
}

// socketPath returns the path in a socket's address, or "" if binding to it makes no file.
func (t *task) socketPath(address uint64, size int) (string, error) {
	const family = 2 // its size
	if size <= family || size > unix.SizeofSockaddrUnix {
		return "", nil
	}
	data, err := t.data(address, size)
	if err != nil || binary.NativeEndian.Uint16(data) != unix.AF_UNIX {
		return "", err
	}
	path, _, _ := strings.Cut(string(data[family:]), "\x00")
	return path, nil
}

// mayBind refuses a socket in a protected directory, and leaves any other to the kernel.
// The broker cannot bind for the task: Docker refuses pidfd_getfd, and the path used becomes the socket's address.
// So a command that changes the path meanwhile gets past this.
func (t *task) mayBind(o operand) error {
	if o.path == "" {
		return errProceed
	}
	e, err := t.entry(o)
	if err != nil {
		return err
	}
	defer e.dir.close()
	if err := t.mayAdd(e); errors.Is(err, unix.EEXIST) {
		return unix.EADDRINUSE
	} else if err != nil {
		return err
	}
	return errProceed
}
