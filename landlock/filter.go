//go:build linux

package landlock

import (
	"errors"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An op is something that the broker does for a confined process.
type op uint8

const (
	opOpen op = iota
	opUnlink
	opRename
	opLink
	opSymlink
	opMkdir
	opMknod
	opTruncate
	opSetXattr
	opRemoveXattr
	opBind
	opLock // only waits for its turn
)

// A call is a system call that the broker answers.
type call struct {
	number uint32
	op     op
	layout
	implied int // flags that the call has no argument for
}

func (c *call) flagsIn(args *[6]uint64) int {
	if c.flags == none {
		return c.implied
	}
	return int(int32(args[c.flags]))
}

// onlyReads reports whether a call changes nothing.
func (c *call) onlyReads(args *[6]uint64) bool {
	return c.op == opOpen && c.flagsIn(args)&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY
}

// A layout says which arguments hold what.
type layout struct{ dir, path, dir2, path2, flags, mode int8 }

const (
	none = -1
	cwd  = -2
)

var atCalls = [...]call{
	{unix.SYS_OPENAT, opOpen, layout{0, 1, none, none, 2, 3}, 0},
	{unix.SYS_UNLINKAT, opUnlink, layout{0, 1, none, none, 2, none}, 0},
	{unix.SYS_RENAMEAT, opRename, layout{0, 1, 2, 3, none, none}, 0},
	{unix.SYS_RENAMEAT2, opRename, layout{0, 1, 2, 3, 4, none}, 0},
	{unix.SYS_LINKAT, opLink, layout{0, 1, 2, 3, 4, none}, 0},
	{unix.SYS_SYMLINKAT, opSymlink, layout{1, 2, cwd, 0, none, none}, 0},
	{unix.SYS_MKDIRAT, opMkdir, layout{0, 1, none, none, none, 2}, 0},
	{unix.SYS_MKNODAT, opMknod, layout{0, 1, none, none, 3, 2}, 0},
	{unix.SYS_TRUNCATE, opTruncate, layout{cwd, 0, none, none, none, 1}, 0},
	{unix.SYS_SETXATTR, opSetXattr, layout{cwd, 0, none, none, none, none}, 0},
	{unix.SYS_LSETXATTR, opSetXattr, layout{cwd, 0, none, none, none, none}, unix.AT_SYMLINK_NOFOLLOW},
	{unix.SYS_FSETXATTR, opSetXattr, layout{0, none, none, none, none, none}, unix.AT_EMPTY_PATH},
	{unix.SYS_REMOVEXATTR, opRemoveXattr, layout{cwd, 0, none, none, none, none}, 0},
	{unix.SYS_LREMOVEXATTR, opRemoveXattr, layout{cwd, 0, none, none, none, none}, unix.AT_SYMLINK_NOFOLLOW},
	{unix.SYS_FREMOVEXATTR, opRemoveXattr, layout{0, none, none, none, none, none}, unix.AT_EMPTY_PATH},
	{unix.SYS_BIND, opBind, layout{none, none, none, none, none, none}, 0},
	{unix.SYS_FLOCK, opLock, layout{none, none, none, none, none, none}, 0},
	{unix.SYS_FCNTL, opLock, layout{none, none, none, none, none, none}, 0},
}

func brokered() []call { return slices.Concat(atCalls[:], oldCalls[:]) }

// identityCalls change who a process is. The broker lets them through, and from then on acts as each caller.
var identityCalls = [...]uint32{
	unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID, unix.SYS_SETRESUID, unix.SYS_SETRESGID,
	unix.SYS_SETFSUID, unix.SYS_SETFSGID, unix.SYS_SETGROUPS,
}

// absentCalls would reach files behind the broker's back, or rely on rules that it cannot follow.
// Programs expect older kernels to lack them.
var absentCalls = [...]uint32{
	unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_OPEN_BY_HANDLE_AT,
	unix.SYS_ACCT, unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR,
	unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT,
}

// lastKnownCall is the newest call that has been checked for a way to open a file. Later ones are absent too.
const lastKnownCall = unix.SYS_RSEQ_SLICE_YIELD

// filterProgram returns the seccomp filter for the broker.
func filterProgram() []unix.SockFilter {
	const number, arch, arguments = 0, 4, 16 // offsets in struct seccomp_data
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	argument := func(i int8) unix.SockFilter { return load(arguments + 8*int(i)) } // its low half
	result := func(action uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: unix.BPF_RET | unix.BPF_K, K: action}}
	}
	when := func(test uint16, k uint32, then ...[]unix.SockFilter) []unix.SockFilter {
		body := slices.Concat(then...)
		return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}}, body...)
	}
	just := func(step unix.SockFilter) []unix.SockFilter { return []unix.SockFilter{step} }
	fail := func(errno unix.Errno) []unix.SockFilter { return result(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
	allow, notify := result(unix.SECCOMP_RET_ALLOW), result(unix.SECCOMP_RET_USER_NOTIF)
	const is, hasAny, above = unix.BPF_JEQ, unix.BPF_JSET, unix.BPF_JGT

	rules := slices.Concat(just(load(number)), when(above, lastKnownCall, fail(unix.ENOSYS))) // x32 too
	// A lock that does not wait would fail on that of a file which the command has closed, and a worker not yet.
	rules = slices.Concat(rules,
		when(is, unix.SYS_FLOCK, just(argument(1)), when(hasAny, unix.LOCK_NB, notify), allow),
		when(is, unix.SYS_FCNTL, just(argument(1)),
			when(is, unix.F_OFD_GETLK, notify), when(is, unix.F_OFD_SETLK, notify), when(is, unix.F_SETLEASE, notify), allow))
	for _, c := range brokered() {
		if c.op == opLock {
			continue
		}
		if c.op != opOpen || c.flags == none {
			rules = append(rules, when(is, c.number, notify)...)
			continue
		}
		// Flags are in a register, so no other thread can change them. These two opens show no file's content.
		rules = append(rules, when(is, c.number, just(argument(c.flags)),
			when(hasAny, unix.O_PATH, allow),
			when(hasAny, unix.O_CREAT|unix.O_TMPFILE&^unix.O_DIRECTORY, notify),
			when(hasAny, unix.O_DIRECTORY, allow), notify)...)
	}
	for _, n := range absentCalls {
		rules = append(rules, when(is, n, fail(unix.ENOSYS))...)
	}
	for _, n := range identityCalls {
		if os.Geteuid() == 0 {
			rules = append(rules, when(is, n, notify)...)
		}
	}
	rules = slices.Concat(rules,
		when(is, unix.SYS_CHROOT, fail(unix.EPERM)),
		// Once the supervisor has gone, a listener of the command's own could let every call through.
		when(is, unix.SYS_SECCOMP, just(argument(1)), when(hasAny, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, fail(unix.EBUSY)), allow),
		// The broker has to read the paths in a process's memory, so this succeeds and does nothing.
		when(is, unix.SYS_PRCTL, just(argument(0)), when(is, unix.PR_SET_DUMPABLE, fail(0)), allow),
		allow)
	// A 32-bit call has other numbers.
	return slices.Concat(just(load(arch)), when(is, auditArch, rules), fail(unix.ENOSYS))
}

// listen installs the filter on this thread, and returns its listener.
// With killable, a call that the broker has begun can be interrupted only by a fatal signal. That takes Linux 5.19.
func listen(killable bool) (listener int, isKillable bool, err error) {
	program := filterProgram()
	attr := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// Without SPEC_ALLOW, kernels before 5.16 slow down all code under a filter.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if killable {
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&attr)))
	switch {
	case errno == unix.EINVAL && killable:
		return listen(false)
	case errno == unix.EBUSY:
		return 0, false, errors.New("something else already listens to this process's system calls")
	case errno != 0:
		return 0, false, os.NewSyscallError("seccomp", errno)
	}
	return int(fd), killable, nil
}

// listenerTaken reports whether a filter refuses this process a listener, as the broker's does.
// Without one the kernel finds no program here, so nothing is installed.
func listenerTaken() bool {
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, 0)
	return errno == unix.EBUSY
}
