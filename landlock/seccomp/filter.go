//go:build linux

// Package seccomp lets a supervisor intercept the file system calls of the processes that it starts.
// It holds the mechanism, seccomp_unotify(2), and no policy.
//
// Build a filter with [Filter], and install it with [Listen] on the thread that will start the command.
// A [Server] then hands each intercepted call to a [Handler] as a [Task]. The handler can read the call's
// arguments ([Task.Operands]) and find the files that they name ([Task.Resolve]), and answers through the [Listener].
//
// A task can change its memory and its files at any moment. A handler that checks a path and then calls
// [Listener.Continue] therefore guards against mistakes only. To enforce a policy, it has to resolve the path
// to a descriptor, check that file, and do the call itself.
package seccomp

import (
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// A Program is a sequence of classic BPF instructions. The If functions test the value that was loaded last.
type Program []unix.SockFilter

// These are the offsets of the fields of struct seccomp_data. See seccomp(2).
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// Filter returns a whole filter, which runs rules with the system call's number loaded.
// A call that no rule decides is allowed. A rule that loads an argument must decide in every case.
//
// Calls of another architecture, such as 32-bit x86, have other numbers, so they get the action foreign.
func Filter(foreign Program, rules ...Program) Program {
	native := IfEqual(auditArch, load(offsetNumber), slices.Concat(rules...), Allow())
	return slices.Concat(load(offsetArch), native, foreign)
}

// LoadArg loads the low 32 bits of one of the call's arguments.
func LoadArg(arg Arg) Program { return load(offsetArgs + 8*uint32(arg-Arg0)) }

// IfEqual runs then if the loaded value is k.
func IfEqual(k uint32, then ...Program) Program { return branch(unix.BPF_JEQ, k, then) }

// IfAbove runs then if the loaded value is greater than k.
func IfAbove(k uint32, then ...Program) Program { return branch(unix.BPF_JGT, k, then) }

// IfAnyBit runs then if the loaded value has any of the bits of mask set.
func IfAnyBit(mask uint32, then ...Program) Program { return branch(unix.BPF_JSET, mask, then) }

// Allow lets the kernel do the call.
func Allow() Program { return action(unix.SECCOMP_RET_ALLOW) }

// Notify makes the call wait for an answer from the listener.
func Notify() Program { return action(unix.SECCOMP_RET_USER_NOTIF) }

// Fail makes the call return errno without running. With errno 0, it appears to succeed.
func Fail(errno unix.Errno) Program { return action(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

func load(offset uint32) Program {
	return Program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func action(value uint32) Program {
	return Program{{Code: unix.BPF_RET | unix.BPF_K, K: value}}
}

// branch returns a conditional jump over then. It panics if then is too long for the jump's 8-bit offset,
// because the jump would land inside it, and the filter would decide wrongly.
func branch(test uint16, k uint32, then []Program) Program {
	body := slices.Concat(then...)
	if len(body) > math.MaxUint8 {
		panic("seccomp: a branch of the filter has more than 255 instructions")
	}
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jf: uint8(len(body))}
	return append(Program{jump}, body...)
}
