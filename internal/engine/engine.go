// Package engine decides on what an agent is about to do, whichever agent that is.
//
// [New] reads the settings, and builds the policy, the static check and the planner from them.
// An agent's adapter describes an event as [Action] values, and [Engine.Decide] returns the [Decision].
package engine

import (
	"cmp"
	"os"
	"slices"
	"time"

	"guard/internal/agent"
	"guard/internal/audit"
	"guard/internal/config"
	"guard/internal/consent"
	"guard/internal/discover"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/shell"
	"guard/internal/term"
)

// Options say for whom, and where, an [Engine] decides.
type Options struct {
	Dirs    policy.Dirs
	Agents  []*agent.Profile
	Dir     string // the working directory; if it is empty, only the user's own settings apply
	Project string // the directory that the session began in; Dir if empty
	// SessionDirs are further directories whose settings apply, and whose secret files are protected.
	SessionDirs []string

	// LookupEnv and Environ give the variables that the agent's commands inherit.
	LookupEnv func(name string) (string, bool)
	Environ   func() []string
	// Git runs git in the repositories that a command would change.
	Git git.Runner
	// StaticOnly says that commands are not confined. Nothing is withheld, so there is nothing to grant.
	StaticOnly bool
	// Keeps says that the actions will really be done, so the files that they may destroy have to be kept.
	Keeps bool
}

// An Engine decides under one user's and one project's settings. It is not safe for concurrent use.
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
	cfg, err := config.Load(o.Dirs, o.projectDirs()...)
	if err != nil {
		return nil, err
	}
	cfg.Protect.Exempt = append(cfg.Protect.Exempt, agent.MaskedFiles(o.Agents, o.Dirs.Getenv)...)
	return Under(cfg, o), nil
}

// projectDirs lists the directories of the call, the project's first.
func (o Options) projectDirs() []string {
	dirs := append([]string{o.Project, o.Dir}, o.SessionDirs...)
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" })
}

// session returns the id of the session that has started this process, if any, and the directory that it began in.
// A hook has no such variables, and its adapter sets [grant.Planner.Session] from the event.
func (o Options) session() (id, dir string) {
	if o.LookupEnv == nil {
		return "", o.Project
	}
	getenv := func(name string) string {
		value, _ := o.LookupEnv(name)
		return value
	}
	return agent.SessionID(o.Agents, getenv), append(agent.SessionDirs(getenv), o.Project)[0]
}

// Under returns an engine for settings that have been read already. It touches no file.
func Under(cfg *config.Config, o Options) *Engine {
	o.Project = cmp.Or(o.Project, o.Dir)
	extra := cfg.Protect
	extra.Agents = o.Agents
	_, extra.Project = o.session()
	e := &Engine{Config: cfg, Policy: policy.New(o.Dirs, extra), options: o}
	e.Policy.Committed = func(path string) bool { return discover.Committed(path, o.Git) }
	e.Policy.Tracked = func(path string) bool { return discover.Tracked(path, o.Git) }

	found := map[string][]policy.Match{}
	e.Planner = &grant.Planner{Policy: e.Policy, Tools: cfg.Tools, NoTrust: cfg.NoTrust, Env: o.LookupEnv}
	e.Planner.NoYes = cfg.Rules.Verdicts[rules.GrantSecret] == rules.Deny
	e.Planner.Session, e.Planner.SessionDir = o.session()
	e.Planner.Secrets = func(dir string) []policy.Match {
		if _, searched := found[dir]; !searched {
			// Whatever keeps this search from working also keeps guard exec from running the command.
			found[dir], _ = discover.Secrets(e.Policy, discover.ScopeOf(dir, []string{o.Project}, nil), o.Git)
		}
		return found[dir]
	}
	e.Checker = &rules.Checker{
		Policy:   e.Policy,
		Settings: cfg.Rules,
		Project:  o.Project,
		Env:      o.LookupEnv,
		Git:      o.Git,
		Steers:   e.Planner.Steers,
	}
	return e
}

// Options returns what the engine was made with, from which a caller can make a similar one.
func (e *Engine) Options() Options { return e.options }

// Dir returns the working directory.
func (e *Engine) Dir() string { return e.options.Dir }

// Scope returns where the session's secret files may be.
func (e *Engine) Scope() discover.Scope {
	return discover.ScopeOf(e.options.Dir, e.options.projectDirs(), nil)
}

// SecretFiles searches [Engine.Scope] for the secret files of projects.
func (e *Engine) SecretFiles() ([]policy.Match, error) {
	return discover.Secrets(e.Policy, e.Scope(), e.options.Git)
}

// ScanOptions returns what a scan looks for under the settings, but for the user's own values.
func (e *Engine) ScanOptions() (scan.Options, error) {
	byNameAndContent := *e.Policy
	byNameAndContent.Committed = nil // A key that is committed here must still not be pushed.
	host, _ := os.Hostname()         // A computer without a name has none to give away.
	allowed, proposed, err := e.falseAlarms()
	return scan.Options{
		Policy: &byNameAndContent, Identity: e.Config.Identity, Host: host, Allowed: allowed, Proposed: proposed,
	}, err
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
	// Lasting is what the question says that a Yes covers for the rest of the session.
	Lasting []consent.Agreement
	// Exclude lists what a [Search] has to leave out, each by the end of its path.
	Exclude []string
	// Notices are what the agent has to be told after [Finished], or beside a [Search].
	Notices []string

	destroyers []destroyer
}

// Tighten replaces the result by r, if that is stricter.
func (d *Decision) Tighten(r rules.Result) {
	if r.Verdict > d.Verdict {
		d.Result = r
	}
}

// Decide returns the strictest verdict on the actions, and of equal ones the first.
// It runs no part of them, and changes nothing but guard's caches and, with [Options.Keeps], what guard undo has.
func (e *Engine) Decide(actions ...Action) (Decision, error) {
	var d Decision
	for _, action := range actions {
		if err := action.decide(e, &d); err != nil {
			return Decision{}, err
		}
		if d.Verdict == rules.Deny {
			return d, nil
		}
	}
	if e.options.Keeps && e.Config.Undo.Enabled {
		for _, action := range d.destroyers {
			action.keep(e, &d)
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
