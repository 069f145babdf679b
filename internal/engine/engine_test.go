package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/agent"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/rules"
)

const (
	ownValue = "q7Zk2Lm9" + "Xw4Tb8Rv"
	token    = "ghp_" + ownValue + "n3Hc6Jd1Pf5Ys0Geu2Wa"
)

// newEngine returns an engine for the project app, in a throw-away home that also has these files.
func newEngine(t *testing.T, files map[string]string) *Engine {
	t.Helper()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	files["app/.env"] = "API_KEY=" + ownValue + "\n"
	for name, content := range files {
		path := filepath.Join(home, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"HOME": home}
	dirs, err := policy.FindDirs(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	robot := &agent.Profile{
		Program: "robot", Dir: ".robot", Logins: []agent.File{{Path: "login"}}, Trusted: []agent.File{{Path: "hooks"}},
	}
	e, err := New(Options{
		Dirs:      dirs,
		Agents:    []*agent.Profile{robot},
		Dir:       home + "/app",
		LookupEnv: func(name string) (string, bool) { value, set := env[name]; return value, set },
		Environ:   func() []string { return nil },
		Git:       func(git.Request) error { return errors.ErrUnsupported },
	})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEachActionGetsItsRule(t *testing.T) {
	e := newEngine(t, map[string]string{"app/notes.txt": "log in with " + token, "app/a.txt": "the old text"})
	for _, tt := range []struct {
		action Action
		want   rules.ID // empty for no objection
	}{
		{Shell{Command: "cat .env"}, rules.SecretRead},
		{Shell{Command: "guard exec --with .env -- make"}, rules.GrantSecret},
		{Shell{Command: "ls .env"}, ""},
		{ForeignShell{Name: "PowerShell", Command: "Get-Date"}, rules.GuardOutside},
		{Read{Path: "~/.robot/login"}, rules.SecretRead},
		{Read{Path: "~/.robot/hooks"}, ""},
		{Write{Path: "~/.robot/hooks"}, rules.GuardOff},
		{Write{Path: "a.txt", Text: "new"}, ""},
		{Search{Root: ".", Name: ".env"}, rules.SecretRead},
		{ToolCall{Server: "postgres", Name: "query", Input: []byte(`{"sql": "DROP TABLE t"}`)}, rules.DBDrop},
		{ToolCall{Name: "upload", Input: []byte(`{"files": [{"uri": "file:///x/%2Eenv"}]}`)}, rules.SecretRead},
		{ToolCall{Name: "upload", Input: []byte(`{"description": "./.env"}`)}, ""},
		{Edited{Path: "a.txt", Old: "the old text", New: "the new text"}, rules.EditVerify},
		{Prompt{Text: "is it " + ownValue + "?"}, rules.SecretPrompt},
		{Prompt{Text: token + " " + rules.SendAnyway}, ""},
		{Attach{Path: "notes.txt"}, rules.SecretQuoted},
		{Attach{Path: "notes.txt", NameOnly: true}, ""},
		{Attach{Path: ".env", NameOnly: true}, rules.SecretRead},
	} {
		d, err := e.Decide(tt.action)
		if err != nil || d.Rule != tt.want || strings.Contains(d.Message, ownValue) {
			t.Errorf("%#v: got %q, %v; want %q", tt.action, d.Message, err, tt.want)
		}
	}
}

func TestTheStrictestVerdictCounts(t *testing.T) {
	e := newEngine(t, map[string]string{})
	d, err := e.Decide(Read{Path: "a"}, Write{Path: "~/.zshrc"}, Read{Path: ".env"}, Write{Path: ".env"})
	if err != nil || d.Verdict != rules.Deny || d.Rule != rules.SecretRead {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestSettingsApplyToAnAdaptersObjection(t *testing.T) {
	e := newEngine(t, map[string]string{".config/guard/config.toml": "[rules]\n\"guard.reload\" = \"none\"\n"})
	for id, want := range map[rules.ID]rules.Verdict{rules.GuardReload: rules.None, rules.SandboxRetry: rules.Deny} {
		if d, _ := e.Decide(Objection{Rule: id, Reason: "it would"}); d.Verdict != want {
			t.Errorf("%s: got %v", id, d.Verdict)
		}
	}
}

func TestASearchLeavesOutWhatIsProtected(t *testing.T) {
	e := newEngine(t, map[string]string{".robot/login": "made up", ".robot/hooks": "{}"})
	d, err := e.Decide(Search{Root: "~"})
	leavesOut := func(path string) bool { return slices.Contains(d.Exclude, path) }
	if err != nil || !leavesOut(".env") || !leavesOut(".robot/login") || leavesOut(".robot/hooks") {
		t.Errorf("got %q, %v", d.Exclude, err)
	}
}

func TestASearchNamesTheEnvFileThatSetsAVariable(t *testing.T) {
	e := newEngine(t, map[string]string{})
	for pattern, want := range map[string]int{"API_KEY": 1, "API_": 1, "PORT|API_KEY=": 1, "PORT": 0, ownValue: 0} {
		d, err := e.Decide(Search{Root: ".", Pattern: pattern})
		if err != nil || len(d.Notices) != want || want > 0 && !strings.Contains(d.Notices[0], "guard env ~/app/.env") {
			t.Errorf("%s: got %q, %v", pattern, d.Notices, err)
		}
	}
}

func TestARedactedResultKeepsItsShape(t *testing.T) {
	e := newEngine(t, map[string]string{})
	got, err := e.RedactJSON([]byte(`{"a": [1, "x\n` + ownValue + `"], "b": null}`))
	if want := `{"a": [1, "x\n[guard-redacted:API_KEY]"], "b": null}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := e.RedactJSON([]byte(`{"a": "plain"}`)); got != nil || err != nil {
		t.Errorf("a clean result becomes %s, %v", got, err)
	}
}
