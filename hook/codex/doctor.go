package codex

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"guard/hook"
	"guard/internal/doctor"
	"guard/internal/install"
	"guard/internal/policy"
)

// Wiring checks Codex's settings for a project.
func (a Agent) Wiring(dirs policy.Dirs, project string) ([]doctor.Check, doctor.Wired) {
	checks, wired := hook.CheckHookFile(a, dirs, hookFile(dirs))
	if wired.Program == "" {
		return checks, wired
	}
	files := []string{userFile(dirs, configName), filepath.Join(project, ".codex", configName)}
	for _, file := range slices.Compact(files) {
		c := readConfig(file)
		if c.Features.Hooks != nil && !*c.Features.Hooks {
			checks = append(checks, hook.SwitchedOff(dirs, file, "features.hooks"))
		}
		if c.DefaultPermissions != "" && !wired.StaticOnly {
			checks = append(checks, doctor.Check{
				Name:   doctor.WiringCheck,
				Status: doctor.Warning,
				Detail: dirs.Short(file) + " has a permission profile, which may keep guard from its state",
				Fix:    "let that profile write to " + dirs.Short(dirs.State) + " and " + dirs.Short(dirs.Data),
			})
		}
	}
	return checks, wired
}

// ShellEvent returns how Codex calls guard before it runs a command in dir.
func (Agent) ShellEvent(dir, command string) (args []string, event string) {
	const format = `{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":"Bash","tool_input":{"command":%s}}`
	return install.HookArgs(&Profile, false), fmt.Sprintf(format, hook.Quote(dir), hook.Quote(command))
}

// ShellScript returns the script that Codex gives its shell after the hook's answer, or "" after a denial.
func (Agent) ShellScript(hookOutput string) (string, error) {
	var a answer
	err := json.Unmarshal([]byte(hookOutput), &a)
	return a.Specific.UpdatedInput.Text("command"), err
}
