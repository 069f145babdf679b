package term

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// AskHidden reads a line from the terminal on standard input, without echo.
// A signal that ends the program meanwhile first gets the echo back: not every shell sees to that.
func AskHidden(prompt string) (string, error) {
	before, err := term.GetState(0)
	if err != nil {
		return "", err
	}
	signals := make(chan os.Signal, 1)
	for _, s := range [...]os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer func() { signal.Stop(signals); close(signals) }()
	go func() {
		if s, ok := <-signals; ok {
			_ = term.Restore(0, before)
			signal.Reset(s)
			_ = syscall.Kill(os.Getpid(), s.(syscall.Signal))
		}
	}()
	fmt.Fprint(os.Stderr, Safe(prompt))
	line, err := term.ReadPassword(0)
	fmt.Fprintln(os.Stderr)
	return string(line), err
}
