// Package hooktest has what the tests of the agents' adapters share: a throw-away home directory,
// the events that were captured from each agent, and checks that hold for every adapter.
package hooktest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/policy"
)

// Made-up secrets. Planted is in the project's .env, and Token has the form of one of GitHub's.
const (
	Planted = "correct-horse-staple"
	Token   = "ghp_" + "q7Zk2Lm9Xw4Tb8Rv" + "n3Hc6Jd1Pf5Ys0Geu2Wa"
)

// packageDir is where the test has started, before any [NewHome] changed the directory.
var packageDir, _ = os.Getwd()

// A Home is a throw-away home directory for one agent, with AWS credentials and a project that has a .env.
type Home struct {
	*hook.Hook
	Agent   hook.Agent
	Project string
	Env     map[string]string // the hook's variables

	t        testing.TB
	payloads string
}

// NewHome makes a home, and changes to its project until the test ends.
func NewHome(t testing.TB, a hook.Agent) *Home {
	t.Helper()
	dir, _ := fsys.Resolve(t.TempDir())
	h := &Home{Agent: a, Project: dir + "/proj", Env: map[string]string{"HOME": dir}, t: t}
	getenv := func(name string) string { return h.Env[name] }
	dirs, err := policy.FindDirs(getenv)
	h.check(err)
	dirs.Self = "/my tools/guard"
	noVariables := func() []string { return nil }
	h.Hook = &hook.Hook{Dirs: dirs, Agents: []*agent.Profile{a.Profile()}, Getenv: getenv, Environ: noVariables}
	h.Write("proj/README.md", "hello\n")
	h.Write("proj/.env", "DB_PASSWORD="+Planted+"\n")
	h.Write(".aws/credentials", "[default]\n")

	h.payloads = filepath.Join(fsys.FindUp(packageDir, "go.mod"), "testdata/payloads", a.Profile().Program)
	t.Chdir(h.Project)
	return h
}

func (h *Home) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Write writes a file below the home directory.
func (h *Home) Write(name, content string) {
	h.t.Helper()
	path := filepath.Join(h.Dirs.Home, name)
	h.check(os.MkdirAll(filepath.Dir(path), 0o755))
	h.check(os.WriteFile(path, []byte(content), 0o600))
}

// Send has the adapter answer a captured event, in which each old text is replaced by the new one after it.
// The start of the event's name says which it is, for an agent whose JSON does not. An answer of {} counts as none.
func (h *Home) Send(name string, replacements ...string) (string, error) {
	h.t.Helper()
	data, err := os.ReadFile(filepath.Join(h.payloads, name+".json"))
	h.check(err)
	event := strings.NewReplacer(replacements...).Replace(string(data))
	h.Event, _, _ = strings.Cut(name, "-")
	// OpenCode's plugin adds these two. The other adapters ignore them.
	event = strings.Replace(event, "{", `{"event": "`+h.Event+`", "directory": "/home/dev/proj",`, 1)
	answer, err := h.Answer(h.Agent.Answer, []byte(strings.ReplaceAll(event, "/home/dev", h.Dirs.Home)))
	return strings.TrimPrefix(strings.TrimSpace(string(answer)), "{}"), err
}

// Shell has the adapter answer the event before a command that runs in the project.
func (h *Home) Shell(command string) (string, error) {
	args, event := h.Agent.ShellEvent(h.Project, command)
	h.Event = args[len(args)-1]
	answer, err := h.Answer(h.Agent.Answer, []byte(event))
	return string(answer), err
}

// A Case is a captured event that passes as it is, and whose answer holds Want once Old is replaced by New.
type Case struct{ Event, Old, New, Want string }

// What the answer to a [Case] holds.
const (
	ReadDenied   = "secret.read"
	WriteDenied  = "secret.write"
	PromptDenied = "secret.prompt"
	Redacted     = "guard-redacted"
)

// Check runs the cases.
func (h *Home) Check(cases []Case) {
	h.t.Helper()
	for _, c := range cases {
		if got, err := h.Send(c.Event); err != nil || strings.Contains(got, "guard:") {
			h.t.Errorf("%s, as captured: %s, %v", c.Event, got, err)
		}
		got, err := h.Send(c.Event, c.Old, c.New)
		if err != nil || !strings.Contains(got, c.Want) || strings.Contains(got, Planted) {
			h.t.Errorf("%s, with %s: want %s, got %s, %v", c.Event, c.New, c.Want, got, err)
		}
	}
}

// Tree returns the content of every file and directory in the home directory, but for guard's state.
func (h *Home) Tree() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(h.Dirs.Home, func(path string, _ fs.DirEntry, _ error) error {
		if !strings.Contains(path, "/.local") {
			data, _ := os.ReadFile(path) // A directory has none.
			files[strings.TrimPrefix(path, h.Dirs.Home+"/")] = string(data)
		}
		return nil
	})
	return files
}

// An Edit is an agent's Install or Uninstall.
type Edit func(*install.Plan, install.Target) error

func (h *Home) tryApply(edit Edit, t install.Target) (changed bool, err error) {
	p, err := install.Open(h.Dirs)
	if err == nil {
		err = edit(p, t)
	}
	if err != nil {
		return false, err
	}
	return p.Changes(), p.Apply()
}

// Apply installs or uninstalls, and reports whether that changed anything.
func (h *Home) Apply(edit Edit, t install.Target) bool {
	h.t.Helper()
	changed, err := h.tryApply(edit, t)
	h.check(err)
	return changed
}

// RoundTrip installs in each way and after a move, and checks that uninstalling gives back the same bytes.
func (h *Home) RoundTrip() {
	h.t.Helper()
	a, before := h.Agent, h.Tree()
	h.Dirs.Self = "/old place/guard"
	h.Apply(a.Install, install.Target{})
	h.Dirs.Self, _ = os.Executable()
	h.Apply(a.Install, install.Target{StaticOnly: true})
	h.Apply(a.Install, install.Target{})
	if h.Apply(a.Install, install.Target{}) {
		h.t.Error("the second install changes something")
	}
	checks, _ := a.Wiring(h.Dirs, h.Project)
	if len(checks) == 0 || checks[0].Status != doctor.OK {
		h.t.Errorf("doctor says %v", checks)
	}
	for name, text := range h.Tree() {
		if strings.Contains(text, "/old place") {
			h.t.Errorf("%s still names the earlier guard:\n%s", name, text)
		}
	}
	h.Apply(a.Uninstall, install.Target{})
	if after := h.Tree(); !maps.Equal(before, after) {
		h.t.Errorf("%q\ncomes back as\n%q", before, after)
	}
}

// RoundTrips runs [Home.RoundTrip] without one of the agent's files, and with each content, also as saved on Windows.
func RoundTrips(t *testing.T, a hook.Agent, file string, contents ...string) {
	t.Helper()
	NewHome(t, a).RoundTrip()
	for _, content := range contents {
		for _, saved := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
			h := NewHome(t, a)
			h.Write(file, saved)
			h.RoundTrip()
		}
	}
}

// RefusesInstall checks that a file's content makes installing fail with a message that holds want, and change nothing.
func RefusesInstall(t *testing.T, a hook.Agent, file, content, want string) {
	t.Helper()
	h := NewHome(t, a)
	h.Write(file, content)
	before := h.Tree()
	_, err := h.tryApply(a.Install, install.Target{})
	if err == nil || !strings.Contains(err.Error(), want) || !maps.Equal(before, h.Tree()) {
		t.Errorf("%q: got %v", content, err)
	}
}

// UsersHooks is a settings file with a hook of the user's own.
const UsersHooks = `{
  "hooks": {
    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}],
    "AfterTool": []
  }
}
`
