package caller

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/term"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// A relay stands in for a command that the supervisor runs: it passes signals on, and ends as the command does.
type relay struct {
	conn           *protocol.Conn
	first          bool      // this process started the supervisor
	terminal       *terminal // set if the command has a PTY
	sharesSignals  bool      // the command gets every signal that this process gets, so none is forwarded
	sharesKeyboard bool      // the same, for the signals that the terminal sends
}

// chooseGroup decides on the command's process group. In a group of its own no signal arrives twice,
// but only the foreground group may use the terminal. So the command joins this process's group if there is one.
func (rl *relay) chooseGroup(r *protocol.Request) {
	if hasControllingTerminal() {
		r.Group, rl.sharesKeyboard = syscall.Getpgrp(), true
	}
}

// run sends a request, and returns the command's status when it has ended.
func (rl *relay) run(r *protocol.Request) (int, error) {
	rl.conn.Tell(r) // If the supervisor has already given up, its reason can still be read.
	if rl.terminal != nil {
		rl.terminal.closeSlave()
	}
	signals := newForwarder(rl.sharesSignals, rl.sharesKeyboard)
	defer signals.stop()
	if rl.first {
		signals.start() // A signal that comes while the supervisor starts is kept for the command.
	}
	target := 0
	for {
		message, err := rl.conn.Receive()
		if err != nil {
			if target != 0 {
				// Without a supervisor nobody reads the command's output or masks a saved file.
				_ = syscall.Kill(target, syscall.SIGKILL)
			}
			if target == 0 && !rl.first {
				return 0, errors.New("the supervisor did not take the command\n" +
					"if guard was upgraded while this job was running, start the job again")
			}
			return 0, errors.New("the supervisor ended before the command did")
		}
		switch m := message.(type) {
		case *protocol.Refused:
			return 0, refusal{cause: m.Cause}
		case *protocol.Failure:
			return 0, m
		case *protocol.Notice:
			rl.print(m.Text)
			if m.Awaited {
				rl.conn.Tell(new(protocol.Printed))
			}
		case *protocol.InPlace:
			setVariables(m.Env)
			return 0, ErrInPlace
		case *protocol.Started:
			target = m.Target
			signals.start()
			signals.sendTo(target)
			if rl.terminal != nil {
				rl.terminal.start()
			} else {
				releaseFiles(r)
			}
		case *protocol.Stopped:
			if rl.terminal != nil {
				rl.terminal.suspend()
				_ = syscall.Kill(target, syscall.SIGCONT)
			}
		case *protocol.StartOutside:
			if rl.first {
				go runOutside(protocol.ConnOf(m.Socket))
			}
		case *protocol.Exited:
			if m.Stdout != "" {
				_, err = os.Stdout.WriteString(m.Stdout)
			}
			return m.Status, err
		}
	}
}

func (rl *relay) print(text string) {
	text = term.Message(text)
	if rl.terminal != nil {
		text = strings.ReplaceAll(text, "\n", "\r\n") // The terminal may be raw.
	}
	fmt.Fprint(os.Stderr, text)
}

func setVariables(env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		os.Setenv(name, value)
	}
}

// releaseFiles closes this process's copies of the command's files, so that the other end of a pipe
// sees it when the command closes them. Standard error is kept for notices.
func releaseFiles(r *protocol.Request) {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(null)
	for number, fd := range r.Files {
		switch number {
		case syscall.Stdin, syscall.Stdout:
			_ = unix.Dup2(null, fd)
		case syscall.Stderr:
		default:
			unix.Close(fd)
		}
	}
}

// runOutside runs one command for the supervisor, with no confinement. The supervisor has checked it.
func runOutside(conn *protocol.Conn) {
	defer conn.Close()
	message, _ := conn.Receive()
	r, ok := message.(*protocol.Request)
	if !ok {
		return
	}
	p, err := process.Start(r)
	r.CloseFiles()
	if err != nil {
		conn.TellFailure(err)
		return
	}
	conn.Tell(&protocol.Exited{Status: p.Report(conn)})
}
