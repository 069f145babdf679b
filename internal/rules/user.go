package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"guard/internal/shell"
)

// Settings are the user's changes to the rules.
type Settings struct {
	// PolicyFile is the machine's policy, if there is one. Rules can then be loosened only there.
	PolicyFile string
	// Verdicts replaces the verdicts of built-in rules.
	Verdicts map[ID]Verdict
	// Tightened marks the rules that a file which can only tighten insists on, to which Safe does not apply.
	Tightened map[ID]bool
	// Commands stop each command that has the pattern's words, in order.
	Commands []CommandPattern
	// Safe lists whole commands that never ask. A final "*" stands for any further words.
	Safe []string
	// SQL stops each statement that matches.
	SQL []SQLPattern
	// SafeSQL exempts statements from the built-in rules.
	SafeSQL []*regexp.Regexp
}

// A CommandPattern is a program and some of its arguments, each of which may be a glob.
type CommandPattern struct {
	Pattern string
	Verdict Verdict
	Reason  string
}

// An SQLPattern is matched against a statement's text, without comments or the contents of strings.
type SQLPattern struct {
	Pattern *regexp.Regexp
	Verdict Verdict
	Reason  string
}

// matchWord is [path.Match], except that * also matches a slash.
func matchWord(pattern, word string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(word, "/", "\x00"))
	return ok
}

// matchProgram reports whether the first word of a user's pattern names the program of c.
func matchProgram(pattern string, c *shell.Command) bool {
	return len(c.Args) > 0 && matchWord(strings.ToLower(path.Base(pattern)), c.Name)
}

// splitValues writes --flag=value as two words, so that either spelling matches the other.
func splitValues(args []string) []string {
	var out []string
	for _, arg := range args {
		if flag, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(flag, "-") {
			out = append(out, flag, value)
		} else {
			out = append(out, arg)
		}
	}
	return out
}

// matches reports whether c has the pattern's words in order, with any others between them.
func (p CommandPattern) matches(c *shell.Command) bool {
	want := splitValues(strings.Fields(p.Pattern))
	if !matchProgram(want[0], c) {
		return false
	}
	want = want[1:]
	for _, arg := range splitValues(shell.Texts(c.Args[1:])) {
		if len(want) > 0 && matchWord(want[0], arg) {
			want = want[1:]
		}
	}
	return len(want) == 0 || len(want) == 1 && want[0] == "*"
}

// safe reports whether the user has listed c as a command that never asks.
func (s *Settings) safe(c *shell.Command) bool {
	return slices.ContainsFunc(s.Safe, func(pattern string) bool { return matchWholeCommand(pattern, c) })
}

// matchWholeCommand reports whether c has the pattern's words and no others. A final "*" stands for any further ones.
func matchWholeCommand(pattern string, c *shell.Command) bool {
	want := splitValues(strings.Fields(pattern))
	if !matchProgram(want[0], c) {
		return false
	}
	want, have := want[1:], splitValues(shell.Texts(c.Args[1:]))
	last := len(want) - 1
	if last >= 0 && want[last] == "*" && len(have) >= last {
		want, have = want[:last], have[:last]
	}
	return slices.EqualFunc(want, have, func(glob, word string) bool {
		// "data/*" must not vouch for data/../src.
		return glob == word || matchWord(glob, word) && !strings.Contains(word, "..")
	})
}

// userCommands checks the current command against the user's own patterns.
func (x *check) userCommands() {
	for _, p := range x.Settings.Commands {
		if p.matches(x.cmd) {
			reason := x.it() + " matches the pattern " + x.quote(p.Pattern) + " in guard's settings"
			x.userRule(UserCommand, p.Verdict, p.Reason, reason)
		}
	}
}

// userRule records a match of one of the user's patterns. why is the user's own explanation.
func (x *check) userRule(id ID, v Verdict, why, reason string) {
	rule := Rule{ID: id, Verdict: v, Why: why}
	if v == Ask {
		rule.Approve = "Approve only if it should run."
	} else {
		rule.Next = nextUser
	}
	x.record(rule, reason)
}
