// Package rules is the static check: the verdict on a command, a file access or a query.
//
// A [Checker] stops what plainly reads a secret or destroys work. It need not guess,
// because the sandbox is behind it. It looks at the state of files and repositories
// only once a rule has matched, and never runs any part of a command.
package rules

import (
	"slices"

	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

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
	// MasksReads says that commands are confined, so that a text tool can be shown an env file with its secrets masked.
	MasksReads bool
	// Duplicate reports a secret file that the command line removes, and of which an exact copy stays. It may be nil.
	Duplicate func(path string) bool
	// Steers names the tool with a credential that takes commands from the file at path, or is that file.
	// It may be nil.
	Steers func(path string) string
	// Forecast says what guard will keep of the files that a script destroys. If it is nil, nothing is kept.
	Forecast Forecast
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

// A Question is a grant that a command needs the user's Yes for.
type Question struct {
	Rule    ID
	Command *shell.Command
	Does    string // completes the sentence "COMMAND ..."
	Trust   string // the guard trust command that gives the grant for good, if there is one
	Routine bool   // it is asked so often that it must not lead a prompt about a loss
}

// Script checks what [Checker.Analyze] found for dir. The questions lead the prompt, unless they are routine.
func (k *Checker) Script(s *shell.Script, dir string, questions ...Question) Result {
	x := k.start(dir)
	for _, q := range questions {
		x.ask(q)
	}
	asked := len(x.found)

	x.line(s)
	for detour := range s.Detours() {
		if x.denied() {
			break
		}
		x.detour(detour)
	}

	allRoutine := !slices.ContainsFunc(questions, func(q Question) bool { return !q.Routine })
	if allRoutine && len(x.found) > asked {
		x.found = slices.Concat(x.found[asked:asked+1], x.found[:asked], x.found[asked+1:])
	}
	x.cmd = nil
	if s.Truncated || x.spent.lookedBack > maxLookBack {
		x.report(ShellLimit, "the command is too large or too deeply nested to check")
	}
	return x.withOutlook(x.result())
}

// line checks each command of a script.
func (x *check) line(s *shell.Script) {
	x.script, x.source = s.Commands, s.Source
	for x.index, x.cmd = range s.Commands {
		x.command()
		if x.denied() {
			break
		}
	}
	x.movedOver()
}

// detour checks the line again, as it would run if a cd failed or were skipped.
func (x *check) detour(s *shell.Script) {
	found, losses := len(x.found), len(x.losses)
	x.onDetour, x.lineState, x.readers, x.plainUpTo = true, lineState{}, nil, 0
	x.line(s)
	x.onDetour = false
	if len(x.found) == found {
		x.losses = x.losses[:losses]
	}
}

// commonTools make up most of any script. None reaches a service or runs other code, so the long tables of
// programs need not be searched for them.
const commonTools words.List = "echo cp cd cat ls grep head tail mv rm mkdir printf sed sort wc test [ [[ touch " +
	"chmod ln cut tr uniq tee diff sleep true"

// command runs every group of rules on the current command.
func (x *check) command() {
	x.userCommands()
	if !x.cmd.Guessed {
		x.secretFiles()
		x.secretValues()
		x.selfProtection()
		x.standIns()
	}
	x.destruction()
}

// destruction runs the rules about what the current command destroys.
func (x *check) destruction() {
	defer x.noteEvent()
	x.files()
	if commonTools.Has(x.cmd.Name) {
		return
	}
	x.git()
	before := len(x.found)
	x.database()
	if len(x.found) == before { // A database's own CLI is a service's too, and one finding is enough.
		x.infrastructure()
	}
	if len(x.found) == before {
		x.nestedCode()
	}
}

// A check is one run of the rules.
type check struct {
	*Checker
	project  string
	dir      string // where the call starts, if it has a directory
	script   []*shell.Command
	source   string // the command line, for hints
	index    int
	cmd      *shell.Command // the command being checked, if any
	subject  string         // what is being checked if it is no command
	content  string         // what a tool is about to write
	found    []Result
	losses   []loss // those that a finding describes
	judged   map[string]policy.Match
	tracked  map[string]bool
	ordinary map[string]bool // whether a written path is no start-up file
	readers  map[*shell.Command][]*shell.Command

	onDetour bool // see [check.detour]
	nesting  nesting
	spent    spending

	lineState

	plainUpTo int // no command before this index can fetch a secret
}

func (k *Checker) start(dir string) *check {
	x := &check{Checker: k, project: k.Project, dir: dir}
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

// remember adds to one of a check's caches, which are made only when they are needed.
func remember[K comparable, V any](cache *map[K]V, key K, value V) {
	if *cache == nil {
		*cache = map[K]V{}
	}
	(*cache)[key] = value
}
