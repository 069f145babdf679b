package hook

import (
	"encoding/json"
	"errors"

	"guard/internal/agent"
)

// A Header is the part of an event that every agent sends. The tags are Claude Code's names, which Codex and Gemini
// have adopted, so their events embed it.
type Header struct {
	Name    string          `json:"hook_event_name"`
	Session string          `json:"session_id"`
	Dir     string          `json:"cwd"`       // the working directory
	Tool    string          `json:"tool_name"` // empty unless the event is about a tool
	Input   json.RawMessage `json:"tool_input"`
}

// Common implements [Event].
func (h Header) Common() Header { return h }

// An Event is the struct into which an adapter decodes its agent's JSON.
type Event interface {
	// Common returns the event's header.
	Common() Header
}

// Dispatch decodes an agent's event, and has answer reply to it. The [Call] has the event's header.
func Dispatch[E Event](h *Hook, a *agent.Profile, input []byte, answer func(*Call, E) ([]byte, error)) ([]byte, error) {
	var e E
	if err := json.Unmarshal(input, &e); err != nil {
		return nil, InputError(err)
	}
	return answer(&Call{Hook: h, Agent: a, Header: e.Common()}, e)
}

// UnknownEvent is the error for an event that is not one of the agent's. Passing it would let a tool run unchecked.
func (c *Call) UnknownEvent() error { return UnknownEvent(c.Agent, c.Name) }

// ErrNoTool is the error for an event before a tool's call that does not say which tool it is.
var ErrNoTool = errors.New("cannot read the hook's input: it names no tool")

// ToolInput returns the input of a tool's call. It fails unless the event names a tool, and the input is an object.
func (c *Call) ToolInput() (Fields, error) {
	if c.Tool == "" {
		return nil, ErrNoTool
	}
	input, err := ParseFields(c.Input)
	if err != nil {
		return nil, InputError(err)
	}
	return input, nil
}
