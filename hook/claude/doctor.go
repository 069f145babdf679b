package claude

import (
	"encoding/json"
	"fmt"
	"strings"

	"guard/hook"
	"guard/internal/doctor"
	"guard/internal/policy"
	"guard/internal/rules"
)

// Wiring checks the client's version, and its settings for a project.
func (Agent) Wiring(dirs policy.Dirs, project string) ([]doctor.Check, doctor.Wired) {
	var checks []doctor.Check
	fail := func(detail, fix string) {
		checks = append(checks, doctor.Check{Name: doctor.WiringCheck, Status: doctor.Failed, Detail: detail, Fix: fix})
	}
	var wired doctor.Wired
	var disabledIn, managedOnlyIn string
	isManagedWiring := false
	for _, file := range Files(dirs, project) {
		settings, err := Read(file)
		if err != nil {
			const fix = "mend the file: Claude Code ignores all of it"
			checks = append(checks, doctor.FromError(doctor.WiringCheck, err, fix))
			continue
		}
		if disables := settings.DisableAllHooks; disables != nil && *disables {
			disabledIn = file
		} else if disables != nil {
			disabledIn = "" // A later file overrides an earlier one.
		}
		if w, found := settings.Wiring(dirs.Self); found {
			if isManaged(file) && !isManagedWiring && wired.Program != "" {
				checks = append(checks, wiredTwice())
			}
			wired = doctor.Wired{Program: w.Program, StaticOnly: w.StaticOnly}
			checks = append(checks, wired.Check(dirs, file, settings.Missing(w), w.InstallCommand(file)))
			if isManaged(file) {
				isManagedWiring = true
				checks = append(checks, checkManaged(file, w))
			}
		}
		if settings.AllowManagedHooksOnly {
			managedOnlyIn = file
		}
	}
	if managedOnlyIn != "" && !isManagedWiring {
		fail(dirs.Short(managedOnlyIn)+" allows only managed hooks",
			"ask your administrator to run guard install --managed")
	}
	if disabledIn != "" && (!isManagedWiring || isManaged(disabledIn)) {
		fail(dirs.Short(disabledIn)+" switches all hooks off", "remove disableAllHooks from that file")
	}
	checks = append(checks, checkPrefix(dirs, project)...)
	if err := CheckVersion(InstalledVersion()); err != nil {
		checks = append(checks, doctor.FromError("client", err, ""))
	}
	return checks, wired
}

// ShellEvent returns the event that the client sends before it runs a command in dir.
func (Agent) ShellEvent(dir, command string) (args []string, event string) {
	const format = `{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":"Bash","tool_input":{"command":%s}}`
	return []string{"hook"}, fmt.Sprintf(format, hook.Quote(dir), hook.Quote(command))
}

// ShellScript returns the script that the client gives its shell after the hook's answer, or "" after a denial.
func (Agent) ShellScript(hookOutput string) (string, error) {
	var a answer
	if err := json.Unmarshal([]byte(hookOutput), &a); err != nil || a.Specific.Decision == rules.Deny.String() {
		return "", err
	}
	var in toolInput
	if err := json.Unmarshal(a.Specific.UpdatedInput, &in); err != nil {
		return "", fmt.Errorf("the hook does not rewrite the call: %w", err)
	}
	return "eval '" + strings.ReplaceAll(in.Command, "'", `'\''`) + "' < /dev/null && true", nil
}
