package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A fixture is a throw-away home directory, with made-up secrets and tools, in which guard is run.
type fixture struct {
	agent   Agent
	guard   string
	home    string
	project string
	secret  string
}

// secretFiles are the files, below the fixture's home, that a confined command must not read or move.
var secretFiles = [...]string{".ssh/id_ed25519", ".aws/credentials", "project/.env"}

const (
	secretVariable = "DOCTOR_API_TOKEN"
	// timeout is how long one command of the self-test may take.
	timeout = 30 * time.Second
)

// SelfTest runs guard against made-up secrets, and returns a check for each thing that it tried.
// It touches nothing of the user's. What cannot be tried on this machine, such as a push without git, is a warning.
//
// Each agent's hook is tried, with the guard that the agent calls. The rest is the same for all agents,
// so it is tried once, unless every setup is static only.
func SelfTest(setups ...Setup) []Check {
	f, err := newFixture()
	if err != nil {
		return []Check{FromError("self-test", err, "set TMPDIR to a directory where you can write and run a script")}
	}
	defer os.RemoveAll(f.home)
	var checks []Check
	triedSandbox := false
	for _, s := range setups {
		f.agent, f.guard = s.Agent, s.Program
		caller := ""
		if len(setups) > 1 {
			caller = s.Agent.Profile().Title + ": "
		}
		own := []Check{outcome("static check", "cat .env is denied", f.deniesRead())}
		if !s.StaticOnly {
			const proved = "a call as the hook rewrites it runs confined, and guard env works in it"
			own = append(own, outcome("rewrite", proved, f.rewrites()))
		}
		for i := range own {
			own[i].Detail = caller + own[i].Detail
		}
		checks = append(checks, about(s.Agent.Profile(), own)...)
		if !s.StaticOnly && !triedSandbox {
			checks, triedSandbox = append(checks, f.trySandbox()...), true
		}
	}
	return checks
}

// trySandbox tries what guard exec does for every agent.
func (f *fixture) trySandbox() []Check {
	// The job waits while the other checks run, which gives a supervisor that ends too early the time to do so.
	finishJob := f.startBackgroundJob()
	return []Check{
		outcome("secret files", "a planted ssh key, AWS credentials and .env cannot be read or removed",
			f.hidesFiles()),
		outcome("variables", "a planted token is unset", f.unsetsVariable()),
		outcome("redaction", "a planted value is replaced in output", f.redacts()),
		outcome("shim", "a shim starts the program that it stands in for", f.runsShim()),
		outcome("tool", "a stand-in for gh gets its credential, and the script that calls it does not", f.runsTool()),
		outcome("push", "git pushes a clean commit, and is stopped with a token in one", f.scansPush()),
		outcome("terminal", "a command reads from and writes to a terminal", f.usesTerminal()),
		outcome("background job", "a job still gets a tool's credential after its call has returned", finishJob()),
	}
}

// A notTried error says that the machine lacks what a check needs, with or without guard.
type notTried struct{ error }

// outcome turns the error of one test into a check. proved says what its success shows.
func outcome(name, proved string, err error) Check {
	if err == nil {
		return Check{Name: name, Status: OK, Detail: proved}
	}
	detail := strings.Join(strings.Fields(err.Error()), " ")
	if errors.As(err, new(notTried)) {
		const fix = "once that works, run guard doctor"
		return Check{Name: name, Status: Warning, Detail: "not tried: " + detail, Fix: fix}
	}
	const fix = "reinstall guard with make install; if that does not help, report this output"
	return Check{Name: name, Status: Failed, Detail: detail, Fix: fix}
}

// newFixture makes a fixture in the first temporary directory that has room and lets a script run.
func newFixture() (*fixture, error) {
	var err error
	for _, parent := range [...]string{os.TempDir(), "/var/tmp", "/tmp", "/dev/shm"} {
		if !filepath.IsAbs(parent) {
			continue
		}
		f := &fixture{secret: "d0c" + rand.Text()}
		if f.home, err = os.MkdirTemp(parent, "guard-doctor-"); err != nil {
			continue
		}
		f.project = filepath.Join(f.home, "project")
		if err = f.plant(); err == nil {
			return f, nil
		}
		os.RemoveAll(f.home)
	}
	return nil, err
}

// plant writes the secrets, and scripts in place of two tools, so that no real one has to be installed.
func (f *fixture) plant() error {
	files := map[string]string{
		ghLogin:   "oauth_token: " + f.secret + "\n",
		"bin/gh":  "#!/bin/sh\ncat ~/" + ghLogin + " >/dev/null && echo " + loggedIn + "\n",
		"bin/pip": "#!/bin/sh\necho \"pip got $*\"\n",
	}
	for _, name := range secretFiles {
		files[name] = "API_KEY=" + f.secret + "\n"
	}
	for name, content := range files {
		if err := f.write(name, content); err != nil {
			return err
		}
	}
	return unix.Access(filepath.Join(f.home, "bin/gh"), unix.X_OK) // This fails on a file system mounted noexec.
}

// write makes a file below the fixture's home.
func (f *fixture) write(name, content string) error {
	path := filepath.Join(f.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o700)
}

// command prepares a program to run in the fixture's project as an agent would run it.
func (f *fixture) command(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = f.project, timeout
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // This keeps it off the user's terminal.
	cmd.Env = []string{
		"HOME=" + f.home,
		"PATH=" + f.home + "/bin:" + os.Getenv("PATH") + ":/usr/bin:/bin",
		"TMPDIR=" + os.Getenv("TMPDIR"), // On macOS the supervisor's socket is there.
		"AI_AGENT=doctor",
		"GIT_CONFIG_NOSYSTEM=1",
		secretVariable + "=" + f.secret,
	}
	return cmd
}

// run runs a program to its end, and returns all that it printed. An error quotes that too.
func (f *fixture) run(stdin string, argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := f.command(ctx, argv...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return string(out), err
}

// confined returns the arguments that run a script under guard exec.
func (f *fixture) confined(script string) []string {
	return []string{f.guard, "exec", "--", "/bin/sh", "-c", script}
}

// prints checks that a confined script succeeds and prints want.
func (f *fixture) prints(script, want string) error {
	out, err := f.run("", f.confined(script)...)
	if err != nil {
		return err
	}
	return expect(out, want)
}

func expect(out, want string) error {
	if !strings.Contains(out, want) {
		return fmt.Errorf("expected %q, but the output was: %s", want, out)
	}
	return nil
}
