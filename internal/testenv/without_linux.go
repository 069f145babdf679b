package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The offsets in struct seccomp_data; see seccomp(2).
const (
	callNumber     = 0
	firstArgument  = 16
	secondArgument = 24
)

// filterWithout returns a seccomp filter that takes a feature away.
func filterWithout(feature Feature) []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, k uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: skip}
	}
	result := func(k uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: k} }
	fail := func(errno unix.Errno) unix.SockFilter { return result(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

	filter := []unix.SockFilter{load(callNumber)}
	refuse := func(call uint32, errno unix.Errno) {
		filter = append(filter, skipUnless(unix.BPF_JEQ, call, 1), fail(errno))
	}
	// refuseFlags loads an argument in place of the call's number, so no other rule may follow it.
	refuseFlags := func(call, argument, flags uint32, errno unix.Errno) {
		filter = append(filter,
			skipUnless(unix.BPF_JEQ, call, 3), load(argument), skipUnless(unix.BPF_JSET, flags, 1), fail(errno))
	}
	switch feature {
	case Namespaces:
		refuse(unix.SYS_UNSHARE, unix.EPERM)
		refuseFlags(unix.SYS_CLONE, firstArgument, unix.CLONE_NEWUSER|unix.CLONE_NEWNS, unix.EPERM)
	case Mounting:
		refuse(unix.SYS_MOUNT, unix.EPERM)
	case Binding:
		refuse(unix.SYS_BIND, unix.EPERM)
	case Listener:
		refuseFlags(unix.SYS_SECCOMP, secondArgument, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, unix.EBUSY)
	case Landlock:
		refuse(unix.SYS_LANDLOCK_CREATE_RULESET, unix.ENOSYS)
	}
	return append(filter, result(unix.SECCOMP_RET_ALLOW))
}

// execWithout replaces this process with argv, under a seccomp filter that takes a feature away.
func execWithout(feature Feature, argv []string) error {
	runtime.LockOSThread() // The filter belongs to the thread, which then has to be the one that calls exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	filter := filterWithout(feature)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}
