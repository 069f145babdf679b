package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"guard/internal/secret"
	"guard/internal/shell"
)

// This file holds the part of the self-test which shows that secrets are protected.

// hook passes a command through guard hook, and returns the script that the agent would then run, if any.
func (f *fixture) hook(command string) (script string, err error) {
	args, event := f.agent.ShellEvent(f.project, command)
	out, err := f.run(event, append([]string{f.guard}, args...)...)
	if err != nil {
		return "", err
	}
	return f.agent.ShellScript(out)
}

func (f *fixture) deniesRead() error {
	script, err := f.hook("cat .env")
	if err == nil && script != "" {
		return errors.New("the hook lets cat .env through")
	}
	return err
}

// succeedsOnlyUnconfined checks that each of some commands fails under guard, and that all succeed without it.
// It goes by exit status, so that redaction cannot pass for confinement.
func (f *fixture) succeedsOnlyUnconfined(what string, commands ...string) error {
	const succeeded = 42
	anySucceeds := fmt.Sprintf("if %s; then exit %d; fi", strings.Join(commands, " || "), succeeded)
	_, err := f.run("", f.guard, "exec", "--without-secrets", "--", "/bin/sh", "-c", anySucceeds)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == succeeded {
		return errors.New("a confined command can " + what)
	} else if err != nil {
		return err
	}
	if _, err := f.run("", "/bin/sh", "-c", strings.Join(commands, " && ")); err != nil {
		return fmt.Errorf("even without guard, the self-test cannot %s: %w", what, err)
	}
	return nil
}

func (f *fixture) hidesFiles() error {
	var reads, moves []string
	for _, name := range secretFiles {
		reads = append(reads, "cat ~/"+name+" >/dev/null")
		moves = append(moves, fmt.Sprintf("{ mv ~/%s ~/moved && mv ~/moved ~/%[1]s; }", name))
	}
	if err := f.succeedsOnlyUnconfined("read a planted secret file", reads...); err != nil {
		return err
	}
	return f.succeedsOnlyUnconfined("move a planted secret file", moves...)
}

func (f *fixture) unsetsVariable() error {
	return f.succeedsOnlyUnconfined("see a planted token", `test -n "$`+secretVariable+`"`)
}

func (f *fixture) redacts() error {
	out, err := f.run(f.secret, f.guard, "exec", "--redact", "--", "cat")
	if err == nil && (strings.Contains(out, f.secret) || !strings.Contains(out, secret.RedactionTag)) {
		return errors.New("a planted value comes through")
	}
	return err
}

// rewrites has the hook rewrite a call, and runs the result the way the agent does.
func (f *fixture) rewrites() error {
	script := "if echo .env | xargs cat >/dev/null 2>&1; then echo readable; fi; " + shell.Quote(f.guard) + " env"
	if err := f.write("project/probe.sh", script); err != nil {
		return err
	}
	call, err := f.hook("sh probe.sh")
	if err != nil {
		return err
	}
	agentShell := findShell()
	if agentShell == "" {
		return notTried{errors.New("neither bash nor zsh is installed")}
	}
	out, err := f.run("", agentShell, "-c", call)
	switch {
	case err != nil:
		return err
	case strings.Contains(out, "readable\n"):
		return errors.New("a rewritten call can read a planted .env")
	}
	return expect(out, "API_KEY="+secret.Hidden)
}

// findShell returns the shell that an agent would run commands with, or "".
func findShell() string {
	var preferred string
	if name := filepath.Base(os.Getenv("SHELL")); name == "bash" || name == "zsh" {
		preferred, _ = exec.LookPath(os.Getenv("SHELL"))
	}
	bash, _ := exec.LookPath("bash")
	zsh, _ := exec.LookPath("zsh")
	return cmp.Or(preferred, bash, zsh)
}
