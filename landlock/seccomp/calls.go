//go:build linux

package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// An Op is what a system call does to a file. Several calls share each: open, openat and creat are all OpOpen.
type Op uint8

const (
	OpOpen Op = iota
	OpUnlink
	OpRename
	OpLink
	OpSymlink
	OpMkdir
	OpMknod
	OpTruncate
	OpSetXattr
	OpRemoveXattr
	OpBind // binding a Unix socket makes a file
	OpLock // flock and fcntl, which name no path
)

// An Arg is the position of one of a system call's arguments.
type Arg uint8

const (
	NoArg Arg = iota // the call has no such argument
	Arg0
	Arg1
	Arg2
	Arg3
	Arg4
	Arg5
)

// Arg returns the value of an argument, or 0 for [NoArg].
func (n *Notification) Arg(arg Arg) uint64 {
	if arg == NoArg {
		return 0
	}
	return n.Args[arg-Arg0]
}

// IntArg returns an argument whose C type is int. The upper half of its register may hold anything.
func (n *Notification) IntArg(arg Arg) int { return int(int32(n.Arg(arg))) }

// A Call describes a system call that acts on a file, and says which argument holds what.
type Call struct {
	Number uint32
	Op     Op

	// Dir and Path name the file. Without Dir, Path starts at the working directory.
	// Without Path, Dir is a descriptor of the file itself.
	Dir, Path Arg
	// NewDir and NewPath are the new name, for rename and link.
	NewDir, NewPath Arg

	Flags  Arg
	Mode   Arg
	Target Arg // the content of a new symlink
	Device Arg // the device number, for mknod
	Length Arg // the new size, for truncate

	// ImpliedFlags are what a call without Flags behaves as if it had been given.
	ImpliedFlags int
}

// FlagsOf returns the flags that a call was made with.
func (c *Call) FlagsOf(n *Notification) int { return c.ImpliedFlags | n.IntArg(c.Flags) }

// commonCalls exist on every supported architecture. The most frequent come first.
var commonCalls = [...]Call{
	{Number: unix.SYS_OPENAT, Op: OpOpen, Dir: Arg0, Path: Arg1, Flags: Arg2, Mode: Arg3},
	{Number: unix.SYS_UNLINKAT, Op: OpUnlink, Dir: Arg0, Path: Arg1, Flags: Arg2},
	{Number: unix.SYS_RENAMEAT, Op: OpRename, Dir: Arg0, Path: Arg1, NewDir: Arg2, NewPath: Arg3},
	{Number: unix.SYS_RENAMEAT2, Op: OpRename, Dir: Arg0, Path: Arg1, NewDir: Arg2, NewPath: Arg3, Flags: Arg4},
	{Number: unix.SYS_LINKAT, Op: OpLink, Dir: Arg0, Path: Arg1, NewDir: Arg2, NewPath: Arg3, Flags: Arg4},
	{Number: unix.SYS_SYMLINKAT, Op: OpSymlink, Target: Arg0, Dir: Arg1, Path: Arg2},
	{Number: unix.SYS_MKDIRAT, Op: OpMkdir, Dir: Arg0, Path: Arg1, Mode: Arg2},
	{Number: unix.SYS_MKNODAT, Op: OpMknod, Dir: Arg0, Path: Arg1, Mode: Arg2, Device: Arg3},
	{Number: unix.SYS_TRUNCATE, Op: OpTruncate, Path: Arg0, Length: Arg1},
	{Number: unix.SYS_SETXATTR, Op: OpSetXattr, Path: Arg0},
	{Number: unix.SYS_LSETXATTR, Op: OpSetXattr, Path: Arg0, ImpliedFlags: unix.AT_SYMLINK_NOFOLLOW},
	{Number: unix.SYS_FSETXATTR, Op: OpSetXattr, Dir: Arg0, ImpliedFlags: unix.AT_EMPTY_PATH},
	{Number: unix.SYS_REMOVEXATTR, Op: OpRemoveXattr, Path: Arg0},
	{Number: unix.SYS_LREMOVEXATTR, Op: OpRemoveXattr, Path: Arg0, ImpliedFlags: unix.AT_SYMLINK_NOFOLLOW},
	{Number: unix.SYS_FREMOVEXATTR, Op: OpRemoveXattr, Dir: Arg0, ImpliedFlags: unix.AT_EMPTY_PATH},
	{Number: unix.SYS_BIND, Op: OpBind},
	{Number: unix.SYS_FLOCK, Op: OpLock},
	{Number: unix.SYS_FCNTL, Op: OpLock},
}

// FileCalls returns the calls that this package can decode on this architecture.
// openat2, io_uring and the *xattrat calls are not among them.
func FileCalls() []Call { return slices.Concat(commonCalls[:], legacyCalls[:]) }

// Lookup returns the one of [FileCalls] that has a number, or nil.
func Lookup(number uint32) *Call {
	for _, table := range [...][]Call{commonCalls[:], legacyCalls[:]} {
		for i := range table {
			if table[i].Number == number {
				return &table[i]
			}
		}
	}
	return nil
}
