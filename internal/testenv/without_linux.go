package testenv

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// execWithout becomes argv, under a seccomp filter that takes a feature away.
func execWithout(feature Feature, argv []string) error {
	const number, firstArgument = 0, 16 // offsets in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, k uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: skip}
	}
	result := func(k uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: k} }
	refuse := result(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))

	filter := []unix.SockFilter{load(number)}
	switch feature {
	case Namespaces:
		filter = append(filter, skipUnless(unix.BPF_JEQ, unix.SYS_UNSHARE, 1), refuse,
			skipUnless(unix.BPF_JEQ, unix.SYS_CLONE, 3), load(firstArgument),
			skipUnless(unix.BPF_JSET, unix.CLONE_NEWUSER|unix.CLONE_NEWNS, 1), refuse)
	case Mounting:
		filter = append(filter, skipUnless(unix.BPF_JEQ, unix.SYS_MOUNT, 1), refuse)
	case Binding:
		filter = append(filter, skipUnless(unix.BPF_JEQ, unix.SYS_BIND, 1), refuse)
	case Listener:
		filter = append(filter, skipUnless(unix.BPF_JEQ, unix.SYS_SECCOMP, 3), load(firstArgument+8),
			skipUnless(unix.BPF_JSET, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, 1), result(unix.SECCOMP_RET_ERRNO|uint32(unix.EBUSY)))
	case Landlock:
		filter = append(filter, skipUnless(unix.BPF_JEQ, unix.SYS_LANDLOCK_CREATE_RULESET, 1), result(unix.SECCOMP_RET_ERRNO|uint32(unix.ENOSYS)))
	}
	filter = append(filter, result(unix.SECCOMP_RET_ALLOW))

	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(path, argv, os.Environ())
}
