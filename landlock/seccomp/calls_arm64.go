//go:build linux

package seccomp

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// LargeFile is the kernel's O_LARGEFILE, which musl passes to every open and the unix package defines as 0.
const LargeFile = 0x20000

// legacyCalls is empty, because arm64 has only the calls that take a directory.
var legacyCalls [0]Call
