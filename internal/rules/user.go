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
	// Verdicts replaces the verdicts of built-in rules.
	Verdicts map[ID]Verdict
	// Tightened marks the rules that a project's file insists on, to which Safe does not apply.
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

func matchProgram(pattern string, c *shell.Command) bool {
	return len(c.Args) > 0 && matchWord(strings.ToLower(path.Base(pattern)), c.Name)
}

// separate writes --flag=value as two words, so that either spelling matches the other.
func separate(args []string) []string {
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

func (p CommandPattern) matches(c *shell.Command) bool {
	want := separate(strings.Fields(p.Pattern))
	if !matchProgram(want[0], c) {
		return false
	}
	want = want[1:]
	for _, arg := range separate(shell.Texts(c.Args[1:])) {
		if len(want) > 0 && matchWord(want[0], arg) {
			want = want[1:]
		}
	}
	return len(want) == 0 || len(want) == 1 && want[0] == "*"
}

func (s *Settings) safe(c *shell.Command) bool {
	return slices.ContainsFunc(s.Safe, func(pattern string) bool {
		want := separate(strings.Fields(pattern))
		if !matchProgram(want[0], c) {
			return false
		}
		want, have := want[1:], separate(shell.Texts(c.Args[1:]))
		if n := len(want) - 1; n >= 0 && want[n] == "*" && len(have) >= n {
			want, have = want[:n], have[:n]
		}
		return slices.EqualFunc(want, have, func(pattern, word string) bool {
			// "data/*" must not vouch for data/../src.
			return pattern == word || matchWord(pattern, word) && !strings.Contains(word, "..")
		})
	})
}

func (x *check) userCommands() {
	for _, p := range x.Settings.Commands {
		if p.matches(x.cmd) {
			x.userRule(UserCommand, p.Verdict, p.Reason, x.it()+" matches the pattern "+x.quote(p.Pattern)+" in guard's settings")
		}
	}
}

func (x *check) userRule(id ID, v Verdict, why, reason string) {
	next := nextUser
	if v == Ask {
		next = "Approve only if it should run."
	}
	x.record(Rule{id, v, why, next}, reason)
}
