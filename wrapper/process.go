package wrapper

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/ipc"
	"guard/seatbelt"
)

// An event is a process stopping, or ending with a shell's idea of an exit status.
type event struct {
	stopped bool
	status  int
}

func eventOf(status syscall.WaitStatus) event {
	if status.Signaled() {
		return event{status: 128 + int(status.Signal())}
	}
	// On macOS, Stopped is false after SIGSTOP (Go's syscall/syscall_bsd.go).
	return event{stopped: !status.Exited(), status: status.ExitStatus()}
}

// A process is a command that has been started for a caller.
type process struct {
	target int // what to signal: its id, or its own group's if negative
	events chan event
	onStop func()
	token  string // of its box
}

func (r *request) process(pid int) *process {
	if r.group == 0 {
		pid = -pid
	}
	return &process{target: pid, events: make(chan event, 8)}
}

// report keeps the caller informed until the process ends, and returns its status.
// A caller that is killed outright takes the process with it.
func (p *process) report(conn *ipc.Conn) int {
	tell(conn, started, strconv.Itoa(p.target))
	gone := make(chan struct{})
	go func(fd int) {
		defer close(gone)
		for {
			if _, err := unix.Read(fd, make([]byte, 1)); !errors.Is(err, unix.EINTR) {
				return
			}
		}
	}(conn.FD)
	for watch := gone; ; {
		select {
		case <-watch:
			watch = nil
			_ = syscall.Kill(p.target, syscall.SIGKILL)
		case e := <-p.events:
			if !e.stopped {
				_ = unix.Shutdown(conn.FD, unix.SHUT_RD)
				<-gone
				return e.status
			}
			if p.onStop != nil {
				p.onStop()
			}
			tell(conn, stopped)
		}
	}
}

// fork starts the request's command from the calling thread.
func (r *request) fork() (int, error) {
	attr := &syscall.ProcAttr{Dir: r.dir, Env: r.env, Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: r.group}}
	for number, fd := range r.files {
		for number >= len(attr.Files) {
			attr.Files = append(attr.Files, ^uintptr(0))
		}
		if number >= 0 {
			attr.Files[number] = uintptr(fd)
		}
	}
	if slave, ok := r.files[slaveFile]; ok {
		attr.Sys.Foreground, attr.Sys.Ctty = true, slave
	}
	program := r.program
	if program == "" {
		var err error
		if program, err = lookPath(r.argv[0], r.env); err != nil {
			return 0, err
		}
	}
	return execute(program, r.argv, func(program string, argv []string) (int, error) {
		if r.prefix != nil {
			if err := checkRunnable(program); err != nil {
				return 0, err
			}
			program, argv = r.prefix[0], slices.Concat(r.prefix, seatbelt.Command(program, r.env), argv[1:])
		}
		pid, err := syscall.ForkExec(program, argv, attr)
		if errors.Is(err, syscall.EPERM) && r.group != 0 { // The caller is in another session.
			r.group, attr.Sys.Pgid = 0, 0
			pid, err = syscall.ForkExec(program, argv, attr)
		}
		return pid, err
	})
}

// checkRunnable returns the error that execve would. sandbox-exec gives one exit status for them all.
func checkRunnable(program string) error {
	if fsys.IsDir(program) {
		return syscall.EACCES
	}
	return unix.Access(program, unix.X_OK)
}

// poll waits until fd can be read, or written, for at most some milliseconds if that is not negative.
func poll(fd int, toWrite bool, millis int) (bool, error) {
	wait := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if toWrite {
		wait[0].Events = unix.POLLOUT
	}
	n, err := unix.Poll(wait, millis)
	return n > 0, err
}

// execute starts a program as a shell would, and fails with a shell's statuses.
func execute(program string, argv []string, start func(program string, argv []string) (int, error)) (int, error) {
	pid, err := start(program, argv)
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!
		pid, err = start("/bin/sh", append([]string{"sh", program}, argv[1:]...))
	}
	switch {
	case err == nil:
		return pid, nil
	case errors.Is(err, syscall.ENOENT):
		return 0, &Failure{statusNotFound, fmt.Sprintf("%s: %v", argv[0], err)}
	}
	return 0, &Failure{statusCannotRun, fmt.Sprintf("%s: %v", argv[0], err)}
}

// lookPath finds a program on the PATH of env.
func lookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for path := range onPath(name, env) {
		return path, nil
	}
	return "", &Failure{statusNotFound, name + ": command not found"}
}

// onPath yields each program of that name on the PATH of env.
func onPath(name string, env []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range strings.SplitSeq(cmp.Or(getenv(env, "PATH"), defaultPath), ":") {
			path := filepath.Join(dir, name)
			if !filepath.IsAbs(path) {
				path = "./" + path
			}
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !yield(path) {
				return
			}
		}
	}
}

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// A family is the supervisor's children, and the orphans that it adopts.
type family struct {
	alive *sync.WaitGroup // counts one while there are any

	mu      sync.Mutex
	waiting map[int]*process
	reaping bool
	socket  string // the supervisor's, which every descendant has in its environment
}

// start forks the request's command from the calling thread.
func (f *family) start(r *request) (*process, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pid, err := r.fork()
	if err != nil {
		return nil, err
	}
	p := r.process(pid)
	f.waiting[pid] = p
	f.socket = cmp.Or(f.socket, parseAddress(getenv(r.env, supervisorVariable)).socket)
	if !f.reaping {
		f.reaping = true
		f.alive.Go(f.reap)
	}
	return p, nil
}

// orphans returns the children that the supervisor did not start.
func (f *family) orphans() ([]int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.reaping && adoptsOrphans || f.socket == "" {
		return nil, nil
	}
	children, err := adopted(f.socket)
	return slices.DeleteFunc(children, func(pid int) bool { return f.waiting[pid] != nil }), err
}

// outlastOrphans returns when the commands have left nothing running. It is for a kernel that does not
// give orphans to the supervisor. A background job needs it for its tools' credentials and for its pushes.
func (f *family) outlastOrphans() {
	const interval = 500 * time.Millisecond
	// One look could miss a process that forks and ends while the table is read.
	for emptyLooks := 0; emptyLooks < 2; emptyLooks++ {
		if orphans, _ := f.orphans(); len(orphans) > 0 {
			emptyLooks = -1
			time.Sleep(interval)
		}
	}
}

func (f *family) reap() {
	for done := false; !done; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		f.mu.Lock()
		p := f.waiting[pid]
		if !eventOf(status).stopped {
			delete(f.waiting, pid)
		}
		done = errors.Is(err, syscall.ECHILD) && len(f.waiting) == 0
		f.reaping = !done
		f.mu.Unlock()
		if p != nil {
			p.events <- eventOf(status)
		}
	}
}
