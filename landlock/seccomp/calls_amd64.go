//go:build linux

package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// LargeFile is the kernel's O_LARGEFILE, which musl passes to every open and the unix package defines as 0.
const LargeFile = 0x8000

// legacyCalls are the calls without a directory argument, which newer architectures lack.
var legacyCalls = [...]Call{
	{Number: unix.SYS_OPEN, Op: OpOpen, Path: Arg0, Flags: Arg1, Mode: Arg2},
	{Number: unix.SYS_CREAT, Op: OpOpen, Path: Arg0, Mode: Arg1, ImpliedFlags: creatFlags},
	{Number: unix.SYS_UNLINK, Op: OpUnlink, Path: Arg0},
	{Number: unix.SYS_RMDIR, Op: OpUnlink, Path: Arg0, ImpliedFlags: unix.AT_REMOVEDIR},
	{Number: unix.SYS_RENAME, Op: OpRename, Path: Arg0, NewPath: Arg1},
	{Number: unix.SYS_LINK, Op: OpLink, Path: Arg0, NewPath: Arg1},
	{Number: unix.SYS_SYMLINK, Op: OpSymlink, Target: Arg0, Path: Arg1},
	{Number: unix.SYS_MKDIR, Op: OpMkdir, Path: Arg0, Mode: Arg1},
	{Number: unix.SYS_MKNOD, Op: OpMknod, Path: Arg0, Mode: Arg1, Device: Arg2},
}

const creatFlags = unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC
