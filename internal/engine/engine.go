// Package engine decides on what an agent is about to do, whichever agent that is.
//
// [New] reads the settings, and builds the policy, the static check and the planner from them.
// An agent's adapter describes an event as [Action] values, and [Engine.Decide] returns the [Decision].
package engine

import (
	"cmp"
	"time"

	"guard/internal/audit"
	"guard/internal/config"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/rules"
	"guard/internal/shell"
	"guard/internal/term"
)

// Options say for whom, and where, an [Engine] decides.
type Options struct {
	Dirs    policy.Dirs
	Dir     string // the working directory, from which relative paths start
	Project string // the directory that the session began in; Dir if empty

	// LookupEnv and Environ give the variables that the agent's commands inherit.
	LookupEnv func(name string) (string, bool)
	Environ   func() []string
	// Git runs git in the repositories that a command would change.
	Git git.Runner
	// StaticOnly says that commands are not confined. Nothing is withheld, so there is nothing to grant.
	StaticOnly bool
}

// An Engine decides under one user's and one project's settings. It serves one event, and is not safe for concurrent use.
type Engine struct {
	Config  *config.Config
	Policy  *policy.Policy
	Checker *rules.Checker
	Planner *grant.Planner

	options Options
	known   *redact.Redactor // the user's own secret values, once they have been needed
}

// New reads the settings. Any mistake in them is an error, since going on without them could drop protection.
func New(o Options) (*Engine, error) {
	o.Project = cmp.Or(o.Project, o.Dir)
	cfg, err := config.Load(o.Dirs, o.Dir, o.Project)
	if err != nil {
		return nil, err
	}
	checker := Checker(cfg, o.Project, o.LookupEnv, o.Git)
	return &Engine{Config: cfg, Policy: checker.Policy, Checker: checker, Planner: Planner(cfg, checker), options: o}, nil
}

// Abs returns the path that one of a tool's arguments names.
func (e *Engine) Abs(path string) string { return e.Checker.Abs(path, e.options.Dir) }

// A Decision is the engine's answer to one or more actions.
type Decision struct {
	rules.Result

	// Script is what a [Shell] action would run.
	Script *shell.Script
	// Grants says that a Yes would give a [Shell] action more than the default sandbox does.
	Grants bool
	// Exclude lists what a [Search] has to leave out, each by the end of its path.
	Exclude []string
}

// Tighten replaces the result by r, if that is stricter.
func (d *Decision) Tighten(r rules.Result) {
	if r.Verdict > d.Verdict {
		d.Result = r
	}
}

// Decide returns the strictest verdict on the actions, and of equal ones the first.
// It runs no part of them, and changes nothing but guard's caches.
func (e *Engine) Decide(actions ...Action) (Decision, error) {
	var d Decision
	for _, action := range actions {
		if err := action.decide(e, &d); err != nil {
			return Decision{}, err
		}
		if d.Verdict == rules.Deny {
			break
		}
	}
	return d, nil
}

// Log adds a denial or a question to the user's log, as a call of tool in session.
func (e *Engine) Log(session, tool string, r rules.Result) {
	if e.Config.Log == "" || r.Verdict == rules.None {
		return
	}
	// A log that cannot be written must not change a verdict.
	_ = audit.Append(e.Config.Log, audit.Entry{
		Time:    time.Now().UTC().Truncate(time.Millisecond),
		Session: session,
		Tool:    tool,
		Verdict: r.Verdict.String(),
		Rule:    string(r.Rule),
		Reason:  r.Reason,
		Detail:  r.Match,
		Cwd:     term.Safe(e.options.Dir),
	})
}
