package codex

import (
	"strings"
	"testing"

	"guard/hook/hooktest"
	"guard/internal/install"
)

var configs = []string{
	"", "\n", "model = 'x'", "model = 'x' # mine\n\n[tui]\nnotifications = true\n\n",
	"[sandbox_workspace_write]\n", "[sandbox_workspace_write] # mine\nnetwork_access = true\n[tui]\n",
	"sandbox_workspace_write.network_access = true\n", "[sandbox_workspace_write]\nwritable_roots = []\n",
	"[sandbox_workspace_write]\nwritable_roots = [\n  '/srv', # mine\n]\n", "[hooks.state]\n",
}

func TestUninstallRestores(t *testing.T) {
	hooktest.RoundTrips(t, Agent{}, ".codex/config.toml", configs...)
	hooktest.RoundTrips(t, Agent{}, ".codex/hooks.json", hooktest.UsersHooks, "{}", "")
}

func TestInstallLeavesAloneWhatItCannotEdit(t *testing.T) {
	const config = ".codex/config.toml"
	hooktest.RefusesInstall(t, Agent{}, config, "a = 1\nb = \n", "config.toml:2")
	hooktest.RefusesInstall(t, Agent{}, config, "sandbox_workspace_write = {network_access = true}\n", "[header]")
	hooktest.RefusesInstall(t, Agent{}, ".codex/rules/guard.rules", "# mine\n", "is not guard's")
}

// Codex knows a hook by its position, and skips one whose trust is not there.
func TestKeepsWhatTheUserAddsLater(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	h.Apply(Agent{}.Install, install.Target{})
	files := h.Tree()
	const lastOfTheList = "      }\n    ],\n    \"PostToolUse\""
	h.Write(".codex/hooks.json", strings.Replace(files[".codex/hooks.json"], lastOfTheList,
		`}, {"hooks": [{"type": "command", "command": "mine"}]}], "PostToolUse"`, 1))
	mine := func(position string) string {
		return "[hooks.state.\"" + h.Dirs.Home + "/.codex/hooks.json:pre_tool_use:" + position + "\"]\ntrusted_hash = 'mine'\n"
	}
	h.Write(".codex/config.toml", strings.Replace(files[".codex/config.toml"], "\"]\n", "\", '/srv']\nnetwork_access = true\n", 1)+mine("1:0"))
	h.Apply(Agent{}.Uninstall, install.Target{})
	want := "[sandbox_workspace_write]\nwritable_roots = ['/srv']\nnetwork_access = true\n" + mine("0:0")
	if got := h.Tree()[".codex/config.toml"]; !strings.HasSuffix(got, want) {
		t.Errorf("config.toml is left as\n%s", got)
	}
}

func FuzzConfig(f *testing.F) {
	for _, config := range configs {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, config string) {
		h := hooktest.NewHome(t, Agent{})
		h.Write(".codex/config.toml", config)
		if (Agent{}).Install(install.Blank(h.Dirs), install.Target{}) == nil {
			h.RoundTrip()
		}
	})
}
