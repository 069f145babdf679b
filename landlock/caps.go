//go:build linux

package landlock

import (
	"os"

	"guard/internal/fsys"

	"golang.org/x/sys/unix"
)

// escapes are the capabilities with which root could get under a mask or into another process.
const escapes = 1<<unix.CAP_SYS_ADMIN | // mount, open_tree, setns
	1<<unix.CAP_DAC_READ_SEARCH | // open_by_handle_at; CAP_DAC_OVERRIDE covers its everyday use
	1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_PERFMON | 1<<unix.CAP_BPF | // other processes' memory and environment
	1<<unix.CAP_MKNOD | // a new name for a disk
	1<<unix.CAP_CHECKPOINT_RESTORE | 1<<unix.CAP_SYS_RAWIO | 1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_SYS_BOOT

// dropCapabilities leaves this thread none of the escapes if it is root's, and otherwise nothing.
// With no_new_privs set, no program that it starts can gain one back.
func dropCapabilities(but uint64) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	var keep uint64
	if os.Geteuid() == 0 {
		keep = ^uint64(escapes) | but
	}
	for i := range sets {
		word := uint32(keep >> (32 * i))
		sets[i].Effective &= word
		sets[i].Permitted &= word
		sets[i].Inheritable &= word // which clears the ambient set too
	}
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

// disks lists the block devices, through which root could read any file.
func disks() (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	entries, _ := fsys.List("/dev", -1)
	for _, e := range entries {
		if e.Type() == os.ModeDevice {
			paths = append(paths, "/dev/"+e.Name())
		}
	}
	return paths
}
