package gemini

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/policy"
	"guard/internal/tomledit"
)

// The files that guard changes, below Gemini's directory.
const (
	settingsName = "settings.json"
	policyName   = "policies/guard.toml"
)

// hookName is what Gemini's settings would call guard's hooks to switch them off.
const hookName = "guard"

func hookFile(dirs policy.Dirs) install.HookFile {
	return install.HookFile{
		Agent:    &Profile,
		Path:     filepath.Join(dirs.AgentDir(&Profile), settingsName),
		Events:   []string{"BeforeTool", "AfterTool", "BeforeAgent", "SessionStart", "Notification"},
		Comments: true,
	}
}

func policyFile(dirs policy.Dirs) string { return filepath.Join(dirs.AgentDir(&Profile), policyName) }

// Install plans to wire guard into Gemini.
func (Agent) Install(p *install.Plan, t install.Target) error {
	// Gemini runs a call whose hook has crashed or is missing, unless the status is 2 and there is a message.
	const failClosed = " || { echo 'guard could not check this, so it is blocked' >&2; exit 2; }"
	h := install.Hook{
		Name:    hookName,
		Type:    "command",
		Command: install.HookCommand(p.Dirs.Self, &Profile, t.StaticOnly) + failClosed,
		Timeout: install.HookTimeout * 1000, // Gemini counts in milliseconds.
	}
	err := hookFile(p.Dirs).Install(p, func(event string) install.Group {
		// Hooks that run one after the other see each other's rewrites. Otherwise the last rewrite replaces the rest.
		return install.Group{Sequential: event == "BeforeTool", Hooks: []install.Hook{h}}
	})
	if err != nil {
		return err
	}
	if t.StaticOnly {
		return p.RemoveOwn(policyFile(p.Dirs))
	}
	earlier, _ := fsys.Read(policyFile(p.Dirs))
	mark := cmp.Or(installedMark(earlier), rand.Text()[:10])
	return p.WriteOwn(policyFile(p.Dirs), policyText(p.Dirs.Self, mark), 0o600)
}

// Uninstall plans to take guard out of Gemini.
func (Agent) Uninstall(p *install.Plan, _ install.Target) error {
	return errors.Join(hookFile(p.Dirs).Uninstall(p), p.RemoveOwn(policyFile(p.Dirs)))
}

// policyFormat has the rules for guard's line. Gemini finds the first rule for a whole script, and then judges
// each of its commands too, so the user's rules decide as before. A commandRegex is matched against JSON,
// where a closing quote marks the end of the command.
const policyFormat = "# " + install.Mark + `

# The two commands of guard's line need no prompt.
[[rule]]
toolName = "run_shell_command"
commandRegex = %[1]s
decision = "allow"
priority = 999

# Nor does a script merely because it starts with that line. In yolo mode this rule would ask about redirections.
[[rule]]
toolName = "run_shell_command"
commandRegex = %[2]s
decision = "allow"
priority = 999
modes = ["default", "autoEdit", "plan"]

# A lone command that only reads in the project needs no prompt, as without guard. The hook marks such a call.
[[rule]]
toolName = "run_shell_command"
commandRegex = %[4]s
decision = "allow"
priority = 0
interactive = true
modes = ["default", "autoEdit"]

# Where Gemini has not called guard, or has dropped its answer, the model's command would run unconfined.
# Only the model's own call has a description, and not the parts that Gemini judges, or the user's custom commands.
[[rule]]
toolName = "run_shell_command"
commandRegex = %[5]s
decision = "deny"
priority = 999
denyMessage = """guard: Gemini has not run guard's hook, so this command would not be confined. Tell the user: \
hooks run only in a trusted folder (see /permissions), and unless hooksConfig switches them off (see guard doctor)."""

# The line of a command that needs the user's Yes always brings a prompt.
[[rule]]
toolName = "run_shell_command"
commandRegex = %[3]s
decision = "ask_user"
priority = 999
interactive = true

[[rule]]
toolName = "run_shell_command"
commandRegex = %[3]s
decision = "deny"
priority = 999
interactive = false
denyMessage = "guard: this needs the user's Yes. Make the same call again, and guard says how the user can give it."
`

func policyText(program, mark string) string {
	asJSON := string(hook.Quote(callerline.Command(program)))
	text := asJSON[1 : len(asJSON)-1]
	call := regexp.QuoteMeta(text)
	approved := call + " " + consent.NoncePrefix + "[A-Z2-7]+"
	return fmt.Sprintf(policyFormat,
		tomledit.Quote(`exit"|`+call+`"|`+approved+`"`),
		tomledit.Quote(call+" ; exit|"+approved+" ; exit"),
		tomledit.Quote(call+" -- "),
		tomledit.Quote(readOnlyRegex(mark)),
		tomledit.Quote(notStartingWith(text)+`.*"description":"`))
}

// notStartingWith returns a regexp for the start of any text that differs from prefix. Gemini's have no lookahead.
func notStartingWith(prefix string) string {
	var start strings.Builder
	for _, r := range prefix {
		char := regexp.QuoteMeta(string(r))
		start.WriteString("(?:[^" + char + "]|" + char)
	}
	// No text gets past the last alternative, since JSON has no raw newline.
	return start.String() + `\n` + strings.Repeat(")", utf8.RuneCountInString(prefix))
}

// Wiring checks Gemini's settings for a project.
func (a Agent) Wiring(dirs policy.Dirs, project string) ([]doctor.Check, doctor.Wired) {
	hooks := hookFile(dirs)
	checks, wired := hook.CheckHookFile(a, dirs, hooks)
	for _, file := range slices.Compact([]string{hooks.Path, filepath.Join(project, ".gemini", settingsName)}) {
		if h := readSettings(file).Hooks; h.Enabled != nil && !*h.Enabled || slices.Contains(h.Disabled, hookName) {
			checks = append(checks, hook.SwitchedOff(dirs, file, "hooksConfig"))
		}
	}
	return checks, wired
}

// ShellEvent returns how Gemini calls guard before it runs a command in dir.
func (Agent) ShellEvent(dir, command string) (args []string, event string) {
	const format = `{"hook_event_name":"BeforeTool","cwd":%s,"tool_name":%q,"tool_input":{"command":%s}}`
	return install.HookArgs(&Profile, false), fmt.Sprintf(format, hook.Quote(dir), shellTool, hook.Quote(command))
}

// ShellScript returns the script that Gemini gives its shell after the hook's answer, or "" after a denial.
func (Agent) ShellScript(hookOutput string) (string, error) {
	var a answer
	if err := json.Unmarshal([]byte(hookOutput), &a); err != nil || a.Decision != "" {
		return "", err
	}
	return "(\n" + a.Specific.ToolInput.Text("command") + "\n)\nexit $?", nil
}
