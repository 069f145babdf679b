package claude

import (
	"slices"
	"strings"

	"guard/internal/shell"
)

// readOnlyCalls are the arguments with which guard changes nothing and shows no secret. guard's own hints send
// the agent to them, so they should cause no prompt. No pattern here matches a call that writes:
// "env .*" needs a path where "env set" has its verb, and guard env refuses --json beside a verb.
var readOnlyCalls = [...]string{
	"env", "env .*", "env /*", "env ~/*", "env --json*",
	"trust --list", "trust --list --json",
	"undo --list", "undo --list --json",
	"scan", "scan --staged",
	"check *", "log", "log *", "doctor", "doctor --json", "version", "--version", "help", "help *", "--help",
}

// readOnlyRules returns the allow rules for [readOnlyCalls]. The wiring works without them, so a user may drop them.
func (w Wiring) readOnlyRules() (rules []rule) {
	program := "guard" // The shims come first on the PATH of a confined command, and guard is among them.
	if w.StaticOnly {
		program = escapeRule(shell.Quote(w.Program))
	}
	for _, args := range readOnlyCalls {
		rules = append(rules, rule{list: allow, text: "Bash(" + program + " " + args + ")"})
	}
	return rules
}

// spelledForRules writes "guard env web/.env" as "guard env ./web/.env", which one of [readOnlyCalls] matches.
// No rule can match the first form without also matching "guard env set". Any other command stays as it is.
func (c *handler) spelledForRules(command string) string {
	const show = "guard env "
	path, isEnv := strings.CutPrefix(command, show)
	if !isEnv || shell.Quote(path) != path {
		return command
	}
	if !strings.Contains(path, ".") || strings.ContainsAny(path[:1], ".-/~") {
		return command
	}
	for _, file := range Files(c.Dirs, c.project) {
		settings, _ := Read(file) // The client ignores a broken file too.
		isAboutEnv := func(rule string) bool { return strings.Contains(rule, show) }
		if slices.ContainsFunc(slices.Concat(settings.Permissions.Ask, settings.Permissions.Deny), isAboutEnv) {
			return command // The user's rule may depend on the spelling.
		}
	}
	return show + "./" + path
}
