package hook

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"guard/internal/agent"
	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/term"
)

// A Call is one event of an agent's, in terms that fit any. Its methods take it to the engine, and see to the log
// and to the user's Yes. Claude Code's adapter, whose client has more ways to ask, does that by itself.
type Call struct {
	*Hook
	Header
	Agent   *agent.Profile
	Project string // the directory that the session began in; Dir if empty

	engine *engine.Engine // nil until it is needed
}

// A Reply is what an adapter has to tell its agent. The zero value says that guard has no objection.
type Reply struct {
	// Verdict is [rules.Ask] only for a command, and only if the adapter has said that it can ask.
	Verdict rules.Verdict
	Message string // safe to show
	// Command is what the shell has to run in place of the typed command, if anything.
	Command string
	// Glob is what a search has to use in place of its own file pattern, if anything.
	Glob string

	exclude []string // as in [engine.Decision]
}

// Denies reports whether the call must not run.
func (r Reply) Denies() bool { return r.Verdict == rules.Deny }

// Engine returns the engine for the call, which the first use loads.
func (c *Call) Engine() (*engine.Engine, error) { return c.EngineIn("") }

// EngineIn loads the engine for a directory that is given from the session's.
func (c *Call) EngineIn(dir string) (*engine.Engine, error) {
	if c.engine != nil {
		return c.engine, nil
	}
	if !filepath.IsAbs(c.Dir) {
		return nil, InputError(errors.New("it has no working directory"))
	}
	dir = filepath.Clean(fsys.Abs(cmp.Or(dir, "."), c.Dirs.Home, c.Dir))
	e, err := c.Hook.Engine(dir, cmp.Or(c.Project, c.Dir))
	if err != nil {
		return nil, err
	}
	// A Yes can last for the session only if guard exec can tell which session a command belongs to.
	e.Planner.Session = ""
	if c.Agent.SessionVariable != "" {
		e.Planner.Session = c.Session
	}
	c.engine = e
	return e, nil
}

// Permit decides on the actions of a tool's call. A question becomes a denial that names guard allow.
func (c *Call) Permit(actions ...engine.Action) (Reply, error) {
	e, err := c.Engine()
	if err != nil {
		return Reply{}, err
	}
	d, err := e.Decide(actions...)
	if err != nil {
		return Reply{}, err
	}
	if d.Verdict == rules.Ask {
		r := c.request(c.Tool+" "+string(c.Input), d.Result)
		if !c.approvals().TakeAllowed(r) {
			return c.leaveToUser(r, d.Result)
		}
		d.Result = rules.Result{}
	}
	reply := c.reply(d.Result)
	reply.exclude = d.Exclude
	return reply, nil
}

// A Shell is a call of an agent's shell tool.
type Shell struct {
	Command string // as the agent typed it
	Dir     string // where it runs, if not in the session's directory
	// CanAsk reports whether the agent would put a question to somebody. Nil means no.
	// An adapter that sets it has to call [Call.PromptShown] once it has proof of the prompt.
	CanAsk func() bool
}

// Shell decides on a command, and puts guard's line before one that may run.
func (c *Call) Shell(s Shell) (Reply, error) {
	e, err := c.EngineIn(s.Dir)
	if err != nil {
		return Reply{}, err
	}
	command := callerline.Without(s.Command)
	d, err := e.Decide(engine.Shell{Command: command})
	if err != nil || d.Verdict == rules.Deny {
		return c.reply(d.Result), err
	}
	line := callerline.Line{Program: c.Dirs.Self, Inline: true}
	if d.Verdict == rules.None {
		return c.confined(Reply{}, line, command), nil
	}

	// A request that is still waiting shows that the last attempt to ask brought no prompt.
	r, approvals := c.request(command, d.Result), c.approvals()
	allowed := approvals.TakeAllowed(r)
	agentMayAsk := !c.StaticOnly && s.CanAsk != nil
	line.Prompts = !allowed && agentMayAsk && !approvals.Waits(r) && s.CanAsk()
	if !allowed && !line.Prompts {
		return c.leaveToUser(r, d.Result)
	}
	if line.Nonce, err = approvals.Issue(callerline.Key(command), d.Grants, d.Lasting...); err != nil {
		return Reply{}, cannotRecord(err)
	}
	if allowed {
		return c.confined(Reply{}, line, command), approvals.Shown(line.Nonce, callerline.Key(command))
	}
	if err := approvals.Prompting(r, line.Nonce, callerline.Key(command)); err != nil {
		return Reply{}, cannotRecord(err)
	}
	return c.confined(c.reply(d.Result), line, command), nil
}

func (c *Call) confined(r Reply, line callerline.Line, command string) Reply {
	if !c.StaticOnly {
		r.Command = line.String() + "\n" + command
	}
	return r
}

// OpenRequest returns the request that the agent has to put to the user about a command with guard's line, if any.
func (c *Call) OpenRequest(rewritten string) (r consent.Request, isOpen bool) {
	_, nonce := callerline.Cut(rewritten)
	if nonce == "" {
		return r, false
	}
	r, err := c.approvals().Find(consent.RequestID(nonce))
	return r, err == nil
}

// PromptShown records that the agent is putting the request with an ID to the user.
func (c *Call) PromptShown(id string) {
	_ = c.approvals().RequestShown(id) // If this fails, guard exec refuses the command, and says why.
}

func (c *Call) approvals() consent.Approvals { return consent.Approvals(c.Dirs.State) }

// request describes a call that needs a Yes. The engine has to be loaded.
func (c *Call) request(call string, question rules.Result) consent.Request {
	return consent.Request{
		Agent:    c.Agent.Title,
		Dir:      c.engine.Dir(),
		Call:     call,
		Shown:    c.engine.Redact(call),
		Question: term.SafeLines(question.Message),
	}
}

// leaveToUser denies a call that needs a Yes, and says how the user can give that.
func (c *Call) leaveToUser(r consent.Request, question rules.Result) (Reply, error) {
	id, err := c.approvals().Wait(r)
	if err != nil {
		return Reply{}, cannotRecord(err)
	}
	return c.reply(question.Refused(
		"That needs the user's Yes, and guard cannot ask in this session of "+c.Agent.Title+", so nothing was run.",
		question.Next,
		"The user can run `"+consent.AllowCommand+id+"` in another terminal. After that, make the same call again.",
	)), nil
}

func cannotRecord(cause error) error {
	const advice = "this call needs the user's Yes; the user can do it in a terminal"
	return fmt.Errorf("cannot record an approval: %w\n%s", cause, advice)
}

// reply logs a result, and returns it as a reply.
func (c *Call) reply(r rules.Result) Reply {
	c.engine.Log(c.Session, cmp.Or(c.Tool, c.Name), r)
	return Reply{Verdict: r.Verdict, Message: term.SafeLines(r.Message)}
}

// Block decides on what an agent is about to send to the model by itself. Any objection denies.
func (c *Call) Block(actions ...engine.Action) (Reply, error) {
	e, err := c.Engine()
	if err != nil {
		return Reply{}, err
	}
	d, err := e.Decide(actions...)
	if d.Verdict != rules.None {
		d.Verdict = rules.Deny
	}
	return c.reply(d.Result), err
}

// RedactJSON returns a tool's result without its secrets, or nil if it has none.
func (c *Call) RedactJSON(result []byte) ([]byte, error) {
	if len(result) == 0 {
		return nil, nil
	}
	e, err := c.Engine()
	if err != nil {
		return nil, err
	}
	clean, err := e.RedactJSON(result)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s result: %w", c.Tool, err)
	}
	return clean, nil
}
