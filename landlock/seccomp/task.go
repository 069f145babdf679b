//go:build linux

package seccomp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A Task is a thread that waits for the answer to an intercepted call.
// The errors of its methods are those that the kernel would give the task for the same arguments.
type Task struct {
	Notification
	status Status // empty until it is first needed

	// A worker uses one Task for all of its calls, and the fields below last from one to the next.

	fdDir       int // the supervisor's /proc/self/fd
	mayInspect  func(t *Task, pid string) bool
	procDir     int              // the /proc directory of thread procDirTID
	procDirTID  uint32           // 0 while procDir is not open
	fileSystems map[uint64]int64 // the magic number of each device's file system
	buffer      [unix.PathMax]byte
}

// ProcName returns the name of the task's directory in /proc.
func (t *Task) ProcName() string { return strconv.Itoa(int(t.TID)) }

// Status returns the task's status, which is read at most once for each call.
func (t *Task) Status() Status {
	if t.status == "" {
		t.status = ReadStatus(t.ProcName())
	}
	return t.status
}

// CanReadMemory returns an error if this process would not be allowed to read the memory of its descendants.
func CanReadMemory() error {
	// See /proc/sys/kernel/yama/ptrace_scope in ptrace(2). Without Yama, the file is missing.
	scope, _ := fsys.Read("/proc/sys/kernel/yama/ptrace_scope")
	if scope >= "2" {
		return errors.New("kernel.yama.ptrace_scope is above 1")
	}
	// A container's own filter may refuse the call altogether, so try it on this process.
	probe := make([]byte, 1)
	local := []unix.Iovec{{Base: &probe[0], Len: 1}}
	remote := []unix.RemoteIovec{{Base: uintptr(unsafe.Pointer(&probe[0])), Len: 1}}
	_, err := unix.ProcessVMReadv(os.Getpid(), local, remote, 0)
	return os.NewSyscallError("process_vm_readv", err)
}

// ReadBytes copies size bytes out of the task's memory.
func (t *Task) ReadBytes(address uint64, size int) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	data := make([]byte, size)
	local := []unix.Iovec{{Base: &data[0], Len: uint64(size)}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: size}}
	n, err := unix.ProcessVMReadv(int(t.TID), local, remote, 0)
	if err == nil && n < size {
		err = unix.EFAULT
	}
	return data, err
}

// ReadString copies a C string of less than PATH_MAX bytes out of the task's memory.
func (t *Task) ReadString(address uint64) (string, error) {
	const (
		firstRead = 256  // enough for most paths; each further read doubles what has been read
		pageSize  = 4096 // No read crosses the end of a page, because the next one may not be mapped.
	)
	for have := 0; have < len(t.buffer); {
		at := address + uint64(have)
		size := min(len(t.buffer)-have, max(firstRead, have), int(pageSize-at%pageSize))
		local := unix.Iovec{Base: &t.buffer[have], Len: uint64(size)}
		remote := unix.RemoteIovec{Base: uintptr(at), Len: size}
		// This runs for every call, and RawSyscall saves telling Go's scheduler.
		n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(t.TID),
			uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
		if errno != 0 {
			return "", errno
		}
		if end := bytes.IndexByte(t.buffer[have:have+int(n)], 0); end >= 0 {
			return string(t.buffer[:have+end]), nil
		}
		have += int(n)
	}
	return "", unix.ENAMETOOLONG
}

// An Operand is a path that a task has passed, with the directory that it starts from.
type Operand struct {
	Dir  int // a descriptor of the supervisor's, or unix.AT_FDCWD if Path needs none
	Path string
}

// Close closes the operand's directory.
func (o Operand) Close() {
	if o.Dir >= 0 {
		unix.Close(o.Dir)
	}
}

// Operands reads the paths of the task's call. Unless it fails, the caller has to close both.
//
// The second is the new name for rename and link, the target for symlink, and otherwise empty.
// The first has no Path if the call names a descriptor, or binds a socket that has no file.
func (t *Task) Operands(c *Call) (first, second Operand, err error) {
	first, err = t.firstOperand(c)
	if err != nil {
		return first, second, err
	}
	second.Dir = unix.AT_FDCWD
	switch {
	case c.Target != NoArg:
		second.Path, err = t.ReadString(t.Arg(c.Target))
	case c.NewPath != NoArg:
		second, err = t.readOperand(c.NewDir, c.NewPath)
	}
	if err != nil {
		first.Close()
	}
	return first, second, err
}

func (t *Task) firstOperand(c *Call) (Operand, error) {
	switch {
	case c.Op == OpBind:
		path, err := t.readSocketPath(t.Arg(Arg1), t.IntArg(Arg2))
		if err != nil || path == "" {
			return Operand{Dir: unix.AT_FDCWD}, err
		}
		return t.operandAt(unix.AT_FDCWD, path)
	case c.Path != NoArg:
		return t.readOperand(c.Dir, c.Path)
	case t.IntArg(c.Dir) < 0:
		return Operand{}, unix.EBADF
	}
	return t.operandAt(t.IntArg(c.Dir), "")
}

func (t *Task) readOperand(dirArg, pathArg Arg) (Operand, error) {
	path, err := t.ReadString(t.Arg(pathArg))
	if err != nil {
		return Operand{}, err
	}
	if dirArg == NoArg {
		return t.operandAt(unix.AT_FDCWD, path)
	}
	return t.operandAt(t.IntArg(dirArg), path)
}

// readSocketPath returns the path in a socket address, or "" if binding to that address makes no file.
func (t *Task) readSocketPath(address uint64, size int) (string, error) {
	const familySize = 2
	if size <= familySize || size > unix.SizeofSockaddrUnix {
		return "", nil
	}
	data, err := t.ReadBytes(address, size)
	if err != nil || binary.NativeEndian.Uint16(data) != unix.AF_UNIX {
		return "", err
	}
	path, _, _ := strings.Cut(string(data[familySize:]), "\x00")
	return path, nil
}

// operandAt returns the operand for a path that starts at one of the task's descriptors, or at its working directory.
func (t *Task) operandAt(taskFD int, path string) (Operand, error) {
	if strings.HasPrefix(path, "/") {
		return Operand{Dir: unix.AT_FDCWD, Path: path}, nil
	}
	link := "cwd"
	if taskFD != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(taskFD)
	}
	dir, err := t.openProcLink(link)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return Operand{Dir: dir, Path: path}, err
}

// openProcLink opens what a link in the task's /proc directory leads to.
// The directory stays open, because the next call usually comes from the same thread.
func (t *Task) openProcLink(link string) (int, error) {
	const flags = unix.O_PATH | unix.O_CLOEXEC
	if t.procDirTID == t.TID {
		fd, err := unix.Openat(t.procDir, link, flags, 0)
		if err == nil {
			return fd, nil
		}
		// The directory may be that of an earlier thread with the same ID.
	}
	t.closeProcDir()
	dir, err := unix.Open("/proc/"+t.ProcName(), flags, 0)
	if err != nil {
		return -1, err
	}
	t.procDir, t.procDirTID = dir, t.TID
	return unix.Openat(dir, link, flags, 0)
}

func (t *Task) closeProcDir() {
	if t.procDirTID != 0 {
		unix.Close(t.procDir)
		t.procDirTID = 0
	}
}
