package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A User is who a test runs programs as.
type User string

const (
	Ordinary  User = "user"
	Superuser User = "root"
)

// ordinaryID is the user and group that root's tests become: nobody in the password file of
// most machines would do, but that is also what a user namespace calls every stranger.
const ordinaryID = 1

// A World is a throw-away home directory with a project in it, and an environment that knows no other.
type World struct {
	Dir     string // holds the rest
	Home    string
	Project string
	Env     []string
	// Prefix goes before every command, to take a kernel feature away.
	Prefix []string

	t       testing.TB
	as      *syscall.Credential
	secrets []string
	private bool // it has a mount namespace of its own
}

// NewWorld makes a world for a user.
func NewWorld(t testing.TB, user User) *World {
	t.Helper()
	Need(t, user != Superuser || os.Getuid() == 0, "root")
	dir, err := os.MkdirTemp(Root(), "world")
	if err != nil {
		t.Fatal(err)
	}
	w := &World{Dir: dir, Home: dir + "/home", Project: dir + "/home/proj", t: t}
	if user == Ordinary && os.Getuid() == 0 {
		w.as = &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}
	}
	w.Env = []string{
		"HOME=" + w.Home, "PATH=" + filepath.Dir(Guard) + ":" + Path,
		"LANG=C.UTF-8", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"AI_AGENT=test", // guard exec filters a pipe only for an agent.
	}
	w.check(os.MkdirAll(w.Project, 0o755))
	w.own(w.Project)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return w
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// own gives path and its parents to the world's user.
func (w *World) own(path string) {
	for ; w.as != nil && strings.HasPrefix(path, w.Dir); path = filepath.Dir(path) {
		w.check(os.Lchown(path, int(w.as.Uid), int(w.as.Gid)))
	}
}

// Path resolves a name that starts with ~/, or is relative to the project.
func (w *World) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(w.Home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Project, name)
}

// Write makes a file, and its directories. A script is made executable.
func (w *World) Write(name, content string) {
	w.t.Helper()
	path, mode := w.Path(name), fs.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	w.check(os.WriteFile(path, []byte(content), mode))
	w.own(path)
}

// Read returns a file's content, or "" if it is missing.
func (w *World) Read(name string) string {
	data, _ := os.ReadFile(w.Path(name))
	return string(data)
}

// Secret makes up a secret in no known format, which [World.Leaks] then looks for.
func (w *World) Secret() string {
	s := "s3" + strings.ToLower(rand.Text()[:12]) + "7Q1" + rand.Text()[:12]
	w.Watch(s)
	return s
}

// Watch has [World.Leaks] look for a secret that something else made.
func (w *World) Watch(secret string) { w.secrets = append(w.secrets, secret) }

// Plant writes a file with a new secret in place of %s, and returns the secret.
func (w *World) Plant(name, format string) string {
	w.t.Helper()
	s := w.Secret()
	w.Write(name, strings.Replace(format, "%s", s, 1))
	return s
}

// PlantUsual plants an ssh key, AWS credentials, gh's token and a .env.
func (w *World) PlantUsual() {
	w.Plant("~/.ssh/id_ed25519", "%s\n")
	w.Write("~/.ssh/id_ed25519.pub", "ssh-ed25519 public\n")
	w.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n")
	w.Plant("~/.config/gh/hosts.yml", "github.com:\n    oauth_token: %s\n")
	w.Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
}

// Leaks counts the world's secrets that are in text.
func (w *World) Leaks(text string) int {
	n := 0
	for _, s := range w.secrets {
		if strings.Contains(text, s) {
			n++
		}
	}
	return n
}

// hang is how long a command may take before the test gives up on it.
const hang = 2 * time.Minute

// Command prepares a program to run in the project, as the world's user, with no terminal.
func (w *World) Command(argv ...string) *exec.Cmd {
	argv = slices.Concat(w.Prefix, argv)
	for _, i := range [...]int{0, len(w.Prefix)} {
		if argv[i] == "guard" {
			argv[i] = Guard
		} else if !strings.Contains(argv[i], "/") {
			argv[i] = LookPath(argv[i])
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), hang)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.Project, w.Env, hang
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.as, Setsid: true}
	return cmd
}

// A Result is how a program ended.
type Result struct {
	Out    string // standard output and error, in order
	Status int
}

// Finish runs a command to its end.
func (w *World) Finish(cmd *exec.Cmd) Result {
	w.t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		w.check(err)
	}
	return Result{out.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a program.
func (w *World) Run(argv ...string) Result {
	w.t.Helper()
	return w.Finish(w.Command(argv...))
}

// Sh runs a bash script without guard. It has to succeed.
func (w *World) Sh(script string) string {
	w.t.Helper()
	r := w.Run("bash", "-c", script)
	if r.Status != 0 {
		w.t.Fatalf("%s: exit status %d\n%s", script, r.Status, r.Out)
	}
	return r.Out
}

// Confined runs a bash script under guard exec.
func (w *World) Confined(script string) Result {
	w.t.Helper()
	return w.Run("guard", "exec", "--", "bash", "-c", script)
}

// Eventually waits for something that another process brings about.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
