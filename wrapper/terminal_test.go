package wrapper_test

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"guard/internal/testenv"
	"guard/wrapper/platform"
)

// A screen is an interactive bash on a terminal.
type screen struct {
	t        *testing.T
	terminal *os.File

	mu     sync.Mutex
	unread string
}

func (w *world) screen() *screen {
	cmd := w.Command("bash", "--norc", "--noediting", "-i")
	cmd.Env = append(cmd.Env, "PS1=prompt> ")
	cmd.SysProcAttr.Setctty = true
	terminal, err := pty.StartWithAttrs(cmd, &pty.Winsize{Rows: 24, Cols: 80}, cmd.SysProcAttr)
	if err != nil {
		w.t.Fatal(err)
	}
	s := &screen{t: w.t, terminal: terminal}
	w.t.Cleanup(func() { _, _, _ = cmd.Process.Signal(syscall.SIGHUP), cmd.Wait(), terminal.Close() })
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := terminal.Read(buf)
			if err != nil {
				return
			}
			s.mu.Lock()
			s.unread += strings.ReplaceAll(string(buf[:n]), "\r", "")
			s.mu.Unlock()
		}
	}()
	s.send("", "prompt> ")
	return s
}

// send types keys, waits for a pattern, and returns its first group.
func (s *screen) send(keys, pattern string) (group string) {
	s.t.Helper()
	_, _ = s.terminal.WriteString(keys)
	re := regexp.MustCompile("(?s)" + pattern)
	defer func() {
		if s.t.Failed() {
			s.t.Logf("on the screen: %q", s.unread)
		}
	}()
	testenv.Eventually(s.t, pattern, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		at := re.FindStringSubmatchIndex(s.unread)
		if at != nil {
			group, s.unread = s.unread[at[len(at)-2]:at[len(at)-1]], s.unread[at[1]:]
		}
		return at != nil
	})
	return group
}

func TestTerminal(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		s := w.screen()
		settings := s.send("stty -g\n", `\n(\S+)\nprompt> `)
		outer := s.send("tty\n", `(/dev/\S+)\nprompt> `)

		// It gets a terminal of its own, of the same size, and can be typed at.
		const greet = `tty; stty size; read -p "name? " n < /dev/tty; echo "hi $n"; cat .env`
		s.send("guard exec --without-secrets -- bash -c '"+greet+"'\n", "'\n")
		if inner := s.send("", `(/dev/pts/\d+)\n24 80\nname\? `); inner == outer {
			w.t.Error("the command has the real terminal")
		}
		s.send("you\n", "hi you\n.*Permission denied.*prompt> ")

		// Without a trap, bash drops a Ctrl-C that comes just as its child ends.
		const traps = `trap "trap - INT; kill -INT $$" INT; trap "stty size" WINCH; `
		s.send("guard exec -- bash -c '"+traps+`echo rea""dy; while sleep .01; do :; done'`+"\n", "ready")
		if err := pty.Setsize(s.terminal, &pty.Winsize{Rows: 50, Cols: 132}); err != nil {
			w.t.Fatal(err)
		}
		s.send("", "50 132")
		s.send("\x03", "prompt> ")
		s.send("echo status $?\n", "status 130\nprompt> ")

		// Ctrl-Z gives the shell back as it was, and fg goes on.
		s.send(`guard exec -- sh -c 'echo rea""dy; exec tr a-z A-Z'`+"\n", "ready")
		s.send("\x1a", "Stopped.*prompt> ")
		s.send("fg\n", "A-Z'\n")
		s.send("again\n", "AGAIN")
		s.send("\x04", "prompt> ")

		// As a background job it leaves the terminal alone. In a pipe it gets none.
		s.send(`guard exec -- sh -c 'echo behi""nd' & wait`+"\n", "behind.*prompt> ")
		s.send(`guard exec -- sh -c '[ -t 1 ] || echo pi""ped' | cat`+"\n", "piped\nprompt> ")
		s.send(`guard exec -- sh -c 'echo rea""dy; exec sleep 600' | cat`+"\n", "ready")
		s.send("\x03", "prompt> ")

		pid := s.send(`guard exec -- sh -c 'sleep 600 & echo pid=$!'`+"\n", `pid=(\d+)\nprompt> `)
		if got := s.send("sleep .1; stty -g\n", `\n(\S+)\nprompt> `); got != settings {
			w.t.Errorf("the terminal's settings went from %s to %s", settings, got)
		}
		if n, _ := strconv.Atoi(pid); !alive(pid) || syscall.Kill(n, syscall.SIGKILL) != nil {
			w.t.Error("the background server did not outlive the command")
		}
	})
}

func TestEnterValueUnseen(t *testing.T) {
	w := usual(t)
	secret, s := w.Secret(), w.screen()
	s.send("guard env set API_KEY\n", "API_KEY: ")
	testenv.Eventually(t, "echo to be off", func() bool { return echoOff(s.terminal) })
	shown := s.send(secret+"\n", "(.*)set API_KEY in .env")
	if w.Leaks(shown) > 0 || w.Read(".env") != "API_KEY="+secret+"\n" {
		t.Errorf("shown %q, saved %q", shown, w.Read(".env"))
	}
}

func echoOff(terminal *os.File) bool {
	settings, err := unix.IoctlGetTermios(int(terminal.Fd()), platform.GetTermios)
	return err == nil && settings.Lflag&unix.ECHO == 0
}

// The processes of guard exec, in the order in which they start.
const (
	theCaller = iota
	theSupervisor
	theCommand
)

func termios(t *testing.T, terminal *os.File) unix.Termios {
	t.Helper()
	settings, err := unix.IoctlGetTermios(int(terminal.Fd()), platform.GetTermios)
	if err != nil {
		t.Fatal(err)
	}
	return *settings
}

// bareTerminal has no shell that would tidy up after a program.
func bareTerminal(t *testing.T) (master, slave *os.File) {
	t.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = slave.Close(), master.Close() })
	go func() { _, _ = io.Copy(io.Discard, master) }()
	return master, slave
}

func TestKillWhileTheCommandRuns(t *testing.T) {
	t.Parallel()
	for name, victim := range map[string]int{"caller": theCaller, "supervisor": theSupervisor, "command": theCommand} {
		t.Run(name, func(t *testing.T) {
			w := usual(t)
			w.Write("~/pids", "")
			_, terminal := bareTerminal(t)
			before := termios(t, terminal)
			// It ignores the hang-up, so that guard has to end it.
			cmd := w.Command("guard", "exec", "--", "sh", "-c", `trap '' HUP; echo $PPID $$ > ~/pids; exec sleep 600`)
			cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			testenv.Eventually(t, "a raw terminal", func() bool {
				return termios(t, terminal) != before && w.Read("~/pids") != ""
			})
			pids := append([]string{strconv.Itoa(cmd.Process.Pid)}, strings.Fields(w.Read("~/pids"))...)
			pid, _ := strconv.Atoi(pids[victim])
			_, _ = syscall.Kill(pid, syscall.SIGKILL), cmd.Wait()
			if got, want := cmd.ProcessState.ExitCode(), [...]int{-1, 125, 137}[victim]; got != want {
				t.Errorf("exit status %d, want %d", got, want)
			}
			for _, pid := range pids {
				testenv.Eventually(t, "the end of "+pid, func() bool { return !alive(pid) })
			}
			if after := termios(t, terminal); after != before {
				t.Errorf("the terminal went from %v to %v", before, after)
			}
		})
	}
}

func TestInterruptAtThePromptForAValue(t *testing.T) {
	w := usual(t)
	master, terminal := bareTerminal(t)
	cmd := w.Command("guard", "env", "set", "API_KEY")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "echo to be off", func() bool { return echoOff(master) })
	_, _ = cmd.Process.Signal(syscall.SIGINT), cmd.Wait()
	if echoOff(master) || cmd.ProcessState.Success() || w.Sh("ls -A") != "" {
		t.Errorf("it ended with %v, and echo off is %t", cmd.ProcessState, echoOff(master))
	}
}
