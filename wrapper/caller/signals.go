package caller

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// forwardedSignals are the signals that a caller passes on to its command.
var forwardedSignals = [...]syscall.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
}

// A forwarder catches signals and sends them to the command. Its first two fields are those of [relay].
type forwarder struct {
	sharesSignals  bool
	sharesKeyboard bool

	started bool
	target  chan int
	done    chan struct{}
}

func newForwarder(sharesSignals, sharesKeyboard bool) *forwarder {
	return &forwarder{
		sharesSignals:  sharesSignals,
		sharesKeyboard: sharesKeyboard,
		target:         make(chan int, 1),
		done:           make(chan struct{}),
	}
}

// start begins to catch signals, unless it has already.
func (f *forwarder) start() {
	if f.started {
		return
	}
	f.started = true
	var catch []os.Signal
	for _, s := range forwardedSignals {
		if !signal.Ignored(s) { // A signal that is ignored, as under nohup, stays so.
			catch = append(catch, s)
		}
	}
	caught := make(chan os.Signal, 16)
	signal.Notify(caught, catch...)
	go f.forward(caught)
}

// sendTo names the command, which then gets the signals that were caught before it started.
func (f *forwarder) sendTo(target int) { f.target <- target }

func (f *forwarder) stop() { close(f.done) }

func (f *forwarder) forward(caught <-chan os.Signal) {
	var target int
	var early []syscall.Signal
	for {
		select {
		case <-f.done:
			return
		case target = <-f.target:
			for _, s := range early {
				_ = syscall.Kill(target, s)
			}
		case received := <-caught:
			s := received.(syscall.Signal)
			if target == 0 {
				early = append(early, s)
			} else if !f.reachesCommand(s) {
				_ = syscall.Kill(target, s)
			}
		}
	}
}

// reachesCommand reports whether the command gets a signal without this process's help.
func (f *forwarder) reachesCommand(s syscall.Signal) bool {
	isFromKeyboard := s == syscall.SIGINT || s == syscall.SIGQUIT
	return f.sharesSignals || f.sharesKeyboard && isFromKeyboard
}

func hasControllingTerminal() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err == nil {
		unix.Close(tty)
	}
	return err == nil
}

// dieIfInterrupted ends this process by SIGINT if Ctrl-C ended its command.
// After a mere exit status of 130, a shell would go on with its loop.
func dieIfInterrupted(status int) {
	if status == 128+int(syscall.SIGINT) && !signal.Ignored(syscall.SIGINT) && hasControllingTerminal() {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // The signal may go to another thread, so this one must not exit first.
	}
}
