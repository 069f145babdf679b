package hook_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/opencode"
	"guard/internal/doctor"
	"guard/internal/install"
)

// tree returns every file and directory in the home directory, but for guard's state.
func (h *home) tree() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(h.Dirs.Home, func(path string, _ fs.DirEntry, _ error) error {
		if !strings.Contains(path, "/.local") {
			data, _ := os.ReadFile(path)
			files[strings.TrimPrefix(path, h.Dirs.Home+"/")] = string(data)
		}
		return nil
	})
	return files
}

// apply installs or uninstalls, and reports whether that changed anything.
func (h *home) apply(edit func(*install.Plan, install.Target) error, t install.Target) (bool, error) {
	p, err := install.Open(h.Dirs)
	if err == nil {
		err = edit(p, t)
	}
	if err != nil {
		return false, err
	}
	return p.Changes(), p.Apply()
}

func (h *home) mustApply(edit func(*install.Plan, install.Target) error, t install.Target) bool {
	h.t.Helper()
	changed, err := h.apply(edit, t)
	if err != nil {
		h.t.Fatal(err)
	}
	return changed
}

// roundTrip installs in each way and after a move, and checks that uninstalling gives back the same bytes.
func (h *home) roundTrip(a hook.Agent) {
	before := h.tree()
	h.Dirs.Self = "/old place/guard"
	h.mustApply(a.Install, install.Target{})
	h.Dirs.Self, _ = os.Executable()
	h.mustApply(a.Install, install.Target{StaticOnly: true})
	h.mustApply(a.Install, install.Target{})
	if h.mustApply(a.Install, install.Target{}) {
		h.t.Error("the second install changes something")
	}
	checks, _ := a.Wiring(h.Dirs, h.project)
	if len(checks) == 0 || checks[0].Status != doctor.OK {
		h.t.Errorf("doctor says %v", checks)
	}
	for name, text := range h.tree() {
		if strings.Contains(text, "/old place") {
			h.t.Errorf("%s still names the earlier guard:\n%s", name, text)
		}
	}
	h.mustApply(a.Uninstall, install.Target{})
	if after := h.tree(); !maps.Equal(before, after) {
		h.t.Errorf("%q\ncomes back as\n%q", before, after)
	}
}

const usersHooks = `{
  "hooks": {
    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}],
    "AfterTool": []
  }
}
`

var codexConfigs = []string{
	"", "\n", "model = 'x'", "model = 'x' # mine\n\n[tui]\nnotifications = true\n\n",
	"[sandbox_workspace_write]\n", "[sandbox_workspace_write] # mine\nnetwork_access = true\n[tui]\n",
	"sandbox_workspace_write.network_access = true\n", "[sandbox_workspace_write]\nwritable_roots = []\n",
	"[sandbox_workspace_write]\nwritable_roots = [\n  '/srv', # mine\n]\n", "[hooks.state]\n",
}

func TestUninstallRestores(t *testing.T) {
	for _, a := range agents {
		newHome(t).roundTrip(a)
	}
	for _, tt := range []struct {
		agent    hook.Agent
		file     string
		contents []string
	}{
		{codex.Agent{}, ".codex/config.toml", codexConfigs},
		{codex.Agent{}, ".codex/hooks.json", []string{usersHooks, "{}", ""}},
		{gemini.Agent{}, ".gemini/settings.json", []string{usersHooks, "{\n  // mine\n  \"ui\": {} /* too */\n}\n", "{ /* mine */ }"}},
		{opencode.Agent{}, ".config/opencode/plugins/mine.js", []string{"// mine\n"}},
		{copilot.Agent{}, ".copilot/permissions-config.json", []string{
			`{"locations": {"/srv": {"tool_approvals": [{"kind": "write"}], "allowed_directories": []}}}`, `{"locations": {}}`,
		}},
	} {
		for _, content := range tt.contents {
			for _, saved := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
				h := newHome(t)
				h.write(tt.file, saved)
				h.roundTrip(tt.agent)
			}
		}
	}
}

func TestInstallLeavesAloneWhatItCannotEdit(t *testing.T) {
	for _, tt := range []struct {
		agent               hook.Agent
		file, content, want string
	}{
		{codex.Agent{}, ".codex/config.toml", "a = 1\nb = \n", "config.toml:2"},
		{codex.Agent{}, ".codex/config.toml", "sandbox_workspace_write = {network_access = true}\n", "[header]"},
		{codex.Agent{}, ".codex/rules/guard.rules", "# mine\n", "is not guard's"},
		{gemini.Agent{}, ".gemini/settings.json", "{\n\"a\" 1}", "settings.json:2"},
		{gemini.Agent{}, ".gemini/settings.json", `{"hooks": {"BeforeTool": {}}}`, "hooks.BeforeTool"},
		{copilot.Agent{}, ".copilot/permissions-config.json", `{"locations": []}`, "locations"},
	} {
		h := newHome(t)
		h.write(tt.file, tt.content)
		before := h.tree()
		if _, err := h.apply(tt.agent.Install, install.Target{}); err == nil || !strings.Contains(err.Error(), tt.want) || !maps.Equal(before, h.tree()) {
			t.Errorf("%q: got %v", tt.content, err)
		}
	}
}

// Codex knows a hook by its position, and skips one whose trust is not there.
func TestCodexKeepsWhatTheUserAddsLater(t *testing.T) {
	h := newHome(t)
	h.mustApply(codex.Agent{}.Install, install.Target{})
	files := h.tree()
	const lastOfTheList = "      }\n    ],\n    \"PostToolUse\""
	h.write(".codex/hooks.json", strings.Replace(files[".codex/hooks.json"], lastOfTheList,
		`}, {"hooks": [{"type": "command", "command": "mine"}]}], "PostToolUse"`, 1))
	mine := func(position string) string {
		return "[hooks.state.\"" + h.Dirs.Home + "/.codex/hooks.json:pre_tool_use:" + position + "\"]\ntrusted_hash = 'mine'\n"
	}
	h.write(".codex/config.toml", strings.Replace(files[".codex/config.toml"], "\"]\n", "\", '/srv']\nnetwork_access = true\n", 1)+mine("1:0"))
	h.mustApply(codex.Agent{}.Uninstall, install.Target{})
	want := "[sandbox_workspace_write]\nwritable_roots = ['/srv']\nnetwork_access = true\n" + mine("0:0")
	if got := h.tree()[".codex/config.toml"]; !strings.HasSuffix(got, want) {
		t.Errorf("config.toml is left as\n%s", got)
	}
}

func FuzzCodexConfig(f *testing.F) {
	for _, config := range codexConfigs {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, config string) {
		h := newHome(t)
		h.write(".codex/config.toml", config)
		if (codex.Agent{}).Install(install.Blank(h.Dirs), install.Target{}) == nil {
			h.roundTrip(codex.Agent{})
		}
	})
}
