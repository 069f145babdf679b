package claude

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"guard/internal/policy"
	"guard/internal/shell"

	"mvdan.cc/sh/v3/syntax"
)

// events are the hook events that guard answers, and the tools it answers them for.
var events = [...]struct{ name, matcher string }{
	{"PreToolUse", ""},
	{"SessionStart", ""},
	{"PostToolUse", "^(Edit|Read|Grep|mcp__.*)$"},
	{"UserPromptSubmit", ""},
	{"ConfigChange", "project_settings|local_settings"},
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
	deny       list = "permissions.deny"
	allowWrite list = "sandbox.filesystem.allowWrite"
	denyRead   list = "sandbox.filesystem.denyRead"
)

var lists = [...]list{allow, deny, allowWrite, denyRead}

func (l list) path() []string { return strings.Split(string(l), ".") }

// rules returns the permission rules that the wiring needs.
func (w Wiring) rules() []rule {
	var rules []rule
	if !w.StaticOnly {
		// The two commands of [Line], so that it never causes a prompt.
		rules = append(rules, rule{allow, "Bash(" + escapeRule(Call(w.Program)) + ")"}, rule{allow, "Bash(exit)"})
	}
	// The client says whether an Edit's old text is in a file before any hook runs, which lets a secret be guessed.
	// A rule for .env would also refuse making one from its template.
	for _, file := range [...]string{
		".ssh/id_*", ".aws/credentials", ".kube/config", ".config/gh/hosts.yml", ".git-credentials", ".netrc", ".pgpass",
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
	Program    string // guard's absolute path
	StaticOnly bool   // check commands, but do not confine them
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

// wiring returns the wiring that h is part of, if it is a hook of guard's, wherever that guard lives.
func (h Hook) wiring(self string) (Wiring, bool) {
	ours := len(h.Args) > 0 && h.Args[0] == "hook" && (h.Command == self || filepath.Base(h.Command) == "guard")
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
		if !slices.ContainsFunc(s.Hooks[e.name], func(g HookGroup) bool {
			return g.Matcher == e.matcher && slices.ContainsFunc(g.Hooks, func(h Hook) bool {
				return h.Type == want.Type && h.Command == want.Command && slices.Equal(h.Args, want.Args) && h.OnFailure == want.OnFailure
			})
		}) {
			missing = append(missing, "the "+e.name+" hook")
		}
	}
	for _, r := range w.rules() {
		if !s.has(r) {
			missing = append(missing, "the rule "+r.text)
		}
	}
	return missing
}

func (s Settings) has(r rule) bool {
	files := s.Sandbox.Filesystem
	have := map[list][]string{allow: s.Permissions.Allow, deny: s.Permissions.Deny, allowWrite: files.AllowWrite, denyRead: files.DenyRead}
	return slices.Contains(have[r.list], r.text)
}

// CallerFlag is the flag of guard exec in [Call].
const CallerFlag = "--caller"

// Call is the command that runs its shell's whole script again, confined.
func Call(program string) string { return shell.Quote(program) + " exec " + CallerFlag }

// Line is what guard puts before a command.
func Line(program string) string { return Call(program) + "; exit" }

// ApprovedLine is [Line] for a command that runs only after the user's yes.
func ApprovedLine(program, nonce string) string { return Call(program) + " " + nonce + "; exit" }

// escapeRule keeps a command's own characters from being read as rule syntax.
func escapeRule(command string) string {
	return strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(command)
}

// CutLine returns command without the copies of [Line] or [ApprovedLine], for any path to guard,
// that it starts with, and the nonce in them.
func CutLine(command string) (rest, nonce string) {
	for {
		first, rest, _ := strings.Cut(command, "\n")
		call, isLine := strings.CutSuffix(first, "; exit")
		program, after, isCall := strings.Cut(call, " exec "+CallerFlag)
		if !isLine || !isCall || !oneWord(program) || after != "" && (after[0] != ' ' || !oneWord(after)) {
			return command, nonce
		}
		command, nonce = rest, cmp.Or(nonce, strings.TrimSpace(after))
	}
}

func oneWord(s string) bool {
	n := 0
	for _, err := range syntax.NewParser().WordsSeq(strings.NewReader(s)) {
		if n++; err != nil {
			return false
		}
	}
	return n == 1
}

// DirsVariable tells guard exec the session's project and additional directories.
// It can only add places to look for secret files.
const DirsVariable = "GUARD_SESSION_DIRS"

// WithoutLine returns a command that the agent typed without the copies of [Line] that it starts with.
// A typed nonce stays, for the rules to deny.
func WithoutLine(command string) string {
	if rest, nonce := CutLine(command); nonce == "" {
		return rest
	}
	return command
}
