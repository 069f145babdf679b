package copilot

import (
	"maps"
	"strings"
	"testing"

	"guard/hook/hooktest"
	"guard/internal/install"
)

// Each captured event passes as it is, and is stopped or cleaned once it names a secret.
func TestCapturedEvents(t *testing.T) {
	hooktest.NewHome(t, Agent{}).Check([]hooktest.Case{
		{Event: "preToolUse-bash", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "preToolUse-view", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "preToolUse-files-peek", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "preToolUse-grep", Old: `"output_mode"`, New: `"glob": "**/*", "output_mode"`, Want: hooktest.ReadDenied},
		{Event: "preToolUse-rg", Old: `"pattern"`, New: `"paths": ".env", "pattern"`, Want: hooktest.ReadDenied},
		{Event: "preToolUse-glob", Old: "*.md", New: "~/.aws/*", Want: hooktest.ReadDenied},
		{Event: "preToolUse-create", Old: "n.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "preToolUse-edit", Old: "n.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "preToolUse-apply_patch", Old: "a.c", New: ".env", Want: hooktest.WriteDenied},
		{Event: "postToolUse-view", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "postToolUse-bash", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "postToolUse-files-peek", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "userPromptSubmitted", Old: `"go"`, New: `"` + hooktest.Token + `"`, Want: hooktest.PromptDenied},
	})
}

// Copilot's rule for guard's line would allow any command behind guard's path.
func TestGuardCannotBeCalledByItsPath(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	h.Write("bin/guard", "")
	h.Dirs.Self = h.Dirs.Home + "/bin/guard"
	for command, isDenied := range map[string]bool{h.Dirs.Self + " exec -- ls": true, "guard exec -- ls": false} {
		if got, err := h.Shell(command); err != nil || strings.Contains(got, `"deny"`) != isDenied {
			t.Errorf("%s: got %s, %v", command, got, err)
		}
	}
}

func TestSessionInANewProjectAddsTheRules(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	before := h.Tree()
	h.Apply(Agent{}.Install, install.Target{})
	other := t.TempDir()
	if first, second := allowLineHere(h.Hook, other), allowLineHere(h.Hook, other); first == "" || second != "" {
		t.Errorf("the first session is told %q, and the second %q", first, second)
	}
	h.Apply(Agent{}.Uninstall, install.Target{})
	if after := h.Tree(); !maps.Equal(before, after) {
		t.Errorf("uninstalling leaves %q", after)
	}
}

func TestUninstallRestores(t *testing.T) {
	const rules = `{"locations": {"/srv": {"tool_approvals": [{"kind": "write"}], "allowed_directories": []}}}`
	hooktest.RoundTrips(t, Agent{}, ".copilot/permissions-config.json", rules, `{"locations": {}}`)
}

func TestInstallLeavesAloneWhatItCannotEdit(t *testing.T) {
	hooktest.RefusesInstall(t, Agent{}, ".copilot/permissions-config.json", `{"locations": []}`, "locations")
}
