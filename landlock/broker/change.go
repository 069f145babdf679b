//go:build linux

package broker

import (
	"errors"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/landlock/seccomp"
)

// This file has the calls other than open. Each refuses with the error that a mount would cause,
// so that a command meets the same errors under either back end.

// namesMu keeps the brokers of one supervisor from changing a name between another's check of it and its use.
var namesMu sync.Mutex

func (w *worker) unlink(o seccomp.Operand, flags int) error {
	entry, err := w.task.ResolveEntry(o)
	if err != nil {
		return err
	}
	defer entry.Close()
	namesMu.Lock()
	defer namesMu.Unlock()
	if err := w.checkRemove(entry); err != nil {
		return err
	}
	w.reportRemove(entry)
	return unix.Unlinkat(entry.Dir.FD, entry.Name, flags)
}

func (w *worker) rename(oldName, newName seccomp.Operand, flags int) error {
	from, err := w.task.ResolveEntry(oldName)
	if err != nil {
		return err
	}
	defer from.Close()
	namesMu.Lock()
	defer namesMu.Unlock()
	if err := w.checkRemove(from); err != nil {
		return err
	}
	to, err := w.task.ResolveEntry(newName)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := w.checkRemove(to); err != nil {
		return err
	}
	w.reportRename(from, to, flags)
	if err := unix.Renameat2(from.Dir.FD, from.Name, to.Dir.FD, to.Name, uint(flags)); err != nil {
		return err
	}
	w.rules.renamed(from.Path, to.Path, flags&unix.RENAME_EXCHANGE != 0)
	return nil
}

func (w *worker) link(oldName, newName seccomp.Operand, flags int) error {
	file, err := w.resolveForChange(oldName, flags, flags&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return w.addName(newName, func(dir int, name string) error { return w.task.Link(file, dir, name) })
}

func (w *worker) symlink(o seccomp.Operand, target string) error {
	return w.addName(o, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

func (w *worker) mkdir(o seccomp.Operand, mode uint32) error {
	return w.addName(o, func(dir int, name string) error {
		return w.withTaskUmask(func() error { return unix.Mkdirat(dir, name, mode) })
	})
}

func (w *worker) mknod(o seccomp.Operand, mode uint32, device int) error {
	return w.addName(o, func(dir int, name string) error {
		return w.withTaskUmask(func() error { return unix.Mknodat(dir, name, mode, device) })
	})
}

// bind refuses a socket in a protected directory, and leaves any other to the kernel.
//
// The broker cannot bind for the task: Docker refuses pidfd_getfd, and the path that the broker used would become
// the socket's address. So a command that changes the path after this check can make a socket anywhere.
func (w *worker) bind(o seccomp.Operand) error {
	if o.Path == "" {
		return errContinue
	}
	err := w.addName(o, func(int, string) error { return errContinue })
	if errors.Is(err, unix.EEXIST) {
		return unix.EADDRINUSE
	}
	return err
}

func (w *worker) truncate(o seccomp.Operand, length int64) error {
	file, err := w.resolveForChange(o, 0, true)
	if err != nil {
		return err
	}
	defer file.Close()
	w.reportWrite(file, unix.O_TRUNC)
	return unix.Truncate(fdPath(file.FD), length)
}

// changeXattr sets or removes an extended attribute.
func (w *worker) changeXattr(op seccomp.Op, o seccomp.Operand, flags int) error {
	const (
		nameArg, valueArg, sizeArg, flagsArg = seccomp.Arg1, seccomp.Arg2, seccomp.Arg3, seccomp.Arg4
		maxValueSize                         = 64 << 10 // XATTR_SIZE_MAX
	)
	task := w.task
	name, err := task.ReadString(task.Arg(nameArg))
	if err != nil {
		return err
	}
	if name == "security.capability" {
		// A worker keeps CAP_SETFCAP when it takes on a task's identity, so the kernel would not check the task's.
		effective, _ := task.Status().Number("CapEff", 16)
		if effective&(1<<unix.CAP_SETFCAP) == 0 {
			return unix.EPERM
		}
	}
	file, err := w.resolveForChange(o, flags, flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if op == seccomp.OpRemoveXattr {
		return unix.Removexattr(fdPath(file.FD), name)
	}
	if task.Arg(sizeArg) > maxValueSize {
		return unix.E2BIG
	}
	value, err := task.ReadBytes(task.Arg(valueArg), task.IntArg(sizeArg))
	if err != nil {
		return err
	}
	return unix.Setxattr(fdPath(file.FD), name, value, task.IntArg(flagsArg))
}

// addName calls create with the directory and the name that o stands for, if the plan allows a new file there.
func (w *worker) addName(o seccomp.Operand, create func(dir int, name string) error) error {
	entry, err := w.task.ResolveEntry(o)
	if err != nil {
		return err
	}
	defer entry.Close()
	if err := w.checkAdd(entry); err != nil {
		return err
	}
	return create(entry.Dir.FD, entry.Name)
}

// checkAdd returns an error unless the plan allows a new file at entry.
// As on a read-only mount, that is EEXIST if the name is taken, which mkdir -p relies on, and otherwise EROFS.
func (w *worker) checkAdd(entry *seccomp.Entry) error {
	if !w.rules.restricts(entry.Path, fsys.Inode{}) && !w.rules.restricts(entry.DirPath(), entry.Dir.Inode()) {
		return nil
	}
	var st unix.Stat_t
	if unix.Fstatat(entry.Dir.FD, entry.Name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
		return unix.EEXIST
	}
	return unix.EROFS
}

// checkRemove returns an error unless the plan allows entry to be removed, moved or replaced.
// As for a mount point, that is EBUSY.
func (w *worker) checkRemove(entry *seccomp.Entry) error {
	var st unix.Stat_t
	if unix.Fstatat(entry.Dir.FD, entry.Base(), &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return w.checkAdd(entry) // A rename to a free name adds it.
	}
	r := w.rules.lookup(entry.Path, fsys.Inode{Dev: st.Dev, Ino: st.Ino})
	if r.pinned || r.access != accessFull {
		return unix.EBUSY
	}
	return nil
}

// resolveForChange returns the file that a call is about, or EACCES if it is restricted or on procfs.
// With AT_EMPTY_PATH in flags, an empty path stands for the operand's descriptor.
func (w *worker) resolveForChange(o seccomp.Operand, flags int, follow bool) (file *seccomp.File, err error) {
	if o.Path == "" && flags&unix.AT_EMPTY_PATH != 0 {
		file, err = seccomp.NewFile(dup(o.Dir))
	} else {
		file, err = w.task.Resolve(o, follow)
	}
	if err != nil {
		return nil, err
	}
	path, err := w.task.PathOf(file)
	if err == nil && (w.rules.restricts(path, file.Inode()) || w.task.InProc(file)) {
		err = unix.EACCES
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func dup(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// fdPath returns a path that leads to the file that one of the broker's descriptors refers to.
func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
