package claude

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/policy"
)

// events are the hook events that guard answers, and the tools it answers them for.
var events = [...]struct{ name, matcher string }{
	{name: "PreToolUse"},
	{name: "SessionStart"},
	{name: "PermissionRequest", matcher: "Bash|Monitor"},
	{name: "PostToolUse", matcher: "^(?!(Bash|Monitor)$)"}, // every other tool
	{name: "PostToolBatch"},
	{name: "UserPromptSubmit"},
	{name: "PreCompact"},
	{name: "Stop"},
	{name: "SessionEnd"},
	{name: "ConfigChange", matcher: "project_settings|local_settings"},
}

// A rule is an entry in one of the lists.
type rule struct {
	list list
	text string
}

// A list is the path of an array in the settings, with dots.
type list string

const (
	allow      list = "permissions.allow"
	ask        list = "permissions.ask"
	deny       list = "permissions.deny"
	allowWrite list = "sandbox.filesystem.allowWrite"
	denyRead   list = "sandbox.filesystem.denyRead"
)

var lists = [...]list{allow, ask, deny, allowWrite, denyRead}

func (l list) path() []string { return strings.Split(string(l), ".") }

// rules returns the permission rules that guard install adds.
func (w Wiring) rules() []rule { return append(w.neededRules(), w.readOnlyRules()...) }

// neededRules returns the permission rules without which the wiring does not work.
func (w Wiring) neededRules() []rule {
	var rules []rule
	if w.StaticOnly {
		rules = append(rules, rule{ask, nonceRule(confirmCommand(w.Program))})
	} else {
		// [Line] never causes a prompt, and the same line with a nonce always does.
		call := callerline.Command(w.Program)
		rules = append(rules, rule{allow, bashRule(call)}, rule{allow, bashRule("exit")}, rule{ask, nonceRule(call)})
	}
	// The client says whether an Edit's old text is in a file before any hook runs, which lets a secret be guessed.
	// A rule for .env would also refuse making one from its template.
	for _, file := range [...]string{
		".ssh/id_*", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml",
		".git-credentials", ".netrc", ".pgpass",
	} {
		rules = append(rules, rule{deny, "Edit(~/" + file + ")"})
	}
	for _, path := range w.AllowWrite {
		rules = append(rules, rule{allowWrite, path})
	}
	for _, path := range w.DenyRead {
		rules = append(rules, rule{denyRead, path})
	}
	return rules
}

// Wiring is how guard is wired into a settings file.
type Wiring struct {
	Program     string // guard's absolute path
	StaticOnly  bool   // check commands, but do not confine them
	ShellPrefix string // the symlink through which MCP servers start, or "" if they are not confined
	// These are for Claude Code's own sandbox, and do nothing while that is off.
	AllowWrite, DenyRead []string
}

// NewWiring returns the wiring for this machine. protected is what is unreadable here.
func NewWiring(dirs policy.Dirs, staticOnly bool, protected []policy.Match) Wiring {
	w := Wiring{Program: dirs.Self, StaticOnly: staticOnly}
	if staticOnly {
		return w
	}
	if runtime.GOOS != "darwin" { // guard's sandbox goes inside that one, and keeps commands from these.
		w.AllowWrite = []string{dirs.Short(dirs.State), dirs.Short(dirs.Data)}
		return w
	}
	w.DenyRead = []string{"~/**/.env", "~/**/.env.local"} // Sandboxes do not nest, so that one has to do guard's work.
	for _, m := range protected {
		if m.Kind == policy.Store || m.Kind == policy.Project {
			w.DenyRead = append(w.DenyRead, dirs.Short(m.Path))
		}
	}
	return w
}

// StaticOnlyFlag is the flag of guard hook for [Wiring.StaticOnly].
const StaticOnlyFlag = "--static-only"

// HookTimeout is how many seconds the client gives guard hook.
const HookTimeout = 10

func (w Wiring) hook() Hook {
	h := Hook{Type: "command", Command: w.Program, Args: []string{"hook"}, Timeout: HookTimeout, OnFailure: "block"}
	if w.StaticOnly {
		h.Args = append(h.Args, StaticOnlyFlag)
	}
	return h
}

// sameCall reports whether two hooks differ in no more than their time-out, which is the user's to change.
func (h Hook) sameCall(other Hook) bool {
	sameCommand := h.Type == other.Type && h.Command == other.Command && slices.Equal(h.Args, other.Args)
	return sameCommand && h.OnFailure == other.OnFailure
}

// wiring returns the wiring that h is part of, if it is a hook of guard's, wherever that guard lives.
func (h Hook) wiring(self string) (Wiring, bool) {
	isGuard := h.Command == self || filepath.Base(h.Command) == "guard"
	ours := isGuard && len(h.Args) > 0 && h.Args[0] == "hook"
	return Wiring{Program: h.Command, StaticOnly: slices.Contains(h.Args, StaticOnlyFlag)}, ours
}

// Wiring returns guard's wiring in the settings, if any part of it is there.
func (s Settings) Wiring(self string) (Wiring, bool) {
	for _, e := range events {
		for _, group := range s.Hooks[e.name] {
			for _, h := range group.Hooks {
				if w, ok := h.wiring(self); ok {
					return w, true
				}
			}
		}
	}
	return Wiring{}, false
}

// Missing names the parts of w that the settings lack.
func (s Settings) Missing(w Wiring) []string {
	var missing []string
	want := w.hook()
	for _, e := range events {
		hasHook := func(g HookGroup) bool {
			return g.Matcher == e.matcher && slices.ContainsFunc(g.Hooks, want.sameCall)
		}
		if !slices.ContainsFunc(s.Hooks[e.name], hasHook) {
			missing = append(missing, "the "+e.name+" hook")
		}
	}
	for _, r := range w.neededRules() {
		if !s.has(r) {
			missing = append(missing, "the rule "+r.text)
		}
	}
	return missing
}

func (s Settings) has(r rule) bool {
	files := s.Sandbox.Filesystem
	have := map[list][]string{
		allow: s.Permissions.Allow, ask: s.Permissions.Ask, deny: s.Permissions.Deny,
		allowWrite: files.AllowWrite, denyRead: files.DenyRead,
	}
	return slices.Contains(have[r.list], r.text)
}

// InstallCommand returns the command that writes w into the settings file at path again.
func (w Wiring) InstallCommand(path string) string {
	command := "guard install"
	if filepath.Base(path) == localFileName {
		command += " --project"
	} else if isManaged(path) {
		command = "sudo " + command + " --managed"
	}
	if w.StaticOnly {
		command += " " + StaticOnlyFlag
	}
	return command
}

// bashRule returns the permission rule for exactly one command.
func bashRule(command string) string { return "Bash(" + escapeRule(command) + ")" }

// nonceRule returns the permission rule for a command that is followed by any nonce.
func nonceRule(command string) string {
	return "Bash(" + strings.ReplaceAll(escapeRule(command), "*", `\*`) + " " + consent.NoncePrefix + "*)"
}

// escapeRule keeps a command's own characters from being read as rule syntax.
func escapeRule(command string) string {
	return strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(command)
}
