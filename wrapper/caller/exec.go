// Package caller is the process that stands in for a command while a supervisor runs it.
//
// [Exec] starts a supervisor, and is then the first caller. Inside a sandbox, [Ask] uses the supervisor
// that is already there. Either way the caller passes signals on, and ends as the command does.
package caller

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/atopen"
	"guard/internal/cmdline"
	"guard/internal/proc"
	"guard/wrapper/platform"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// Exec runs guard exec with args, which parsed as e, and returns the exit status.
// It returns when the command ends, even if the supervisor stays for a background job.
func Exec(args []string, e cmdline.Exec) (int, error) {
	argv := append([]string{"guard", "exec"}, args...)
	if e.Redact && protocol.Confined() && isRegularFile(syscall.Stdout) {
		return 0, errors.New("inside a confined command, --redact cannot filter what goes to a file\n" +
			"leave it out, or put it on the outermost guard exec and redirect that")
	}
	if !e.Caller {
		status, asked, err := Ask(argv, e.Argv)
		if asked {
			return status, err
		}
	}
	if e.Unconfined && platform.IsTerminal(syscall.Stdout) {
		return 0, process.Become(e.Argv) // The user is at the keyboard, and sudo wants the real terminal.
	}
	r, err := protocol.NewRequest(argv)
	if err != nil {
		return 0, err
	}
	for _, fd := range r.Files {
		unix.CloseOnExec(fd) // The supervisor gets them in the request, and must not inherit them as well.
	}
	restoreTerminal := func() {}
	if !e.Caller { // An agent's terminal is not guard's to change.
		restoreTerminal = saveTerminal()
	}
	var status int
	_, err = tryLaunchModes(func(mode platform.LaunchMode) (err error) {
		status, err = launch(*r, e.Caller, mode)
		return err
	})
	if status == atopen.StatusStopped {
		restoreTerminal()
	}
	dieIfInterrupted(status)
	return status, err
}

func isRegularFile(fd int) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG
}

// launch starts a supervisor and has it run r. With rerunsShell, the command is the calling shell's script.
func launch(r protocol.Request, rerunsShell bool, mode platform.LaunchMode) (int, error) {
	usePTY := platform.IsTerminal(syscall.Stdout)
	conn, pid, err := startSupervisor(mode, usePTY)
	if err != nil {
		return 0, err
	}
	defer conn.Close()

	// The rest of the request is put together while the supervisor starts, to save time.
	if rerunsShell {
		if err := addCallingShell(&r); err != nil {
			return 0, err
		}
	}
	relay := &relay{conn: conn, first: true}
	switch {
	case usePTY:
		relay.terminal, err = openTerminal(&r)
		if err != nil {
			return 0, err
		}
		defer relay.terminal.close()
	case rerunsShell:
		r.Group, relay.sharesSignals = syscall.Getpgrp(), true // An agent signals the whole process group.
	default:
		relay.chooseGroup(&r)
	}
	status, err := relay.run(&r)
	if refused, ok := errors.AsType[refusal](err); ok {
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		return 0, refusal{namespaced: mode.Namespaced, cause: refused.cause}
	}
	return status, err
}

// addCallingShell adds the program and the arguments of the parent process to r.
func addCallingShell(r *protocol.Request) (err error) {
	r.ShellProgram, err = proc.Program(os.Getppid())
	if err != nil {
		return fmt.Errorf("cannot read the calling shell's script: %w", err)
	}
	r.ShellArgv, err = proc.Args(os.Getppid())
	return err
}
