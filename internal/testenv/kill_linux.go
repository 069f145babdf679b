package testenv

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// steps are the system calls by which a program changes a file or a terminal, or tells another process something.
var steps = []uint64{
	unix.SYS_WRITE, unix.SYS_FSYNC, unix.SYS_FCHMOD, unix.SYS_MKDIRAT, unix.SYS_LINKAT,
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT,
	unix.SYS_SENDMSG, unix.SYS_RECVMSG, unix.SYS_IOCTL, unix.SYS_EXECVE, unix.SYS_EXIT_GROUP,
}

// KillAt runs cmd, and kills one process just before its step'th step, counted from 0: cmd's own if victim is 0,
// else the victim'th that it starts, directly or not. It reports whether that process got so far,
// and returns only when every one of them has ended.
func (w *World) KillAt(cmd *exec.Cmd, victim, step int) (killed bool) {
	w.t.Helper()
	// A tracer waits for any child, so it has to be a process of its own.
	cmd.Path = filepath.Join(Root(), killProgram)
	cmd.Args = append([]string{cmd.Path, strconv.Itoa(victim), strconv.Itoa(step)}, cmd.Args...)
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() == statusSpared {
		return false
	}
	Need(w.t, cmd.ProcessState.ExitCode() != statusNoTrace, "ptrace")
	w.check(err)
	return true
}

// The exit statuses of killProgram, besides 0 for a kill.
const (
	statusSpared  = 10
	statusNoTrace = 11
)

// killAt is the main function of killProgram.
func killAt(args []string) int {
	victim, _ := strconv.Atoi(args[0])
	step, _ := strconv.Atoi(args[1])
	runtime.LockOSThread() // Only the thread that starts a process can trace it.
	pid, err := syscall.ForkExec(args[2], args[2:], &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Ptrace: true},
	})
	if err != nil {
		return statusNoTrace
	}
	t := tracer{victim: victim, stepsLeft: step, processes: []int{pid}, threads: map[int]bool{}}
	t.run()
	if !t.killed {
		return statusSpared
	}
	return 0
}

// A tracer follows a process and all that it starts; see ptrace(2).
type tracer struct {
	victim    int   // an index into processes
	stepsLeft int   // how many more steps the victim may take
	processes []int // in the order in which they started
	threads   map[int]bool
	killed    bool
}

// run returns when no traced process is left.
func (t *tracer) run() {
	const syscallStop = unix.SIGTRAP | 0x80 // with PTRACE_O_TRACESYSGOOD
	for {
		var status unix.WaitStatus
		tid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		} else if err != nil || !status.Stopped() {
			continue
		}
		passOn := 0
		switch signal := status.StopSignal(); {
		case !t.threads[tid]: // Each thread starts stopped.
			t.follow(tid)
		case signal == syscallStop:
			t.countStep(tid)
		case signal != unix.SIGTRAP:
			passOn = int(signal)
		}
		_ = unix.PtraceSyscall(tid, passOn)
	}
}

// follow starts to trace a new thread, and what it starts in turn.
func (t *tracer) follow(tid int) {
	const children = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	t.threads[tid] = true
	_ = unix.PtraceSetOptions(tid, children|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_EXITKILL)
	isFirstThread := inProcess(tid, tid)
	if isFirstThread && !slices.Contains(t.processes, tid) {
		t.processes = append(t.processes, tid)
	}
}

// countStep looks at a thread that has stopped at a system call, and kills the victim if that call is one too many.
func (t *tracer) countStep(tid int) {
	if t.killed || t.victim >= len(t.processes) {
		return
	}
	victim := t.processes[t.victim]
	if !entersStep(tid) || !inProcess(tid, victim) {
		return
	}
	t.stepsLeft--
	if t.stepsLeft < 0 {
		t.killed = unix.Kill(victim, unix.SIGKILL) == nil
	}
}

// inProcess reports whether a thread belongs to a process.
func inProcess(tid, pid int) bool { return unix.Tgkill(pid, tid, 0) == nil }

// entersStep reports whether a stopped thread is about to make one of the calls in steps.
func entersStep(tid int) bool {
	var info struct { // struct ptrace_syscall_info
		op     uint8
		_      [23]byte
		number uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY && slices.Contains(steps, info.number)
}
