//go:build linux

package landlock

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

// A task is a thread that waits for the broker to do its call.
type task struct {
	*worker
	tid    uint32
	asked  question
	id     uint64
	status string // /proc/TID/status, once read
}

// An operand is a path, with the directory that it starts from.
type operand struct {
	dir  int // unix.AT_FDCWD for an absolute path
	path string
}

func (o operand) close() {
	if o.dir >= 0 {
		unix.Close(o.dir)
	}
}

func (t *task) number() string { return strconv.Itoa(int(t.tid)) }

func (t *task) do(c *call, args *[6]uint64) answer {
	flags, mode := c.flagsIn(args), uint64(0)
	if c.mode != none {
		mode = args[c.mode]
	}
	first, err := t.firstOperand(c, args)
	if err != nil {
		return failure(err)
	}
	defer first.close()
	second := operand{dir: unix.AT_FDCWD}
	if c.op == opSymlink {
		second.path, err = t.text(args[c.path2])
	} else if c.path2 != none {
		second, err = t.operand(args, c.dir2, c.path2)
	}
	if err != nil {
		return failure(err)
	}
	defer second.close()
	t.asked = question{c.op, *args, first.path, second.path}
	if a, ok := t.repeat(); ok {
		return a
	}
	if t.mixed.Load() {
		defer becomeRoot()
		if err := t.become(); err != nil {
			return failure(err)
		}
	}
	switch c.op {
	case opOpen:
		return t.open(first, flags, uint32(mode))
	case opSetXattr, opRemoveXattr:
		return failure(t.changeXattr(c.op, first, flags, args))
	case opBind:
		return failure(t.mayBind(first))
	}
	return failure(t.change(c.op, first, second, flags, mode))
}

func (t *task) firstOperand(c *call, args *[6]uint64) (operand, error) {
	switch {
	case c.op == opBind:
		path, err := t.socketPath(args[1], int(int32(args[2])))
		if err != nil || path == "" {
			return operand{dir: unix.AT_FDCWD}, err
		}
		return t.from(unix.AT_FDCWD, path)
	case c.path == none && int32(args[c.dir]) < 0:
		return operand{}, unix.EBADF
	case c.path == none:
		return t.from(int32(args[c.dir]), "")
	}
	return t.operand(args, c.dir, c.path)
}

func (t *task) operand(args *[6]uint64, dir, path int8) (operand, error) {
	text, err := t.text(args[path])
	switch {
	case err != nil:
		return operand{}, err
	case dir == cwd:
		return t.from(unix.AT_FDCWD, text)
	}
	return t.from(int32(args[dir]), text)
}

// from returns the operand for a path that starts at one of the task's descriptors.
func (t *task) from(dir int32, path string) (o operand, err error) {
	if o = (operand{unix.AT_FDCWD, path}); strings.HasPrefix(path, "/") {
		return o, nil
	}
	start := "cwd"
	if dir != unix.AT_FDCWD {
		start = "fd/" + strconv.Itoa(int(dir))
	}
	if o.dir, err = t.follow(start); errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return o, err
}

// follow opens one of the links in the task's /proc directory, which the worker keeps for its next call.
func (t *task) follow(link string) (fd int, err error) {
	const flags = unix.O_PATH | unix.O_CLOEXEC
	if t.procOf == t.tid {
		if fd, err = unix.Openat(t.proc, link, flags, 0); err == nil { // or else a new task may have the number
			return fd, nil
		}
	}
	t.closeProc()
	if t.proc, err = unix.Open("/proc/"+t.number(), flags, 0); err != nil {
		return -1, err
	}
	t.procOf = t.tid
	return unix.Openat(t.proc, link, flags, 0)
}

func (w *worker) closeProc() {
	if w.procOf != 0 {
		unix.Close(w.proc)
		w.procOf = 0
	}
}

// data copies bytes out of the task's memory.
func (t *task) data(address uint64, size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(int(t.tid), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if err == nil && n < size {
		err = unix.EFAULT
	}
	return data, err
}

// text copies a string out of the task's memory.
func (t *task) text(address uint64) (string, error) {
	const usual, page = 256, 4096 // A read stops at no less than a page.
	for have := 0; have < len(t.memory); {
		at := address + uint64(have)
		size := min(len(t.memory)-have, max(usual, have), int(page-at%page))
		local := unix.Iovec{Base: &t.memory[have]}
		local.SetLen(size)
		remote := unix.RemoteIovec{Base: uintptr(at), Len: size}
		n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(t.tid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
		if errno != 0 {
			return "", errno
		}
		if end := bytes.IndexByte(t.memory[have:have+int(n)], 0); end >= 0 {
			return string(t.memory[:have+end]), nil
		}
		have += int(n)
	}
	return "", unix.ENAMETOOLONG
}

// field returns the words of one line of the task's status.
func (t *task) field(name string) []string {
	if t.status == "" {
		t.status, _ = fsys.Read("/proc/" + t.number() + "/status")
	}
	return statusField(t.status, name)
}

// statusField is safe from a process's own name: the kernel escapes the newlines in that.
func statusField(status, name string) []string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

func last(fields []string, base int) (uint64, error) {
	if len(fields) == 0 {
		return 0, unix.ESRCH
	}
	return strconv.ParseUint(fields[len(fields)-1], base, 64)
}

// umask belongs to the whole process where Docker does not let a thread have its own.
var umask sync.Mutex

// withUmask calls create under the task's umask.
func (t *task) withUmask(create func() error) error {
	mask, err := last(t.field("Umask"), 8)
	if err != nil {
		return err
	}
	return WithUmask(int(mask), create)
}

// become gives this thread alone the task's rights to files.
func (t *task) become() error {
	uid, errUser := last(t.field("Uid"), 10)
	gid, errGroup := last(t.field("Gid"), 10)
	var groups []int
	for _, field := range t.field("Groups") {
		group, _ := strconv.Atoi(field)
		groups = append(groups, group)
	}
	_ = unix.Setgroups(groups) // Where root may not, the task could not change them either.
	return errors.Join(errUser, errGroup, unix.Setfsgid(int(gid)), unix.Setfsuid(int(uid)))
}

func becomeRoot() { _, _ = unix.Setfsuid(0), unix.Setfsgid(os.Getegid()) }

// related reports whether a process is in the task's sandbox. Each of the supervisor's children
// starts a family that never leaves its sandbox. An orphan becomes such a child.
func (t *task) related(pid string) bool {
	founder := func(pid string) string {
		const deepest = 1000
		for range deepest {
			status, _ := fsys.Read("/proc/" + pid + "/status")
			parent, group := statusField(status, "PPid"), statusField(status, "Tgid")
			if len(parent) != 1 || len(group) != 1 {
				break
			}
			if parent[0] == strconv.Itoa(os.Getpid()) {
				return group[0]
			}
			pid = parent[0]
		}
		return ""
	}
	theirs := founder(pid)
	return theirs != "" && (theirs == founder(t.number()) || t.hasCalled(theirs))
}

// hasCalled reports whether a process has made a call to this broker, and so is in its sandbox.
// One that started after the call has only been given the same number.
func (b *broker) hasCalled(pid string) bool {
	const started = 19 // as for [statField]
	number, _ := strconv.ParseUint(pid, 10, 32)
	b.mu.Lock()
	called, ok := b.called[uint32(number)]
	b.mu.Unlock()
	start, err := statField(pid, started)
	return ok && err == nil && start <= called
}

// ticks is the time as /proc gives a process's start: in hundredths of a second since boot.
func ticks() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return uint64(now.Nano() / 1e7)
}

// statField returns a number from a process's stat file, counting from 0 after its name.
func statField(pid string, field int) (uint64, error) {
	stat, _ := fsys.Read("/proc/" + pid + "/stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return last(fields[:min(len(fields), field+1)], 10)
}
