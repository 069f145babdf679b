// Package codex is guard's adapter for OpenAI's Codex CLI.
//
// Codex's hooks follow Claude Code's, with three differences that matter here. An answer cannot ask, so every Yes
// comes through guard allow. A rewrite counts only together with "allow", which skips none of Codex's own prompts.
// And a key that Codex does not know makes the whole hook fail.
package codex

import (
	"encoding/json"
	"os"
	"strings"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/engine"
	"guard/internal/words"
)

// Agent is the [hook.Agent] for Codex.
type Agent struct{}

// Profile describes Codex to the rest of guard.
var Profile = agent.Profile{
	Program:         "codex",
	Title:           "Codex",
	SessionVariable: "CODEX_SESSION_ID",
	Marker:          "CODEX_THREAD_ID",
	Sandbox:         &sandbox,
	Dir:             ".codex",
	DirVariable:     "CODEX_HOME",
	Logins: []agent.File{
		{Path: "auth.json", What: "Codex's login"},
		{Path: ".credentials.json", What: "Codex's MCP logins"},
		{Path: ".env", What: "Codex's keys"},
		{Path: "shell_snapshots", What: "Codex's copies of your variables"},
		{Path: configName, What: "keys in Codex's settings", OnlyIfSecret: true},
	},
	Trusted: []agent.File{
		{Path: configName, What: "Codex's user settings"},
		{Path: hooksName, What: "Codex's hooks"},
		{Path: "rules", What: "Codex's rules"},
		{Path: "plugins", What: "Codex's plugins"},
	},
	ProjectSettings: []string{".codex/" + configName, ".codex/" + hooksName, ".codex/rules"},
	SettingsCommands: []agent.Subcommand{
		{Group: "mcp", Verbs: "add"},
		{Group: "plugin", Verbs: "add install"},
		{Group: "features", Verbs: "disable"},
	},
}

// Profile returns [Profile].
func (Agent) Profile() *agent.Profile { return &Profile }

type event struct {
	hook.Header                  // Its directory is the call's own.
	ToolResponse json.RawMessage `json:"tool_response"`
	Prompt       string          `json:"prompt"`
}

type answer struct {
	Decision string   `json:"decision,omitempty"` // "block", for events other than PreToolUse
	Reason   string   `json:"reason,omitempty"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event        string      `json:"hookEventName"`
	Decision     string      `json:"permissionDecision,omitempty"`
	Reason       string      `json:"permissionDecisionReason,omitempty"`
	UpdatedInput hook.Fields `json:"updatedInput,omitempty"`
	Context      string      `json:"additionalContext,omitempty"`
}

const shellTool = "Bash"

// talkingTools open no file and run no command, though their text may name one.
const talkingTools words.List = "update_plan request_user_input spawn_agent send_input send_message tool_search"

// Answer is the [hook.Adapter] for Codex.
func (Agent) Answer(h *hook.Hook, input []byte) ([]byte, error) {
	return hook.Dispatch(h, &Profile, input, answerEvent)
}

func answerEvent(c *hook.Call, e event) ([]byte, error) {
	c.Project, _ = os.Getwd() // Codex starts its hooks there. If it is gone, the call's directory stands in.
	switch e.Name {
	case "PreToolUse":
		return beforeTool(c, e)
	case "PostToolUse":
		return afterTool(c, e)
	case "UserPromptSubmit":
		reply, err := c.PromptWith(e.Prompt, instructions(c), mentionedSkills(c, e.Prompt))
		if err != nil || !reply.Denies() {
			return nil, err
		}
		return hook.Marshal(answer{Decision: "block", Reason: reply.Message})
	case "SessionStart":
		c.NoteLoaded(instructions(c))
		return hook.Marshal(answer{Specific: specific{Event: e.Name, Context: c.Briefing()}})
	}
	return nil, c.UnknownEvent()
}

func beforeTool(c *hook.Call, e event) ([]byte, error) {
	reply, err := decide(c)
	switch {
	case err != nil:
		return nil, err
	case reply.Denies():
		return hook.Marshal(answer{Specific: specific{Event: e.Name, Decision: "deny", Reason: reply.Message}})
	case reply.Command != "":
		if err := secureLine(c); err != nil {
			return nil, err
		}
		input := hook.Fields{"command": hook.Quote(reply.Command)}
		return hook.Marshal(answer{Specific: specific{Event: e.Name, Decision: "allow", UpdatedInput: input}})
	}
	return nil, nil
}

func decide(c *hook.Call) (hook.Reply, error) {
	switch {
	case c.Tool == "":
		return hook.Reply{}, hook.ErrNoTool
	case talkingTools.Has(c.Tool):
		return hook.Reply{}, nil
	case c.Tool == "view_image":
		return c.Read("path")
	case c.Tool == "apply_patch":
		return c.With("command", c.Patch)
	case c.Tool == shellTool:
		return c.With("command", func(command string) (hook.Reply, error) { return shellCall(c, command) })
	}
	call := engine.ToolCall{Name: c.Tool, Input: c.Input}
	if rest, isMCP := strings.CutPrefix(c.Tool, "mcp__"); isMCP && strings.Contains(rest, "__") {
		call.Server, call.Name, _ = strings.Cut(rest, "__")
	}
	return c.Permit(call)
}

func shellCall(c *hook.Call, command string) (hook.Reply, error) {
	dir, text, isPatch := patchInCommand(command)
	if !isPatch {
		return c.Shell(hook.Shell{Command: command})
	}
	if _, err := c.EngineIn(dir); err != nil {
		return hook.Reply{}, err
	}
	return c.Patch(text)
}

// afterTool replaces a result that holds a secret. Codex lets a hook do that only by blocking it with a reason.
func afterTool(c *hook.Call, e event) ([]byte, error) {
	if e.Tool == shellTool && c.WasConfined() {
		return nil, nil
	}
	clean, err := c.RedactJSON(e.ToolResponse)
	if clean == nil {
		return nil, err
	}
	return hook.Marshal(answer{Decision: "block", Reason: hook.InPlaceOfResult(clean)})
}
