package doctor

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"

	"guard/internal/rules"
)

// This file holds the part of the self-test which shows that ordinary work goes on.

const (
	// ghLogin is gh's credential file, below the home directory.
	ghLogin = ".config/gh/hosts.yml"
	// loggedIn is what the fixture's gh prints if it can read that file.
	loggedIn = "logged-in"
)

func (f *fixture) runsShim() error {
	const script = `test "$(command -v pip)" != ~/bin/pip || { echo there is no shim; exit 1; }; pip --version`
	return f.prints(script, "pip got --version")
}

func (f *fixture) runsTool() error {
	const script = "gh pr list && if cat ~/" + ghLogin + " >/dev/null 2>&1; then echo the script reads it; exit 1; fi"
	return f.prints(script, loggedIn)
}

func (f *fixture) scansPush() error {
	if _, err := exec.LookPath("git"); err != nil {
		return notTried{errors.New("git is not installed")}
	}
	token := "ghp_" + rand.Text()[:18] + strings.ToLower(rand.Text()[:18])
	const setUp = `set -e; mkdir ~/work; cd ~/work
		git init -q --bare --template= remote.git; git init -q --template= clone; cd clone
		commit() { git -c user.name=doctor -c user.email=doctor@example.com commit -q "$@"; }
		commit --allow-empty -m clean; cat > token.js; git add token.js; commit -m token`
	if _, err := f.run(token+"\n", "/bin/sh", "-c", setUp); err != nil {
		return notTried{fmt.Errorf("git does not work in a new home directory: %w", err)}
	}
	const push = "cd ~/work/clone && git push -q ../remote.git "
	if err := f.prints(push+"HEAD^:refs/heads/clean", ""); err != nil {
		return fmt.Errorf("a clean push fails: %w", err)
	}
	out, err := f.run("", f.confined(push+"HEAD:refs/heads/token")...)
	if err == nil {
		return errors.New("a push with a planted token goes through")
	}
	return expect(out, string(rules.SecretPush))
}

func (f *fixture) usesTerminal() error {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		return notTried{fmt.Errorf("there is no pseudo-terminal: %w", err)}
	}
	defer keyboard.Close()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	// The command waits for a second line, because macOS drops a terminal's unread output when its session ends.
	const script = `test -t 0 && test -t 1 && echo ready && read key && echo "got $key" && read key`
	cmd := f.command(ctx, f.confined(script)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr.Setctty = true
	err = cmd.Start()
	terminal.Close()
	if err != nil {
		return err
	}
	var screen strings.Builder
	// Reading ends when the command has ended, or has been killed for taking too long.
	for lines := bufio.NewScanner(io.TeeReader(keyboard, &screen)); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); line == "ready" || line == "got x" {
			_, _ = keyboard.WriteString("x\n") // If this is lost, the command times out.
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, &screen)
	}
	return expect(screen.String(), "got x")
}

// startBackgroundJob runs a call that leaves a job behind, and returns a function that lets the job run gh.
// The job holds on to neither output of the call, as after "job >log 2>&1 &".
func (f *fixture) startBackgroundJob() (finish func() error) {
	jobsInput, release, inputErr := os.Pipe()
	output, jobsOutput, outputErr := os.Pipe()
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		cmd := f.command(ctx, f.confined("(read nothing <&3; gh pr list) >&4 2>&4 &")...)
		cmd.ExtraFiles = []*os.File{jobsInput, jobsOutput}
		if out, runErr := cmd.CombinedOutput(); runErr != nil {
			err = fmt.Errorf("%w: %s", runErr, out)
		}
	}
	jobsInput.Close()
	jobsOutput.Close()
	return func() error {
		defer output.Close()
		release.Close()
		if err != nil {
			return err
		}
		_ = output.SetReadDeadline(time.Now().Add(timeout)) // A pipe always takes one.
		out, err := io.ReadAll(output)
		return errors.Join(err, expect(string(out), loggedIn))
	}
}
