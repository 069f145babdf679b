// Package hook is the frame of guard hook: one event in, one answer out.
//
// Each agent has an [Adapter] in a package below this one. It turns the agent's event into
// [engine.Action] values, has the engine decide on them, and writes the decision as the agent expects it.
// An adapter has no rule of its own about files or commands.
//
// The hook fails closed. Whatever keeps it from answering is an error, which the caller turns into
// the exit status that blocks the call.
package hook

import (
	"fmt"
	"io"

	"guard/internal/agent"
	"guard/internal/atopen"
	"guard/internal/engine"
	"guard/internal/git"
	"guard/internal/policy"
)

// maxInput is far above the largest tool call or result that an agent sends.
const maxInput = 64 << 20

// An Adapter answers one event of one agent. An empty answer says that guard has no objection.
type Adapter func(h *Hook, event []byte) (answer []byte, err error)

// A Hook is the process that an agent has started for an event.
type Hook struct {
	Dirs       policy.Dirs
	Agents     []*agent.Profile // all that guard knows, and not only the one that is calling
	Getenv     func(name string) string
	Environ    func() []string
	StaticOnly bool   // check commands, but do not confine them
	Event      string // the event's name, for an agent whose events do not say it

	OnSessionStart func() // called by [Hook.Briefing], unless it is nil
	// LiftDeadline, unless nil, stops the timer that ends a hook which is slow to decide.
	LiftDeadline func()
}

// Read returns the event that the agent has sent.
func Read(in io.Reader) ([]byte, error) {
	event, err := io.ReadAll(io.LimitReader(in, maxInput+1))
	if err != nil {
		return nil, InputError(err)
	}
	if len(event) > maxInput {
		return nil, InputError(fmt.Errorf("it is larger than %d MB", maxInput>>20))
	}
	return event, nil
}

// InputError is the error for an event that cannot be read or understood.
func InputError(cause error) error { return fmt.Errorf("cannot read the hook's input: %w", cause) }

// UnknownEvent is the error for an event about a tool that is not one of the agent's. Passing it would let the tool
// run unchecked.
func UnknownEvent(a *agent.Profile, name string) error {
	const hint = "for another agent, run guard install --agent NAME"
	return InputError(fmt.Errorf("%s sends no event %q\n%s", a.Title, name, hint))
}

// Answer has an adapter answer an event, and turns a panic into an error.
func (h *Hook) Answer(adapter Adapter, event []byte) (answer []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			answer, err = nil, fmt.Errorf("internal error: %v", cause)
		}
	}()
	atopen.OpenMailbox(h.Dirs.State).DropHeard(event)
	return adapter(h, event)
}

// Engine returns the engine for a call that runs in dir, in a session that began in project.
func (h *Hook) Engine(dir, project string) (*engine.Engine, error) {
	runGit := git.Confined(h.Dirs.Self)
	if h.StaticOnly {
		runGit = git.Unconfined()
	}
	return engine.New(engine.Options{
		Dirs:       h.Dirs,
		Agents:     h.Agents,
		Dir:        dir,
		Project:    project,
		LookupEnv:  h.lookupEnv,
		Environ:    h.Environ,
		Git:        runGit,
		StaticOnly: h.StaticOnly,
		Keeps:      true,
	})
}

func (h *Hook) lookupEnv(name string) (string, bool) {
	value := h.Getenv(name)
	return value, value != ""
}
