package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Request is one run of git.
type Request struct {
	Dir   string    // the working directory; empty for the current one
	Args  []string  // the arguments after "git"
	Stdin io.Reader // may be nil
	// Read consumes the standard output while git runs. It must not be nil.
	Read func(stdout io.Reader) error
}

// A Runner runs git and waits for it to end. It fails if git or [Request.Read] does; see [Outcome].
//
// A repository's config can name programs that git starts even for a status. Code that runs outside
// a sandbox therefore needs a Runner that confines git: [Confined], or the supervisor's.
type Runner func(Request) error

// Output runs git in dir and returns its standard output, also if git fails.
func (run Runner) Output(dir string, args ...string) ([]byte, error) {
	var out []byte
	err := run(Request{Dir: dir, Args: args, Read: func(stdout io.Reader) (err error) {
		out, err = io.ReadAll(stdout)
		return err
	}})
	return out, err
}

// An Error is a run of git that did not exit with status 0.
type Error struct {
	Stderr string // what git wrote to standard error
	Err    error  // how it ended
}

// Error gives the first line of git's own message, or else how git ended.
func (e *Error) Error() string {
	if first, _, _ := strings.Cut(strings.TrimSpace(e.Stderr), "\n"); first != "" {
		return "git: " + strings.TrimPrefix(first, "fatal: ")
	}
	return fmt.Sprintf("git: %v", e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Outcome returns the error that a [Runner] reports, given the result of [Request.Read], how git ended,
// and its standard error. If both failed and git said nothing, the reader's error is the cause:
// git then died of the closed pipe.
func Outcome(readErr, exitErr error, stderr string) error {
	if exitErr != nil && (readErr == nil || stderr != "") {
		return &Error{Stderr: stderr, Err: exitErr}
	}
	return readErr
}

// Plain returns a Runner that starts git as a child of this process, with no time limit.
// The command is the program and any arguments that precede those of each request, as in
// Plain(nil, "git"). A nil env stands for this process's environment.
func Plain(env []string, command ...string) Runner {
	return func(r Request) error { return runChild(context.Background(), env, command, r) }
}

// Confined returns a Runner for checks that starts git through "guard exec", where self is guard's path.
// All of its runs share one time limit, and must not overlap.
func Confined(self string) Runner { return limited(checkTime, self, "exec", "--own-git", "--", "git") }

// Unconfined is like [Confined] without the sandbox, for when the agent's own commands have none either.
func Unconfined() Runner { return limited(checkTime, "git") }

// checkTime is how long the runs of git for one check may take in all,
// so that a slow repository ends in a prompt and not in the hook's deadline.
const checkTime = 3 * time.Second

func limited(left time.Duration, command ...string) Runner {
	return func(r Request) error {
		ctx, cancel := context.WithTimeout(context.Background(), left)
		defer cancel()
		start := time.Now()
		err := runChild(ctx, nil, command, r)
		left -= time.Since(start)
		if ctx.Err() != nil {
			return errors.New("it took too long")
		}
		return err
	}
}

func runChild(ctx context.Context, env, command []string, r Request) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], r.Args)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.Dir, env, r.Stdin, &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if ctx.Done() != nil {
		cmd.WaitDelay = checkTime / 10
		cmd.Cancel = func() error {
			// A child of git may hold the pipe open, and the reader must not wait for it.
			stdout.Close()
			return cmd.Process.Signal(syscall.SIGTERM) // guard exec passes this signal on to git.
		}
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := r.Read(stdout)
	stdout.Close()
	exitErr := cmd.Wait()
	return Outcome(readErr, exitErr, stderr.String())
}
