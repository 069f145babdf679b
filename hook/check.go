package hook

import (
	"cmp"
	"time"

	"guard/internal/audit"
	"guard/internal/config"
	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/rules"
	"guard/internal/term"
)

// A check is the static check of one event.
type check struct {
	*Hook
	event  *event
	config *config.Config
	rules  *rules.Checker
}

// withCheck answers an event under the settings that apply to it.
func (h *Hook) withCheck(e *event, respond func(*check) (*answer, error)) (*answer, error) {
	cfg, err := config.Load(h.Dirs, e.Cwd, h.project(e))
	if err != nil {
		return nil, err
	}
	runGit := git.Confined(h.Dirs.Self)
	if h.StaticOnly {
		runGit = git.Unconfined()
	}
	env := func(name string) (string, bool) {
		value := h.Getenv(name)
		return value, value != ""
	}
	return respond(&check{h, e, cfg, engine.Checker(cfg, h.project(e), env, runGit)})
}

func stricter(a, b rules.Result) rules.Result {
	if b.Verdict > a.Verdict {
		return b
	}
	return a
}

// decide logs a result, and returns it as the answer to a tool call.
func (c *check) decide(r rules.Result) *answer {
	if r.Verdict == rules.None {
		return nil
	}
	c.log(r)
	return &answer{Specific: specific{Event: c.event.Name, Decision: r.Verdict.String(), Reason: r.Message}}
}

// block is like decide for the events that have no way to ask.
func (c *check) block(r rules.Result) *answer {
	if r.Verdict == rules.None {
		return nil
	}
	r.Verdict = rules.Deny
	c.log(r)
	return &answer{Decision: "block", Reason: r.Message}
}

func (c *check) log(r rules.Result) {
	if c.config.Log == "" {
		return
	}
	// A log that cannot be written must not change a verdict.
	_ = audit.Append(c.config.Log, audit.Entry{
		Time: time.Now().UTC().Truncate(time.Millisecond), Session: c.event.Session, Tool: cmp.Or(c.event.Tool, c.event.Name),
		Verdict: r.Verdict.String(), Rule: string(r.Rule), Reason: r.Reason, Detail: r.Match, Cwd: term.Safe(c.event.Cwd),
	})
}
