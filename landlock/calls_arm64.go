//go:build linux

package landlock

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

const largeFile = 0x20000

var oldCalls [0]call
