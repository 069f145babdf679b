//go:build linux

package thread

import (
	"os"

	"golang.org/x/sys/unix"
)

// A CapabilitySet has bit 1<<unix.CAP_X set for each capability in it. See capabilities(7).
type CapabilitySet uint64

// unsafeCapabilities would let root read a file under a mask, or the memory of a process outside the sandbox.
const unsafeCapabilities CapabilitySet = 1<<unix.CAP_SYS_ADMIN | // mount, open_tree, setns
	1<<unix.CAP_DAC_READ_SEARCH | // open_by_handle_at; CAP_DAC_OVERRIDE covers its everyday use
	1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_PERFMON | 1<<unix.CAP_BPF | // other processes' memory and environment
	1<<unix.CAP_MKNOD | // a new device file for a disk
	1<<unix.CAP_CHECKPOINT_RESTORE | // /proc/PID/map_files
	1<<unix.CAP_SYS_RAWIO | 1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_SYS_BOOT // the kernel itself

// DropCapabilities takes capabilities away from the calling thread for good.
// Root loses those that lead out of a sandbox, apart from rootKeeps. Any other user loses all.
//
// If the thread has no_new_privs set, no program that it starts can regain them.
func DropCapabilities(rootKeeps CapabilitySet) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var halves [2]unix.CapUserData // the low and the high 32 bits
	if err := unix.Capget(&header, &halves[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	var keep CapabilitySet
	if os.Geteuid() == 0 {
		keep = ^unsafeCapabilities | rootKeeps
	}
	for i := range halves {
		bits := uint32(keep >> (32 * i))
		halves[i].Effective &= bits
		halves[i].Permitted &= bits
		halves[i].Inheritable &= bits // The kernel removes the same bits from the ambient set.
	}
	return os.NewSyscallError("capset", unix.Capset(&header, &halves[0]))
}
