package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/proc"
	"guard/internal/rules"
	"guard/internal/term"
)

// An event is what the client sends. A tool's input is decoded once the tool is known.
type event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Mode       string `json:"permission_mode"`

	Tool         string          `json:"tool_name"`
	ToolInput    json.RawMessage `json:"tool_input"`
	ToolResponse json.RawMessage `json:"tool_response"`

	Prompt   string `json:"prompt"`
	Source   string `json:"source"`    // why a session starts, or which settings changed
	FilePath string `json:"file_path"` // of the settings that changed

	CursorVersion json.RawMessage `json:"cursor_version"` // only Cursor sends it
}

// An answer is what the client gets back. A nil answer says nothing.
type answer struct {
	SystemMessage string   `json:"systemMessage,omitempty"` // shown to the user
	Decision      string   `json:"decision,omitempty"`      // "block", for events other than PreToolUse
	Reason        string   `json:"reason,omitempty"`
	Specific      specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event         string          `json:"hookEventName"`
	Decision      string          `json:"permissionDecision,omitempty"` // "deny" or "ask", never "allow"
	Reason        string          `json:"permissionDecisionReason,omitempty"`
	UpdatedInput  json.RawMessage `json:"updatedInput,omitempty"`
	UpdatedOutput json.RawMessage `json:"updatedToolOutput,omitempty"`
	Context       string          `json:"additionalContext,omitempty"` // shown to the agent
}

// A handler answers one event.
type handler struct {
	*hook.Hook
	event    event
	project  string         // the directory whose .claude settings the client uses
	engine   *engine.Engine // nil until [handler.loadEngine]
	settings []settingsText // nil until [handler.settingsTexts]
}

// Answer is the [hook.Adapter] for Claude Code.
func Answer(h *hook.Hook, input []byte) ([]byte, error) {
	c := &handler{Hook: h}
	if err := c.decode(input); err != nil {
		return nil, hook.InputError(err)
	}
	if c.event.CursorVersion != nil {
		return nil, nil // Cursor can call Claude Code's hooks. guard does not know its tools, and must not block them.
	}
	a, err := c.answer()
	if a == nil || err != nil {
		return nil, err
	}
	// The client shows these texts as they are, and they can quote a file's name or a setting.
	for _, text := range [...]*string{&a.SystemMessage, &a.Reason, &a.Specific.Reason, &a.Specific.Context} {
		*text = term.SafeLines(*text)
	}
	return hook.Marshal(a)
}

func (c *handler) decode(input []byte) (err error) {
	if err := json.Unmarshal(input, &c.event); err != nil {
		return err
	}
	if c.event.Name == "" {
		return errors.New("it has no hook_event_name")
	}
	if !filepath.IsAbs(c.event.Cwd) {
		c.event.Cwd, err = os.Getwd()
	}
	c.project = c.Getenv("CLAUDE_PROJECT_DIR")
	if !filepath.IsAbs(c.project) {
		c.project = c.event.Cwd
	}
	return err
}

func (c *handler) answer() (*answer, error) {
	switch c.event.Name {
	case "PreToolUse":
		return c.preToolUse()
	case "PermissionRequest":
		return nil, c.promptIsShown()
	case "PostToolUse":
		return c.postToolUse()
	case "PostToolBatch":
		return c.withLosses(c.beforeRequest())
	case "UserPromptSubmit":
		return c.prompt()
	case "PreCompact":
		return c.beforeCompaction()
	case "Stop", "SessionEnd":
		c.journal().release()
	case "SessionStart":
		return c.sessionStart()
	case "ConfigChange":
		return c.configChange()
	case "PostToolUseFailure", "PermissionDenied":
		return nil, nil
	}
	if c.event.Tool != "" {
		return nil, hook.UnknownEvent(&Profile, c.event.Name)
	}
	return nil, nil
}

// loadEngine reads guard's settings. Events that need no verdict are answered without them.
func (c *handler) loadEngine() (err error) {
	if c.engine != nil {
		return nil
	}
	if c.engine, err = c.Engine(c.event.Cwd, c.project); err == nil {
		c.engine.Planner.Session = c.event.Session
	}
	return err
}

// decide has the engine decide on some actions.
func (c *handler) decide(actions ...engine.Action) (engine.Decision, error) {
	if err := c.loadEngine(); err != nil {
		return engine.Decision{}, err
	}
	return c.engine.Decide(actions...)
}

// block decides on actions for an event that has no way to ask, so that any objection blocks it.
func (c *handler) block(actions ...engine.Action) (*answer, error) {
	d, err := c.decide(actions...)
	if err != nil || d.Verdict == rules.None {
		return nil, err
	}
	d.Verdict = rules.Deny
	c.log(d.Result)
	return &answer{Decision: "block", Reason: d.Message}, nil
}

func (c *handler) log(r rules.Result) {
	c.engine.Log(c.event.Session, cmp.Or(c.event.Tool, c.event.Name), r)
}

// parentArgs returns the arguments of the parent process. For a hook that is the client, whose arguments can carry
// rules and settings.
func parentArgs() []string {
	args, _ := proc.Args(os.Getppid())
	return args
}
