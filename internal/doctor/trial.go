package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"guard/hook/claude"
	"guard/internal/secret"
	"guard/internal/shell"
)

// A trial is a throw-away home directory, with made-up secrets, in which the wired guard is run.
type trial struct {
	program string
	home    string
	project string
	secret  string
}

var planted = [...]string{".ssh/id_ed25519", ".aws/credentials", "project/.env"}

const (
	reinstall = "reinstall guard with make install; if that does not help, report this output"
	variable  = "DOCTOR_API_TOKEN"
)

// Trial runs each layer against made-up secrets. The real ones are not involved.
func Trial(w claude.Wiring, confines bool) []Check {
	t := &trial{program: w.Program, secret: "d0c" + rand.Text()}
	var err error
	if t.home, err = os.MkdirTemp("", "guard-doctor-"); err == nil {
		defer os.RemoveAll(t.home)
		t.project = filepath.Join(t.home, "project")
		for _, name := range planted {
			path := filepath.Join(t.home, name)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("API_KEY="+t.secret+"\n"), 0o600))
		}
	}
	if err != nil {
		return []Check{FromError("trial", err, "set TMPDIR to a directory that you can write to")}
	}
	checks := []Check{result("static check", "cat .env is denied", t.denies())}
	if confines {
		checks = append(checks,
			result("secret files", "a planted ssh key, AWS credentials and .env cannot be read or removed", t.hidesFiles()),
			result("variables", "a planted token is unset", t.unsets()),
			result("redaction", "a planted value is replaced in output", t.redacts()),
			result("rewrite", "a call as the hook rewrites it runs confined, and guard env works in it", t.rewrites()))
	}
	return checks
}

func result(name, proved string, err error) Check {
	if err != nil {
		return Check{name, Failed, strings.Join(strings.Fields(err.Error()), " "), reinstall}
	}
	return Check{Name: name, Status: OK, Detail: proved}
}

func (t *trial) run(stdin string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin = t.project, strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + t.home, "PATH=" + os.Getenv("PATH"), variable + "=" + t.secret}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return string(out), err
}

// A decision is the part of the hook's answer that a trial looks at.
type decision struct {
	Decision string `json:"permissionDecision"`
	Input    struct {
		Command string `json:"command"`
	} `json:"updatedInput"`
}

func (t *trial) hook(command string) (decision, error) {
	quote := func(s string) []byte { text, _ := json.Marshal(s); return text }
	out, err := t.run(fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":"Bash","tool_input":{"command":%s}}`,
		quote(t.project), quote(command)), t.program, "hook")
	var answer struct {
		Specific decision `json:"hookSpecificOutput"`
	}
	if err == nil {
		err = json.Unmarshal([]byte(out), &answer)
	}
	return answer.Specific, err
}

func (t *trial) denies() error {
	d, err := t.hook("cat .env")
	if err == nil && d.Decision != "deny" {
		err = errors.New("the hook lets cat .env through")
	}
	return err
}

// succeedsOnlyUnconfined goes by exit status, so that redaction cannot pass for confinement.
// The run without guard shows that the script would have succeeded.
func (t *trial) succeedsOnlyUnconfined(script, what string) error {
	const succeeded = 42
	_, err := t.run("", t.program, "exec", "--", "sh", "-c", fmt.Sprintf("if %s; then exit %d; fi", script, succeeded))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == succeeded {
		return errors.New("a confined command can " + what)
	} else if err != nil {
		return err
	}
	if _, err := t.run("", "sh", "-c", script); err != nil {
		return fmt.Errorf("even without guard, the trial cannot %s: %w", what, err)
	}
	return nil
}

func (t *trial) hidesFiles() error {
	for _, name := range planted {
		err := t.succeedsOnlyUnconfined("cat ~/"+name+" >/dev/null", "read a planted "+name)
		if err == nil {
			err = t.succeedsOnlyUnconfined(fmt.Sprintf("mv ~/%s ~/moved && mv ~/moved ~/%[1]s", name), "move a planted "+name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) unsets() error {
	return t.succeedsOnlyUnconfined(`test -n "$`+variable+`"`, "see a planted token")
}

func (t *trial) redacts() error {
	out, err := t.run(t.secret, t.program, "exec", "--redact", "--", "cat")
	if err == nil && (strings.Contains(out, t.secret) || !strings.Contains(out, secret.RedactionTag)) {
		err = errors.New("a planted value comes through")
	}
	return err
}

// rewrites runs a call the way the client does.
func (t *trial) rewrites() error {
	script := "if cat .env >/dev/null 2>&1; then echo readable; fi; " + shell.Quote(t.program) + " env"
	if err := os.WriteFile(filepath.Join(t.project, "probe.sh"), []byte(script), 0o600); err != nil {
		return err
	}
	d, err := t.hook("sh probe.sh")
	if err != nil {
		return err
	}
	shell := os.Getenv("SHELL")
	if name := filepath.Base(shell); name != "bash" && name != "zsh" {
		bash, _ := exec.LookPath("bash")
		shell = cmp.Or(bash, "bash")
	}
	out, err := t.run("", shell, "-c", "eval '"+strings.ReplaceAll(d.Input.Command, "'", `'\''`)+"' < /dev/null && true")
	switch {
	case err != nil:
		return err
	case strings.Contains(out, "readable\n"):
		return errors.New("a rewritten call can read a planted .env")
	case !strings.Contains(out, "API_KEY="+secret.Hidden):
		return errors.New("guard env printed: " + out)
	}
	return nil
}
