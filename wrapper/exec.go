// Package wrapper is guard exec: it runs a command confined, and is otherwise invisible.
//
// [Exec] starts a supervisor and waits for the command's status. The supervisor makes the sandbox,
// filters the output, and runs for the command whatever needs more than the sandbox gives.
// It stays for as long as anything that the command started does, while Exec returns at once.
package wrapper

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/cmdline"
	"guard/internal/ipc"
	"guard/internal/proc"
)

// SuperviseCommand is the hidden subcommand that calls [Supervise].
const SuperviseCommand = "__supervise"

// Exec runs guard exec with args, which parsed as e, and returns the exit status.
func Exec(args []string, e cmdline.Exec) (int, error) {
	argv := append([]string{"guard", "exec"}, args...)
	if e.Redact && os.Getenv(supervisorVariable) != "" && isRegularFile(1) {
		return 0, errors.New("inside a confined command, --redact cannot filter what goes to a file\n" +
			"leave it out, or put it on the outermost guard exec and redirect that")
	}
	if !e.Caller {
		if status, asked, err := Ask(argv, e.Argv); asked {
			return status, err
		}
	}
	if e.Unconfined && isTerminal(1) {
		return 0, become(e.Argv) // The user is at the keyboard, and sudo wants the real terminal.
	}
	r, err := newRequest(argv)
	if err != nil {
		return 0, err
	}
	for _, fd := range r.files {
		unix.CloseOnExec(fd)
	}
	var status int
	_, err = eachWay(func(w way) (err error) {
		status, err = launch(*r, e.Caller, w)
		return err
	})
	dieIfInterrupted(status)
	return status, err
}

func isRegularFile(fd int) bool {
	var st unix.Stat_t
	return unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG
}

// eachWay calls try with each way of starting the supervisor, best first, until one is not refused.
// passedOver says why the better ones were refused.
func eachWay(try func(way) error) (passedOver, err error) {
	for _, w := range ways() {
		err := try(w)
		r, refused := errors.AsType[refusal](err)
		if !refused {
			return passedOver, err
		}
		passedOver = r.join(passedOver)
	}
	return nil, fmt.Errorf("cannot confine commands here: %w\n%s", passedOver, noBackendHint)
}

// A Backend is how commands are confined on this machine.
type Backend struct {
	Name   string
	Detail string
	Why    error // why not a better one, if there is one
}

// Probe finds the back end by starting a supervisor, as guard exec would.
func Probe() (b Backend, err error) {
	b.Why, err = eachWay(func(w way) error {
		conn, pid, err := startSupervisor(w, false)
		if err != nil {
			return err
		}
		defer conn.Close()
		tell(conn, describe)
		m, err := conn.Receive()
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		if m.Kind == refused {
			return refusal{w.namespaced, m.Text(0)}
		}
		b = Backend{Name: m.Text(0), Detail: m.Text(1)}
		return err
	})
	return b, err
}

// A refusal says why one way of starting the supervisor does not work here.
type refusal struct {
	namespaced bool
	cause      string
}

func (r refusal) Error() string {
	if r.namespaced {
		return "no mount namespace (" + r.cause + ")"
	}
	return r.cause
}

func (r refusal) join(earlier error) error {
	if earlier == nil || r.namespaced {
		return r
	}
	return fmt.Errorf("%w, and %w", earlier, r)
}

// A way is how the supervisor is started.
type way struct {
	attr       syscall.SysProcAttr
	namespaced bool
}

func startSupervisor(w way, ownSession bool) (conn *ipc.Conn, pid int, err error) {
	conn, theirs, err := ipc.Pair()
	if err != nil {
		return nil, 0, err
	}
	defer theirs.Close()
	// Out of the caller's process group, it is still there to clear up when that group is killed.
	w.attr.Setsid, w.attr.Setpgid = ownSession, !ownSession
	pid, err = syscall.ForkExec(selfProgram(), []string{"guard", SuperviseCommand, strconv.FormatBool(w.namespaced)},
		&syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{uintptr(theirs.FD), 2, 2}, Sys: &w.attr})
	if err != nil {
		conn.Close()
		return nil, 0, refusal{w.namespaced, err.Error()}
	}
	return conn, pid, nil
}

func launch(r request, caller bool, w way) (int, error) {
	usePTY := isTerminal(1)
	conn, pid, err := startSupervisor(w, usePTY)
	if err != nil {
		return 0, err
	}
	defer conn.Close()

	// All that follows happens while the supervisor starts.
	if caller {
		if r.shell, err = callingShell(); err != nil {
			return 0, err
		}
	}
	a := &attendant{conn: conn, first: true}
	switch {
	case usePTY:
		if a.terminal, err = openTerminal(&r); err != nil {
			return 0, err
		}
		defer a.terminal.close()
	case caller:
		r.group, a.deaf = syscall.Getpgrp(), true // The client signals the whole group.
	default:
		a.share(&r)
	}
	status, err := a.attend(&r)
	if r, ok := errors.AsType[refusal](err); ok {
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		return 0, refusal{w.namespaced, r.cause}
	}
	return status, err
}

// callingShell returns the program and the arguments of the parent process.
func callingShell() ([]string, error) {
	program, err := proc.Program(os.Getppid())
	if err != nil {
		return nil, fmt.Errorf("cannot read the calling shell's script: %w", err)
	}
	args, err := proc.Args(os.Getppid())
	return append([]string{program}, args...), err
}

// Ask has the supervisor run argv, if this process is in a sandbox and asked is true.
// Should argv need nothing more than this process has, Ask becomes the command local instead.
func Ask(argv, local []string) (status int, asked bool, err error) {
	status, asked, err = ask(argv, "")
	if errors.Is(err, errInPlace) && local != nil {
		err = become(local)
	}
	return status, asked, err
}

func ask(argv []string, program string) (status int, asked bool, err error) {
	conn, addr := dial()
	if conn == nil {
		return 0, false, nil
	}
	defer conn.Close()
	r, err := newRequest(argv)
	if err != nil {
		return 0, true, err
	}
	r.token, r.program = addr.token, program
	a := &attendant{conn: conn}
	a.share(r)
	status, err = a.attend(r)
	dieIfInterrupted(status)
	return status, true, err
}

// become replaces this process with a command. It returns only an error.
func become(argv []string) error {
	program, err := lookPath(argv[0], os.Environ())
	if err != nil {
		return err
	}
	_, err = execute(program, argv, func(program string, argv []string) (int, error) {
		return 0, syscall.Exec(program, argv, os.Environ())
	})
	return err
}
