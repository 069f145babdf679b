//go:build linux

package landlock

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// largeFile is O_LARGEFILE, which musl passes and the unix package defines as 0.
const largeFile = 0x8000

// oldCalls are the calls without a directory argument, which newer architectures lack.
var oldCalls = [...]call{
	{unix.SYS_OPEN, opOpen, layout{cwd, 0, none, none, 1, 2}, 0},
	{unix.SYS_CREAT, opOpen, layout{cwd, 0, none, none, none, 1}, unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC},
	{unix.SYS_UNLINK, opUnlink, layout{cwd, 0, none, none, none, none}, 0},
	{unix.SYS_RMDIR, opUnlink, layout{cwd, 0, none, none, none, none}, unix.AT_REMOVEDIR},
	{unix.SYS_RENAME, opRename, layout{cwd, 0, cwd, 1, none, none}, 0},
	{unix.SYS_LINK, opLink, layout{cwd, 0, cwd, 1, none, none}, 0},
	{unix.SYS_SYMLINK, opSymlink, layout{cwd, 1, cwd, 0, none, none}, 0},
	{unix.SYS_MKDIR, opMkdir, layout{cwd, 0, none, none, none, 1}, 0},
	{unix.SYS_MKNOD, opMknod, layout{cwd, 0, none, none, 2, 1}, 0},
}
