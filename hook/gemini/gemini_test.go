package gemini

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/hook/hooktest"
	"guard/internal/consent"
)

// Each captured event passes as it is, and is stopped or cleaned once it names a secret.
func TestCapturedEvents(t *testing.T) {
	hooktest.NewHome(t, Agent{}).Check([]hooktest.Case{
		{Event: "BeforeTool-run_shell_command", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "BeforeTool-read_file", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "BeforeTool-mcp_files_peek", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "BeforeTool-list_directory", Old: `"."`, New: `"~/.aws"`, Want: hooktest.ReadDenied},
		{Event: "BeforeTool-grep_search", Old: `"."`, New: `"~/.aws"`, Want: hooktest.ReadDenied},
		{Event: "BeforeTool-glob", Old: "*.md", New: "~/.aws/*", Want: hooktest.ReadDenied},
		{Event: "BeforeTool-write_file", Old: "new.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "BeforeTool-replace", Old: "new.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "AfterTool-read_file", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "AfterTool-mcp_files_peek", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "AfterTool-run_shell_command", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "AfterTool-grep_search", Old: "README.md", New: ".env", Want: `outside protected files:\n---\n"`},
		{Event: "BeforeAgent", Old: `"go"`, New: `"see @.env"`, Want: hooktest.ReadDenied},
	})
}

// A Yes from another terminal is for one call: the same tool, with the same input.
func TestAllowingAToolsCall(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	write := func(text string) string {
		got, err := h.Send("BeforeTool-write_file", "new.txt", "~/.bashrc", `"hi`, `"`+text)
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	id := regexp.MustCompile(`guard allow (\w+)`).FindStringSubmatch(write("one"))[1]
	approvals := consent.Approvals(h.Dirs.State)
	r, err := approvals.Find(id)
	if err != nil || !strings.Contains(write("one"), id) || approvals.Allow(r) != nil {
		t.Fatalf("the request does not wait under one ID: %v", err)
	}
	if other, first, second := write("two"), write("one"), write("one"); other == "" || first != "" || second == "" {
		t.Errorf("another call gets %q, the allowed one %q, and then %q", other, first, second)
	}
}

func TestEnvFileIsWithheldInAnotherDirectory(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	h.Write("other/main.go", "")
	t.Setenv("HOME", h.Dirs.Home)
	t.Setenv("XDG_STATE_HOME", "")
	env, other := []string{"DB_PASSWORD=" + hooktest.Planted, "LANG=C"}, h.Dirs.Home+"/other"
	if names := preloaded(env, other); names != nil {
		t.Fatalf("%v is withheld before any session", names)
	}
	if _, err := h.Send("BeforeTool-run_shell_command", `"."`, `"../other"`); err != nil {
		t.Fatal(err)
	}
	if names := preloaded(env, other); !slices.Equal(names, []string{"DB_PASSWORD"}) {
		t.Errorf("got %v", names)
	}
}

func TestProjectCannotMoveGuardsSettings(t *testing.T) {
	for file, isBlocked := range map[string]bool{"proj/.env": true, "proj/.gemini/.env": true, ".gemini/.env": false} {
		h := hooktest.NewHome(t, Agent{})
		h.Write(file, "XDG_CONFIG_HOME=/x\n")
		h.Env["XDG_CONFIG_HOME"] = "/x"
		if _, err := h.Shell("ls"); (err != nil) != isBlocked {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestNotStartingWith(t *testing.T) {
	const prefix = `'/é-^ [x]\\/guard' exec`
	differs := regexp.MustCompile("^" + notStartingWith(prefix))
	for i := range prefix {
		if text := prefix[:i] + `!"`; !differs.MatchString(text) {
			t.Errorf("%q does not match", text)
		}
	}
	if differs.MatchString(prefix + " more") {
		t.Error("the prefix itself matches")
	}
}

func TestRepairs(t *testing.T) {
	env := []string{
		"GIT_CONFIG_KEY_0=core.sshCommand", "GIT_CONFIG_VALUE_0=ssh -4", "GIT_CONFIG_KEY_1=core.editor",
		"GIT_CONFIG_VALUE_1=", "GIT_CONFIG_KEY_2=core.sshCommand", "GIT_CONFIG_VALUE_2=",
	}
	if got := repairs(env); !slices.Equal(got, []string{"GIT_CONFIG_VALUE_2=ssh"}) {
		t.Errorf("got %v", got)
	}
}

func TestUninstallRestores(t *testing.T) {
	const commented = "{\n  // mine\n  \"ui\": {} /* too */\n}\n"
	hooktest.RoundTrips(t, Agent{}, ".gemini/settings.json", hooktest.UsersHooks, commented, "{ /* mine */ }")
}

func TestInstallLeavesAloneWhatItCannotEdit(t *testing.T) {
	hooktest.RefusesInstall(t, Agent{}, ".gemini/settings.json", "{\n\"a\" 1}", "settings.json:2")
	hooktest.RefusesInstall(t, Agent{}, ".gemini/settings.json", `{"hooks": {"BeforeTool": {}}}`, "hooks.BeforeTool")
}
