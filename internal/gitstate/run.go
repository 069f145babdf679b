package gitstate

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// budget is how long one Runner may spend in all, so that a slow repository
// ends in a prompt and not in the hook's deadline.
const budget = 3 * time.Second

// Confined returns a Runner that goes through the guard at self.
func Confined(self string) Runner { return runner(self, "exec", "--", "git") }

// Unconfined returns a Runner for when the agent's own commands are not confined either.
func Unconfined() Runner { return runner("git") }

func runner(prefix ...string) Runner {
	left := budget
	return func(dir string, args ...string) ([]byte, error) {
		ctx, cancel := context.WithTimeout(context.Background(), left)
		defer cancel()
		cmd := exec.CommandContext(ctx, prefix[0], slices.Concat(prefix[1:], args)...)
		cmd.Dir, cmd.WaitDelay = dir, budget/10
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		start := time.Now()
		out, err := cmd.Output()
		left -= time.Since(start)
		if ctx.Err() != nil {
			return nil, errors.New("it took too long")
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
			return nil, errors.New(cause)
		}
		return out, err
	}
}
