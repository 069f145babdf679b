package wrapper

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/ipc"
	"guard/internal/term"
)

// An attendant stands in for a command that the supervisor runs: it passes signals on, and ends as the command does.
type attendant struct {
	conn     *ipc.Conn
	first    bool      // it started the supervisor
	terminal *terminal // set if the command has a PTY
	deaf     bool      // the command gets every signal without its help
	keyboard bool      // the command gets those from the terminal without its help
}

// share decides on the command's process group. A group of its own is simplest:
// no signal then arrives twice. But only the foreground group may use the terminal.
func (a *attendant) share(r *request) {
	if hasKeyboard() {
		r.group, a.keyboard = syscall.Getpgrp(), true
	}
}

func hasKeyboard() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err == nil {
		unix.Close(tty)
	}
	return err == nil
}

// dieIfInterrupted ends this process as Ctrl-C ended its command. A shell goes on with a loop after a mere status of 130.
func dieIfInterrupted(status int) {
	if status == 128+int(syscall.SIGINT) && !signal.Ignored(syscall.SIGINT) && hasKeyboard() {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // The signal may go to another thread.
	}
}

var errInPlace = errors.New("the command runs in place")

// attend sends a request, and waits for the command to end.
func (a *attendant) attend(r *request) (int, error) {
	_ = a.conn.Send(r.message()) // If the supervisor has given up, its reason is there to be read.
	if a.terminal != nil {
		a.terminal.sent()
	}
	target := make(chan int, 1)
	if a.first {
		defer a.forwardSignals(target)() // while the supervisor starts
	}
	for group := 0; ; {
		m, err := a.conn.Receive()
		if err != nil {
			if group != 0 { // Nobody reads its output or masks a save any more, and the call is said to have failed.
				_ = syscall.Kill(group, syscall.SIGKILL)
			}
			return 0, errors.New("the supervisor ended before the command did")
		}
		switch m.Kind {
		case refused:
			return 0, refusal{cause: m.Text(0)}
		case failed:
			return 0, &Failure{number(m, 0), m.Text(1)}
		case notice:
			a.print(m.Text(0))
		case inPlace:
			for _, pair := range m.List(0) {
				name, value, _ := strings.Cut(pair, "=")
				os.Setenv(name, value)
			}
			return 0, errInPlace
		case started:
			if !a.first {
				defer a.forwardSignals(target)()
			}
			group = number(m, 0)
			target <- group
			if a.terminal != nil {
				a.terminal.start()
			} else {
				r.handOver()
			}
		case stopped:
			if a.terminal != nil {
				a.terminal.suspend()
				_ = syscall.Kill(group, syscall.SIGCONT)
			}
		case startOutside:
			if a.first && len(m.Files) == 1 {
				go serveOutside(&ipc.Conn{FD: m.Files[0]})
			}
		case exited:
			if m.Text(1) != "" {
				_, err = os.Stdout.WriteString(m.Text(1))
			}
			return number(m, 0), err
		}
	}
}

// handOver lets go of the files that the command now has, so that the other end sees it close them.
func (r *request) handOver() {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	for number, fd := range r.files {
		if number > 2 {
			unix.Close(fd)
		} else if number < 2 {
			_ = unix.Dup2(null, fd)
		}
	}
	unix.Close(null)
}

func (a *attendant) print(text string) {
	text = term.Message(text)
	if a.terminal != nil {
		text = strings.ReplaceAll(text, "\n", "\r\n") // It may be raw.
	}
	fmt.Fprint(os.Stderr, text)
}

// forwardSignals catches signals until stop is called, and sends them to the target once that is known.
func (a *attendant) forwardSignals(target <-chan int) (stop func()) {
	signals, done := make(chan os.Signal, 16), make(chan struct{})
	var catch []os.Signal
	for _, s := range [...]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(s) { // as under nohup
			catch = append(catch, s)
		}
	}
	signal.Notify(signals, catch...)
	go func() {
		var to int
		var early []os.Signal // The command was not there to get these.
		for {
			select {
			case <-done:
				return
			case to = <-target:
				for _, s := range early {
					_ = syscall.Kill(to, s.(syscall.Signal))
				}
			case s := <-signals:
				fromKeyboard := a.keyboard && (s == syscall.SIGINT || s == syscall.SIGQUIT)
				if to == 0 {
					early = append(early, s)
				} else if !a.deaf && !fromKeyboard {
					_ = syscall.Kill(to, s.(syscall.Signal))
				}
			}
		}
	}()
	return func() { close(done) }
}

// serveOutside runs one command for the supervisor, with no confinement. The supervisor has checked it.
func serveOutside(conn *ipc.Conn) {
	defer conn.Close()
	m, err := conn.Receive()
	if err != nil {
		return
	}
	r, err := parseRequest(m)
	if err != nil {
		return
	}
	pid, err := r.fork()
	r.close()
	if err != nil {
		tellFailure(conn, err)
		return
	}
	p := r.process(pid)
	go func() {
		var status syscall.WaitStatus
		for {
			if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
				break
			}
		}
		p.events <- eventOf(status)
	}()
	tell(conn, exited, fmt.Sprint(p.report(conn)))
}
