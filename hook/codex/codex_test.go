package codex

import (
	"testing"

	"guard/hook/hooktest"
	"guard/internal/install"
)

// Each captured event passes as it is, and is stopped or cleaned once it names a secret.
func TestCapturedEvents(t *testing.T) {
	hooktest.NewHome(t, Agent{}).Check([]hooktest.Case{
		{Event: "PreToolUse-Bash", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "PreToolUse-view_image", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "PreToolUse-mcp__files__peek", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "PreToolUse-apply_patch", Old: "a.c", New: ".env", Want: hooktest.WriteDenied},
		{Event: "PostToolUse-Bash", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "PostToolUse-mcp__files__peek", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "UserPromptSubmit", Old: `"go"`, New: `"` + hooktest.Token + `"`, Want: hooktest.PromptDenied},
	})
}

func TestKeepsItsPatchesOutOfTheShell(t *testing.T) {
	const patch = "\n*** Begin Patch\n*** Add File: a\n+$(date)\n*** End Patch\nEOF"
	h := hooktest.NewHome(t, Agent{})
	for command, isPatch := range map[string]bool{
		"apply_patch <<'EOF'" + patch:               true,
		`cd "a b" && apply_patch <<'EOF'` + patch:   true,
		"apply_patch <<EOF" + patch:                 false,
		"apply_patch <<'EOF'" + patch + "\nsh x":    false,
		"sh x && apply_patch <<'EOF'" + patch:       false,
		"cd $(sh x) && apply_patch <<'EOF'" + patch: false,
		"BASH_ENV=x apply_patch <<'EOF'" + patch:    false,
		"apply_patch <<'EOF' > >(sh x)" + patch:     false,
		"./apply_patch <<'EOF'" + patch:             false,
	} {
		if answer, err := h.Shell(command); err != nil || (len(answer) == 0) != isPatch {
			t.Errorf("%q gets %s, %v", command, answer, err)
		}
	}
}

func TestProjectCannotMoveHome(t *testing.T) {
	for settings, isBlocked := range map[string]bool{
		"[shell_environment_policy.set]\nHOME = '/x'\n":                            true,
		"\ufeffshell_environment_policy = { set = { XDG_STATE_HOME = '/x' } }\r\n": true,
		"[shell_environment_policy.set]\nJAVA_HOME = '/x'\n":                       false,
	} {
		h := hooktest.NewHome(t, Agent{})
		h.Write("proj/.codex/config.toml", settings)
		h.Write("proj/app/main.go", "")
		t.Chdir("app")
		if _, err := h.Shell("ls"); (err != nil) != isBlocked {
			t.Errorf("%q: got %v", settings, err)
		}
	}
}

func TestOtherHooksAreNoticed(t *testing.T) {
	for _, tt := range []struct {
		file, content string
		want          bool
	}{
		{file: "proj/.codex/config.toml", content: "model = 'x'\n"},
		{file: "proj/.codex/config.toml", content: "[[hooks.PreToolUse]]\n", want: true},
		{file: "proj/.codex/hooks.json", content: hooktest.UsersHooks, want: true},
		{file: ".codex/hooks.json", content: hooktest.UsersHooks, want: true},
		{file: ".codex/config.toml", content: "[plugins.mine]\n", want: true},
	} {
		h := hooktest.NewHome(t, Agent{})
		h.Write(tt.file, tt.content)
		h.Apply(Agent{}.Install, install.Target{})
		waits := false
		h.LiftDeadline = func() { waits = true }
		if _, err := h.Shell("ls"); err != nil || waits != tt.want {
			t.Errorf("%s with %q: waits is %v, %v", tt.file, tt.content, waits, err)
		}
	}
}
