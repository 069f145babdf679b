package copilot

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"guard/hook"
	"guard/internal/doctor"
	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
)

// Copilot's files, below its directory.
const (
	hooksName       = "hooks/guard.json"
	settingsName    = "settings.json"
	permissionsName = "permissions-config.json"
)

// Copilot's files, below a project's top.
const (
	projectSettings = ".github/copilot/settings.json"
	localSettings   = ".github/copilot/settings.local.json"
)

func userFile(dirs policy.Dirs, name string) string {
	return filepath.Join(dirs.AgentDir(&Profile), name)
}

type hookFile struct {
	Version int                    `json:"version"`
	Comment string                 `json:"$comment"`
	Hooks   map[string][]hookEntry `json:"hooks"`
}

type hookEntry struct {
	Type    string   `json:"type"`
	Matcher string   `json:"matcher,omitempty"`
	Exec    string   `json:"exec"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeoutSec"`
}

func hookArgs(event string, staticOnly bool) []string {
	return append(install.HookArgs(&Profile, staticOnly), "--event", event)
}

// Install plans to wire guard into Copilot.
func (Agent) Install(p *install.Plan, t install.Target) error {
	entry := func(event, matcher string) hookEntry {
		return hookEntry{
			Type: "command", Matcher: matcher, Exec: p.Dirs.Self,
			Args: hookArgs(event, t.StaticOnly), Timeout: install.HookTimeout,
		}
	}
	text, _ := json.MarshalIndent(hookFile{Version: 1, Comment: install.Mark, Hooks: map[string][]hookEntry{
		"preToolUse":          {entry("preToolUse", ""), entry(askEvent, shellTool)},
		"notification":        {entry("notification", "permission_prompt")},
		"postToolUse":         {entry("postToolUse", "")},
		"userPromptSubmitted": {entry("userPromptSubmitted", "")},
		"sessionStart":        {entry("sessionStart", "")},
	}}, "", "  ") // Strings and numbers always encode.

	earlier := wired(p.Dirs).Program
	if earlier != "" && (earlier != p.Dirs.Self || t.StaticOnly) {
		if err := removeLineRules(p, earlier); err != nil {
			return err
		}
	}
	if !t.StaticOnly && !t.ChecksOnly {
		cwd, _ := os.Getwd() // If it is gone, it is no project.
		if err := addLineRules(p, append(knownLocations(p.Dirs), locationsOf(cwd)...)); err != nil {
			return err
		}
	}
	return p.WriteOwn(userFile(p.Dirs, hooksName), string(text)+"\n", 0o644)
}

// Uninstall plans to take guard out of Copilot.
func (Agent) Uninstall(p *install.Plan, _ install.Target) error {
	program := wired(p.Dirs).Program
	if program == "" {
		program = p.Dirs.Self
	}
	return errors.Join(p.RemoveOwn(userFile(p.Dirs, hooksName)), removeLineRules(p, program))
}

// readSettings decodes one of Copilot's files, as far as Copilot itself could.
func readSettings[T any](path string) (v T) {
	data, _ := install.ReadFile(path)
	_ = jsonedit.Decode(Profile.Title, path, jsonedit.WithoutComments(data), &v)
	return v
}

func wired(dirs policy.Dirs) doctor.Wired {
	entries := readSettings[hookFile](userFile(dirs, hooksName)).Hooks["preToolUse"]
	if len(entries) == 0 {
		return doctor.Wired{}
	}
	return doctor.Wired{Program: entries[0].Exec, StaticOnly: slices.Contains(entries[0].Args, install.StaticOnlyFlag)}
}

// Wiring checks Copilot's settings for a project.
func (a Agent) Wiring(dirs policy.Dirs, project string) ([]doctor.Check, doctor.Wired) {
	w := wired(dirs)
	if w.Program == "" {
		return nil, w
	}
	checks := []doctor.Check{hook.CheckWiring(a, dirs, userFile(dirs, hooksName), w)}
	type settings struct {
		DisableAllHooks bool `json:"disableAllHooks"`
	}
	for _, file := range [...]string{
		userFile(dirs, settingsName), filepath.Join(project, projectSettings), filepath.Join(project, localSettings),
	} {
		if readSettings[settings](file).DisableAllHooks {
			checks = append(checks, hook.SwitchedOff(dirs, file, Profile.OffSwitch))
		}
	}
	return checks, w
}

// ShellEvent returns how Copilot calls guard before it runs a command in dir.
func (Agent) ShellEvent(dir, command string) (args []string, event string) {
	const format = `{"cwd":%s,"toolName":"bash","toolArgs":{"command":%s}}`
	return hookArgs("preToolUse", false), fmt.Sprintf(format, hook.Quote(dir), hook.Quote(command))
}

// ShellScript returns the script that Copilot gives its shell after the hook's answer, or "" after a denial.
func (Agent) ShellScript(hookOutput string) (string, error) {
	var a answer
	err := json.Unmarshal([]byte(hookOutput), &a)
	return a.Args.Text("command"), err
}
