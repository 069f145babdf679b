package claude

import (
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/rules"
)

// Doctor is the [doctor.Agent] for Claude Code.
type Doctor struct{}

const wiringCheck = "wiring"

// Wiring checks the client's version, and its settings for a project.
func (Doctor) Wiring(dirs policy.Dirs, project string) ([]doctor.Check, doctor.Wired) {
	var checks []doctor.Check
	fail := func(detail, fix string) {
		checks = append(checks, doctor.Check{Name: wiringCheck, Status: doctor.Failed, Detail: detail, Fix: fix})
	}
	var wiring Wiring
	disabledIn := ""
	for _, file := range Files(dirs, project) {
		settings, err := Read(file)
		if err != nil {
			checks = append(checks, doctor.FromError(wiringCheck, err, "mend the file: Claude Code ignores all of it"))
			continue
		}
		if disables := settings.DisableAllHooks; disables != nil && *disables {
			disabledIn = file
		} else if disables != nil {
			disabledIn = "" // A later file overrides an earlier one.
		}
		if w, found := settings.Wiring(dirs.Self); found {
			wiring = w
			checks = append(checks, checkFile(dirs, file, settings, w))
		} else if settings.AllowManagedHooksOnly {
			fail(dirs.Short(file)+" allows only managed hooks", "ask your administrator to add what guard install --dry-run prints")
		}
	}
	if wiring.Program == "" {
		fail("guard is not in Claude Code's settings", "run guard install")
	}
	if disabledIn != "" {
		fail(dirs.Short(disabledIn)+" switches all hooks off", "remove disableAllHooks from that file")
	}
	if err := CheckVersion(InstalledVersion()); err != nil {
		checks = append(checks, doctor.FromError("client", err, ""))
	}
	if !isExecutable(wiring.Program) {
		wiring.Program = dirs.Self
	}
	return checks, doctor.Wired{Program: wiring.Program, StaticOnly: wiring.StaticOnly}
}

// checkFile checks the wiring w, which the settings in file have at least a part of.
func checkFile(dirs policy.Dirs, file string, settings Settings, w Wiring) doctor.Check {
	check := doctor.Check{Name: wiringCheck, Status: doctor.Failed, Fix: "run " + w.InstallCommand(file)}
	name, missing := dirs.Short(file), settings.Missing(w)
	switch {
	case !isExecutable(w.Program):
		check.Detail = name + " calls " + w.Program + ", which is not there"
	case len(missing) > 0:
		check.Detail = name + " lacks " + strings.Join(missing, ", ")
	case !fsys.SameFile(w.Program, dirs.Self):
		check.Status, check.Detail = doctor.Warning, name+" calls another guard, "+w.Program
		check.Fix += " to use this one"
	default:
		check.Status, check.Detail, check.Fix = doctor.OK, name+" calls "+dirs.Short(w.Program), ""
	}
	return check
}

func isExecutable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

// ShellEvent returns the event that the client sends before it runs a command in dir.
func (Doctor) ShellEvent(dir, command string) string {
	quotedDir, _ := marshal(dir) // A string always encodes.
	quotedCommand, _ := marshal(command)
	const format = `{"hook_event_name":"PreToolUse","cwd":%s,"tool_name":"Bash","tool_input":{"command":%s}}`
	return fmt.Sprintf(format, quotedDir, quotedCommand)
}

// ShellScript returns the script that the client gives its shell after the hook's answer, or "" after a denial.
func (Doctor) ShellScript(hookOutput string) (string, error) {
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
