package engine

import "guard/internal/rules"

// An Action is one thing that an agent is about to do, or has done. Its paths may be relative, or start with ~.
//
// The actions are [Shell], [ForeignShell], [Read], [Write], [Search], [ToolCall], [Edited], [Prompt], [Attach],
// [Finished] and [Objection].
type Action interface {
	// decide adds the action's share to a decision.
	decide(e *Engine, d *Decision) error
}

// Shell runs a command line in bash or zsh.
type Shell struct {
	Command string
	// InAgentSandbox reports whether the command will run in a sandbox of the agent's own, in which a supervisor
	// cannot write to guard's state. Nil means no.
	InAgentSandbox func() bool
	// Owner names the commands whose end one [Finished] will announce. It is empty if the agent has no such event.
	Owner string
}

func (a Shell) decide(e *Engine, d *Decision) error {
	dir := e.options.Dir
	d.Script = e.Checker.Analyze(a.Command, dir)
	d.destroyers = append(d.destroyers, a)
	checker := *e.Checker
	checker.Forecast = a.forecast(e, d.Script)
	if e.options.StaticOnly {
		d.Tighten(checker.Script(d.Script, dir))
		return nil
	}
	result, yes := e.Planner.Check(&checker, d.Script, dir)
	d.Tighten(result)
	d.Grants, d.Lasting = yes.Grants, yes.Lasting
	return nil
}

// ForeignShell runs a command line in a shell that guard cannot confine, such as PowerShell.
// It is checked as far as it reads like a POSIX one.
type ForeignShell struct {
	Name    string // of the shell
	Command string
}

func (a ForeignShell) decide(e *Engine, d *Decision) error {
	d.Tighten(e.Checker.Line(a.Command, e.options.Dir))
	if !e.options.StaticOnly {
		reason := "guard cannot confine " + a.Name + ", only bash and zsh"
		d.Tighten(e.Checker.Finding(rules.GuardOutside, a.Command, reason))
	}
	return nil
}

// Read reads a file, or lists a directory, outside any sandbox.
type Read struct{ Path string }

func (a Read) decide(e *Engine, d *Decision) error {
	d.Tighten(e.Checker.Read(a.Path, e.options.Dir))
	return nil
}

// Write puts text into a file, outside any sandbox.
type Write struct {
	Path string
	Text string
	// Blind says that the text replaces content which the call does not spell out, and which may hold a secret.
	// An edit that names the old text is not blind: the agent cannot name a secret that it never saw.
	Blind bool
}

func (a Write) decide(e *Engine, d *Decision) error {
	d.destroyers = append(d.destroyers, a)
	d.Tighten(e.Checker.Write(a.Path, e.options.Dir, a.Text))
	d.Tighten(e.Checker.Marks(e.Abs(a.Path), a.Text, a.Blind))
	return nil
}

// An Objection is a fault that an adapter has found in how its own agent works.
// The engine gives it the verdict that the settings have for the rule.
type Objection struct {
	Rule    rules.ID
	Subject string // the command or path, for the log
	Reason  string // what would happen, as a sentence without its full stop
	Next    string // replaces the rule's own next step, unless it is empty
}

func (a Objection) decide(e *Engine, d *Decision) error {
	d.Tighten(e.Checker.Advise(a.Rule, a.Subject, a.Reason, a.Next))
	return nil
}
