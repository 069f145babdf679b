// Package rules is the static check: the verdict on a command, a file access or a query.
//
// A [Checker] stops what plainly reads a secret or destroys work. It need not guess,
// because the sandbox is behind it. It looks at the state of files and repositories
// only once a rule has matched, and never runs any part of a command.
package rules

import (
	"fmt"
	"slices"

	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/shell"
)

// A Verdict says whether a call may go ahead. A greater one is stricter.
type Verdict uint8

const (
	None Verdict = iota // guard has no objection
	Ask
	Deny
)

func (v Verdict) String() string { return [...]string{"none", "ask", "deny"}[v] }

// A Result is a verdict and its grounds. Its texts hold no secret and are safe to print.
type Result struct {
	Verdict Verdict
	Rule    ID
	Match   string // the command, path or statement that matched
	Reason  string // what would happen, in one line
	Message string // Reason, why it matters and what to do next, in at most four lines
}

// A Checker gives verdicts for one user and project.
type Checker struct {
	Policy   *policy.Policy
	Settings Settings
	// Project is the directory that the agent works in. It defaults to a command's own.
	Project string
	// Env looks up the variables that commands inherit.
	Env func(name string) (string, bool)
	// Git runs git, confined.
	Git git.Runner
	// Granted reports that a command will be given the secrets it loads by some means
	// other than a guard exec on its own command line. It may be nil.
	Granted func(*shell.Command) bool
	// Duplicate reports a secret file that the command line removes, and of which an exact copy stays. It may be nil.
	Duplicate func(path string) bool
	// Steers names the tool with a credential that takes commands from the file at path, or is that file. It may be nil.
	Steers func(path string) string
}

func (k *Checker) options(dir string) shell.Options {
	return shell.Options{Dir: dir, Env: k.Env, Secret: secret.Variable}
}

// Analyze returns the commands that a command line would run in dir.
func (k *Checker) Analyze(line, dir string) *shell.Script { return shell.Analyze(line, k.options(dir)) }

// Line checks a command line that would run in dir.
func (k *Checker) Line(line, dir string) Result { return k.Script(k.Analyze(line, dir), dir) }

// Args checks a command that is already split into words.
func (k *Checker) Args(argv []string, dir string) Result {
	return k.Script(shell.AnalyzeArgs(argv, k.options(dir)), dir)
}

// A Question is a grant that a command needs the user's yes for.
type Question struct {
	Rule    ID
	Command *shell.Command
	Does    string // completes "COMMAND ..."
	Next    string // replaces the rule's own next step, unless it is empty
	Routine bool   // it is asked so often that it must not lead a prompt about a loss
}

// Script checks what [Checker.Analyze] found for dir. The questions lead the prompt, unless they are routine.
func (k *Checker) Script(s *shell.Script, dir string, questions ...Question) Result {
	x := k.start(dir)
	for _, q := range questions {
		x.cmd = q.Command
		x.advise(q.Rule, "`"+shorten(q.Command.Source, maxQuoted)+"` "+q.Does, q.Next)
	}
	asked := len(x.found)
	x.script = s.Commands
	for x.index, x.cmd = range s.Commands {
		x.userCommands()
		if !x.cmd.Guessed {
			x.secretFiles()
			x.secretValues()
			x.itself()
			x.standIns()
		}
		x.files()
		x.git()
		before := len(x.found)
		if x.database(); len(x.found) == before {
			x.infrastructure()
		}
		if x.denied() {
			break
		}
	}
	if asked > 0 && len(x.found) > asked && !slices.ContainsFunc(questions, func(q Question) bool { return !q.Routine }) {
		x.found = slices.Concat(x.found[asked:asked+1], x.found[:asked], x.found[asked+1:])
	}
	if x.cmd = nil; s.Truncated {
		x.report(ShellLimit, "the command is too large or too deeply nested to check")
	}
	return x.result()
}

// A check is one run of the rules.
type check struct {
	*Checker
	project string
	script  []*shell.Command
	index   int
	cmd     *shell.Command // the command being checked, if any
	subject string         // what is being checked if it is no command
	content string         // what a tool is about to write
	found   []Result
	judged  map[string]policy.Match
	tracked map[string]bool
	readers map[*shell.Command][]*shell.Command
}

func (k *Checker) start(dir string) *check {
	x := &check{Checker: k, project: k.Project}
	if x.project == "" {
		x.project = dir
	}
	return x
}

// Finding returns the result of a rule that the caller has matched itself.
func (k *Checker) Finding(id ID, subject, reason string) Result {
	return k.Advise(id, subject, reason, "")
}

// Advise is like [Checker.Finding], with a next step that replaces the rule's own unless it is empty.
func (k *Checker) Advise(id ID, subject, reason, next string) Result {
	x := k.start("")
	x.subject = subject
	x.advise(id, reason, next)
	return x.result()
}

// earlier reports whether a command before the current one satisfies f.
func (x *check) earlier(f func(*shell.Command) bool) bool {
	return slices.ContainsFunc(x.script[:x.index], f)
}

func (x *check) duplicate(path string) bool { return x.Duplicate != nil && x.Duplicate(path) }

func (x *check) getenv(name string) string {
	if x.Env == nil {
		return ""
	}
	value, _ := x.Env(name)
	return value
}

// report records that the rule matched.
func (x *check) report(id ID, reason string) { x.advise(id, reason, "") }

// advise is like report, with a next step that replaces the rule's own unless it is empty.
func (x *check) advise(id ID, reason, next string) {
	rule, _ := Lookup(id)
	if v, ok := x.Settings.Verdicts[id]; ok && v != rule.Verdict {
		if rule.Verdict = v; v == Deny {
			next = "guard's settings forbid this. " + nextUser
		}
	}
	if next != "" {
		rule.Next = next
	}
	x.record(rule, reason)
}

func (x *check) record(rule Rule, reason string) {
	match := x.subject
	if c := x.cmd; c != nil {
		match = c.Source
		if c.Guessed {
			rule.Verdict = min(rule.Verdict, Ask)
		}
		if rule.Verdict == Ask && !rule.ID.IsGrant() && !x.Settings.Tightened[rule.ID] && x.Settings.safe(c) {
			return
		}
	}
	if rule.Verdict == None {
		return
	}
	r := Result{Verdict: rule.Verdict, Rule: rule.ID, Match: x.printable(match, maxMatch), Reason: x.printable(reason, maxReason)}
	r.Message = fmt.Sprintf("guard: %s. [%s]\n%s\n%s", r.Reason, r.Rule, x.printable(rule.Why, maxReason), x.printable(rule.Next, maxReason))
	if !slices.ContainsFunc(x.found, func(old Result) bool { return old.Reason == r.Reason }) {
		x.found = append(x.found, r)
	}
}

func (x *check) denied() bool {
	return slices.ContainsFunc(x.found, func(r Result) bool { return r.Verdict == Deny })
}

// result returns the first of the strictest findings.
func (x *check) result() Result {
	if len(x.found) == 0 {
		return Result{}
	}
	r := slices.MaxFunc(x.found, func(a, b Result) int { return int(a.Verdict) - int(b.Verdict) })
	// One yes approves the whole line, so the prompt names the rest.
	if r.Verdict == Ask && len(x.found) > 1 {
		r.Message += "\nAlso: " + x.found[1].Reason
		if more := len(x.found) - 2; more > 0 {
			r.Message += fmt.Sprintf(", and %d more", more)
		}
		r.Message += "."
	}
	return r
}
