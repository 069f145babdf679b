package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// Start starts the request's command, unconfined, in a process that has no [Family].
func Start(r *protocol.Request) (*Process, error) {
	pid, p, err := fork(r, nil)
	if err != nil {
		return nil, err
	}
	go func() {
		var status syscall.WaitStatus
		for {
			_, err := syscall.Wait4(pid, &status, 0, nil)
			if !errors.Is(err, syscall.EINTR) {
				break
			}
		}
		p.Events <- EventOf(status)
	}()
	return p, nil
}

// fork starts the request's command from the calling thread, through launcher unless that is nil.
func fork(r *protocol.Request, launcher platform.Launcher) (pid int, p *Process, err error) {
	program := r.Program
	if program == "" {
		program, err = LookPath(r.Argv[0], r.Env)
		if err != nil {
			return 0, nil, err
		}
	}
	attr := attributes(r)
	err = execute(program, r.Argv, func(program string, argv []string) (err error) {
		if launcher != nil {
			if err := checkRunnable(program); err != nil {
				return err
			}
			argv = append(launcher(program, r.Env), argv[1:]...)
			program = argv[0]
		}
		pid, err = syscall.ForkExec(program, argv, attr)
		if errors.Is(err, syscall.EPERM) && attr.Sys.Pgid != 0 {
			attr.Sys.Pgid = 0 // The caller's group is in another session, and cannot be joined.
			pid, err = syscall.ForkExec(program, argv, attr)
		}
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	if leadsGroup := attr.Sys.Pgid == 0; leadsGroup {
		return pid, New(-pid), nil
	}
	return pid, New(pid), nil
}

func attributes(r *protocol.Request) *syscall.ProcAttr {
	const closed = ^uintptr(0)
	attr := &syscall.ProcAttr{Dir: r.Dir, Env: r.Env, Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: r.Group}}
	for number, fd := range r.Files {
		for number >= len(attr.Files) {
			attr.Files = append(attr.Files, closed)
		}
		attr.Files[number] = uintptr(fd)
	}
	if r.Terminal != nil {
		attr.Sys.Foreground, attr.Sys.Ctty = true, r.Terminal.Slave
	}
	return attr
}

// checkRunnable returns the error that execve would. A launcher gives one exit status for all such errors.
func checkRunnable(program string) error {
	if fsys.IsDir(program) {
		return syscall.EACCES
	}
	return unix.Access(program, unix.X_OK)
}

// Become replaces this process with a command. It returns only if that fails.
func Become(argv []string) error {
	program, err := LookPath(argv[0], os.Environ())
	if err != nil {
		return err
	}
	return execute(program, argv, func(program string, argv []string) error {
		return syscall.Exec(program, argv, os.Environ())
	})
}

// execute has start run a program. Like a shell, it gives a script without #! to sh, and fails with 126 or 127.
func execute(program string, argv []string, start func(program string, argv []string) error) error {
	err := start(program, argv)
	if errors.Is(err, syscall.ENOEXEC) {
		err = start("/bin/sh", append([]string{"sh", program}, argv[1:]...))
	}
	if err == nil {
		return nil
	}
	failure := &protocol.Failure{Status: protocol.StatusCannotRun, Reason: fmt.Sprintf("%s: %v", argv[0], err)}
	if errors.Is(err, syscall.ENOENT) {
		failure.Status = protocol.StatusNotFound
	}
	return failure
}
