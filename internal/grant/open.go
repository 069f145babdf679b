package grant

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/envuse"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Process is a running program, with its arguments and working directory as the kernel has them.
type Process struct {
	Argv []string
	Dir  string
}

// An Open is an attempt to read a project's secret file.
type Open struct {
	Path string // as in [policy.Match]
	// Chain has the process that opens the file, and then its ancestors, up to but without the agent's own shell.
	Chain []Process
}

// An Entitlement is what a process may see of a secret file that its sandbox was not given.
type Entitlement uint8

// The entitlements, from the least to the greatest.
const (
	NotEntitled Entitlement = iota
	ToMaskedView
	ToRealFile
)

// commands returns what the processes of the chain run, the opener's first.
func (o Open) commands() (list []*shell.Command) {
	for _, process := range o.Chain {
		argv := slices.DeleteFunc(slices.Clone(process.Argv), func(arg string) bool { return arg == "" })
		if len(argv) == 1 && !strings.Contains(argv[0], "/") {
			argv = argsOfTitle(argv[0])
		}
		if len(argv) == 0 || !filepath.IsAbs(process.Dir) {
			continue
		}
		for _, typed := range envuse.AsTyped(argv, process.Dir) {
			commands := shell.AnalyzeArgs(typed, shell.Options{Dir: process.Dir}).Commands
			list = append(list, commands[:min(1, len(commands))]...)
		}
	}
	return list
}

// argsOfTitle returns the command that a process stands for if it has replaced its arguments by a title.
// npm's is "npm run dev". Vitest names the interpreter first, and itself in parentheses: "node (vitest 1)".
func argsOfTitle(title string) []string {
	interpreter, rest, _ := strings.Cut(title, " (")
	if program, isClosed := strings.CutSuffix(rest, ")"); isClosed && programs.FindInterpreter(interpreter) != nil {
		title = program
	}
	return strings.Fields(title)
}

// Entitled says what an open may see. A process has what its ancestors have.
//
// A process can lie about its arguments. That gains it nothing that the agent does not have anyway:
// consent to a program is consent to code that the agent can change.
func (p *Planner) Entitled(o Open) Entitlement {
	chain := o.commands()
	for _, c := range chain {
		if slices.Contains(p.agreed(p.useOf(c)), o.Path) {
			return ToRealFile
		}
	}
	isOwnCode := len(chain) > 0 && !slices.ContainsFunc(chain, isInstall)
	if isOwnCode && slices.Contains(p.projectWide(chain[0].Dir), o.Path) {
		return ToRealFile
	}
	if p.hasNoMaskedView(o.Path) {
		return NotEntitled
	}
	opener := Open{Chain: o.Chain[:min(1, len(o.Chain))]}
	if slices.ContainsFunc(opener.commands(), envuse.OnlyDescribes) {
		return ToMaskedView
	}
	for _, c := range chain {
		switch envuse.Guess(c) {
		case programs.Checks:
			return ToMaskedView
		case programs.Acts:
			return NotEntitled
		case programs.NoRole, programs.Loads, programs.Consumes:
		}
	}
	return NotEntitled
}

// A Line is the command line of one call.
type Line struct {
	Text   string // empty unless an agent's shell runs it
	Script *shell.Script
	Dir    string
}

// StoppedAs stands between the program and the file in the message of a stop.
const StoppedAs = " was stopped as it opened "

// A Stop is a call's end at an open, as it has been recorded.
type Stop struct {
	Message string // what to tell whoever ran the call
	Trigger string // how a later call is known to be the same
}

// AskAgain is the way on after a stop, unless [Planner.WhyNoPrompt] has a reason against it.
const AskAgain = "run the same command again, and the user is asked"

// WhyNoPrompt says why a second try of a stopped call would bring no prompt. It returns "" if it would.
func (p *Planner) WhyNoPrompt() string {
	switch {
	case p.NoYes:
		return "guard's settings forbid asking for that; the user can run the command in a terminal"
	case consent.Approvals(p.Policy.State).IsUnattended(p.Session):
		return "nobody can be asked in this session; the user can run the command in a terminal"
	}
	return ""
}

// RecordStop remembers that a call was stopped at an open, so that the user is asked before the next such call.
func (p *Planner) RecordStop(o Open, call Line) Stop {
	u, trigger, err := p.remember(o, call)
	file, opener := p.Name(o.Path, call.Dir), "the command"
	if u.key != "" {
		opener = u.name()
	} else if chain := o.commands(); len(chain) > 0 {
		opener = chain[0].Name
	}
	lines := []string{opener + StoppedAs + file + ", which holds secrets"}
	switch obstacle := p.WhyNoPrompt(); {
	case call.Text != "" && obstacle != "":
		lines = append(lines, obstacle)
	case call.Text == "" || err != nil: // No hook will ask.
		lines = append(lines, "to give it the file: "+call.Under("--with "+shell.QuotePath(file)))
	case trigger == u.key && p.actsBefore(call, u.key):
		lines = append(lines, AskAgain+"; leave out what comes before it in the line, which has run already")
	default:
		lines = append(lines, AskAgain)
	}
	lines = append(lines, "to run it without the file: "+call.Under("--without-secrets"))
	if u.key != "" && !p.NoTrust {
		lines = append(lines, "the user can allow it for good: "+p.trustCommand(u, []string{o.Path}))
	}
	return Stop{Message: strings.Join(lines, "\n"), Trigger: trigger}
}

// actsBefore reports whether a line has a command that may change something before it first runs a program.
func (p *Planner) actsBefore(call Line, program string) bool {
	for _, c := range call.Script.Commands {
		appends := slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Append })
		switch {
		case c.Dir != "" && p.useOf(c).key == program:
			return false
		case appends, !envuse.Inert(c) && !onlyLaunches(c) && !programs.OpensOnlyNamed([]string{c.Name}):
			return true
		}
	}
	return false
}

// Retries reports whether a call runs again what was stopped with that trigger, or takes one of the ways round a stop.
func (p *Planner) Retries(call Line, trigger string) bool {
	return lineKey(call.Script) == trigger || slices.ContainsFunc(call.Script.Commands, func(c *shell.Command) bool {
		return underGuard(c) || c.Dir != "" && (p.useOf(c).key == trigger || hookKey(c) == trigger)
	})
}

// DaemonClients returns the part of a line that may have used a build daemon, and whether there is one.
// That is the build tool's own commands. If it has none and has failed, any of its programs may have started one.
func (l Line) DaemonClients(failed bool) (clients Line, found bool) {
	commands := slices.DeleteFunc(slices.Clone(l.Script.Commands), func(c *shell.Command) bool {
		return !programs.IsDaemonClient(c.Name)
	})
	if len(commands) == 0 {
		hasProgram := func(c *shell.Command) bool { return envuse.Identify(c).Known() }
		return l, failed && slices.ContainsFunc(activeCommands(l.Script), hasProgram)
	}
	if len(commands) == 1 {
		l.Script = &shell.Script{Commands: commands, Source: l.Script.Source}
	}
	return l, true
}

// RecordRefusal is like [Planner.RecordStop] for a command inside a script, which was not started
// because nobody had agreed to its need for paths. It reports whether running the call again will ask.
func (p *Planner) RecordRefusal(command Process, paths []string, call Line) bool {
	for _, path := range paths {
		if _, _, err := p.remember(Open{Path: path, Chain: []Process{command}}, call); err != nil {
			return false
		}
	}
	return len(paths) > 0
}

// remember stores a stop, and returns what [Planner.blame] does.
func (p *Planner) remember(o Open, call Line) (u use, trigger string, err error) {
	u, trigger = p.blame(o, call)
	stop := consent.Stop{Trigger: trigger, Program: u.key, Command: u.command}
	stop.Files = []string{u.project.relative(o.Path)}
	stop.InCheck = slices.ContainsFunc(activeCommands(call.Script), func(c *shell.Command) bool {
		return c.Dir != "" && p.useOf(c).key == trigger && envuse.Guess(c) == programs.Checks
	})
	return u, trigger, consent.AddStop(p.Policy.State, u.project.Repository, stop)
}

// blame returns the program that an open is put down to, and the trigger by which the hook will know the call again.
// That is the outermost program that the line names, since that is the one which the user can judge.
func (p *Planner) blame(o Open, call Line) (u use, trigger string) {
	var running []use // the outermost first
	for _, c := range slices.Backward(o.commands()) {
		if u := p.useOf(c); u.key != "" {
			running = append(running, u)
		}
	}
	active := slices.DeleteFunc(activeCommands(call.Script), func(c *shell.Command) bool { return c.Dir == "" })
	for _, process := range running {
		for _, c := range active {
			if u := p.useOf(c); u.key == process.key {
				return u, u.key
			}
		}
	}
	if c := hookCaller(o, active); c != nil && len(running) > 0 {
		u = running[0]
		u.project = p.ProjectOf(c.Dir)
		return u, hookKey(c)
	}
	// A launcher may have replaced itself with another program, as cargo run and many scripts do.
	if uses, allKnown := p.usesOf(active); allKnown && len(uses) == 1 && len(o.Chain) > 0 {
		return uses[0], uses[0].key
	}
	return use{project: p.ProjectOf(call.Dir)}, lineKey(call.Script)
}

// hookCaller returns the call of git, among a line's active commands, whose hook made the open. It may return nil.
func hookCaller(o Open, active []*shell.Command) (caller *shell.Command) {
	for _, c := range slices.Backward(o.commands()) {
		key := hookKey(c)
		i := slices.IndexFunc(active, func(a *shell.Command) bool { return hookKey(a) == key })
		if key != "" && i >= 0 {
			return active[i]
		}
	}
	// The chain ends at the edge of a sandbox, so git may be missing from it.
	for _, c := range active {
		if c.Name != "git" {
			return nil
		}
		if hookKey(c) != "" {
			caller = cmp.Or(caller, c)
		}
	}
	return caller
}

// Under returns the command that runs the whole line under guard exec with the flags.
func (l Line) Under(flags string) string { return shell.UnderGuard(flags, l.Script.Source) }
