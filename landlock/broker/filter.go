//go:build linux

package broker

import (
	"os"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
)

// Listen installs the broker's filter on the calling thread, which must have no_new_privs set.
// From then on, that thread's own file calls wait until [Broker.Serve] has the listener.
func Listen(features seccomp.Features) (*seccomp.Listener, error) {
	return seccomp.Listen(filter(), features)
}

// identityCalls change a process's user or groups. The broker lets them through, and from then on
// takes on each caller's identity for the length of its call.
var identityCalls = [...]uint32{
	unix.SYS_SETUID, unix.SYS_SETREUID, unix.SYS_SETRESUID, unix.SYS_SETFSUID,
	unix.SYS_SETGID, unix.SYS_SETREGID, unix.SYS_SETRESGID, unix.SYS_SETFSGID,
	unix.SYS_SETGROUPS,
}

// unsupportedCalls fail with ENOSYS. Programs expect that of older kernels, and do without them.
var unsupportedCalls = [...]uint32{
	// These would reach files without the broker.
	unix.SYS_OPENAT2, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_ACCT,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_FSOPEN, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR,
	unix.SYS_SETXATTRAT, unix.SYS_REMOVEXATTRAT,
	// A command's own Landlock rules would not hold for the files that the broker opens for it.
	unix.SYS_LANDLOCK_CREATE_RULESET,
}

// lastReviewedCall is the newest call that has been checked for a way to open a file.
// Higher numbers, which include the x32 calls, fail with ENOSYS.
const lastReviewedCall = unix.SYS_RSEQ_SLICE_YIELD

// filter returns the broker's seccomp filter.
func filter() seccomp.Program {
	allow, notify, unsupported := seccomp.Allow(), seccomp.Notify(), seccomp.Fail(unix.ENOSYS)
	rules := []seccomp.Program{
		seccomp.IfAbove(lastReviewedCall, unsupported),

		seccomp.IfEqual(unix.SYS_FTRUNCATE, notify), // only for the observer

		// A lock that does not wait could fail on a file that the command has closed, and a worker has not yet.
		// Such calls go to the broker, which delays them until then. See [ordering.awaitCloses].
		seccomp.IfEqual(unix.SYS_FLOCK, seccomp.LoadArg(seccomp.Arg1),
			seccomp.IfAnyBit(unix.LOCK_NB, notify),
			allow),
		seccomp.IfEqual(unix.SYS_FCNTL, seccomp.LoadArg(seccomp.Arg1),
			seccomp.IfEqual(unix.F_OFD_GETLK, notify),
			seccomp.IfEqual(unix.F_OFD_SETLK, notify),
			seccomp.IfEqual(unix.F_SETLEASE, notify),
			allow),
	}
	for _, call := range seccomp.FileCalls() {
		switch {
		case call.Op == seccomp.OpLock: // decided above
		case call.Op == seccomp.OpOpen && call.Flags != seccomp.NoArg:
			rules = append(rules, openRule(call))
		default:
			rules = append(rules, seccomp.IfEqual(call.Number, notify))
		}
	}
	for _, number := range unsupportedCalls {
		rules = append(rules, seccomp.IfEqual(number, unsupported))
	}
	if os.Geteuid() == 0 { // Under no_new_privs, nobody else can become another user.
		for _, number := range identityCalls {
			rules = append(rules, seccomp.IfEqual(number, notify))
		}
	}
	rules = append(rules,
		// The broker resolves absolute paths from its own root directory.
		seccomp.IfEqual(unix.SYS_CHROOT, seccomp.Fail(unix.EPERM)),

		// Once the supervisor has gone, a listener of the command's own could let every call through.
		seccomp.IfEqual(unix.SYS_SECCOMP, seccomp.LoadArg(seccomp.Arg1),
			seccomp.IfAnyBit(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, seccomp.Fail(unix.EBUSY)),
			allow),

		// The broker could not read the memory of a process that is not dumpable, so this succeeds and does nothing.
		seccomp.IfEqual(unix.SYS_PRCTL, seccomp.LoadArg(seccomp.Arg0),
			seccomp.IfEqual(unix.PR_SET_DUMPABLE, seccomp.Fail(0)),
			allow),
	)
	return seccomp.Filter(unsupported, rules...)
}

// openRule sends an open to the broker, unless it can reach no file's content: one with O_PATH, or of a directory.
// The filter can trust the flags, because they are in a register, which no other thread can change.
func openRule(call seccomp.Call) seccomp.Program {
	const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY // O_TMPFILE includes the bit of O_DIRECTORY.
	return seccomp.IfEqual(call.Number, seccomp.LoadArg(call.Flags),
		seccomp.IfAnyBit(unix.O_PATH, seccomp.Allow()),
		seccomp.IfAnyBit(creates, seccomp.Notify()),
		seccomp.IfAnyBit(unix.O_DIRECTORY, seccomp.Allow()),
		seccomp.Notify())
}
