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
	unix.SYS_WRITE, unix.SYS_FSYNC, unix.SYS_FCHMOD, unix.SYS_MKDIRAT, unix.SYS_LINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT,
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
	pid, err := syscall.ForkExec(args[2], args[2:], &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Ptrace: true}})
	switch {
	case err != nil:
		return statusNoTrace
	case !trace(pid, victim, step):
		return statusSpared
	}
	return 0
}

func trace(pid, victim, step int) (killed bool) {
	processes, threads := []int{pid}, map[int]bool{}
	for {
		var status unix.WaitStatus
		tid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return killed
		} else if err != nil || !status.Stopped() {
			continue
		}
		signal := 0
		switch stop := status.StopSignal(); {
		case !threads[tid]: // Each starts stopped.
			threads[tid] = true
			_ = unix.PtraceSetOptions(tid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEFORK|unix.PTRACE_O_TRACEVFORK|
				unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_EXITKILL)
			if inProcess(tid, tid) && !slices.Contains(processes, tid) {
				processes = append(processes, tid)
			}
		case stop == unix.SIGTRAP|0x80:
			if !killed && victim < len(processes) && entersStep(tid) && inProcess(tid, processes[victim]) {
				if step--; step < 0 {
					killed = unix.Kill(processes[victim], unix.SIGKILL) == nil
				}
			}
		case stop != unix.SIGTRAP:
			signal = int(stop)
		}
		_ = unix.PtraceSyscall(tid, signal)
	}
}

func inProcess(tid, pid int) bool { return unix.Tgkill(pid, tid, 0) == nil }

func entersStep(tid int) bool {
	var info struct { // struct ptrace_syscall_info
		op     uint8
		_      [23]byte
		number uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(tid), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return errno == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY && slices.Contains(steps, info.number)
}
