// Package gemini is guard's adapter for Google's Gemini CLI.
//
// guard never answers "ask" here: that would hang a session without a user, and it would turn a deny rule of the
// user's into a question. Instead one of guard's own policy rules asks about the line of a command that needs a Yes,
// and the Notification event, which Gemini sends just before it shows a prompt, is the proof.
package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/engine"
	"guard/internal/rules"
	"guard/internal/words"
)

// Agent is the [hook.Agent] for Gemini.
type Agent struct{}

// Profile describes Gemini to the rest of guard. Its commands are not told the session's id.
var Profile = agent.Profile{
	Program:        "gemini",
	Title:          "Gemini",
	Marker:         "GEMINI_CLI",
	Preloaded:      preloaded,
	Repairs:        repairs,
	Dir:            ".gemini",
	DirVariable:    "GEMINI_CLI_HOME",
	BelowVariable:  ".gemini",
	FollowsImports: true,
	Logins: []agent.File{
		{Path: "oauth_creds.json", What: "Gemini's login"},
		{Path: "gemini-credentials.json", What: "Gemini's login"},
		{Path: "mcp-oauth-tokens.json", What: "Gemini's MCP logins"},
		{Path: ".env", What: "Gemini's keys"},
		{Path: settingsName, What: "keys in Gemini's settings", OnlyIfSecret: true},
	},
	Trusted: []agent.File{
		{Path: settingsName, What: "Gemini's user settings"},
		{Path: "policies", What: "Gemini's rules"},
		{Path: "extensions", What: "Gemini's extensions"},
		{Path: "trustedFolders.json", What: "the folders that Gemini trusts"},
	},
	ProjectSettings: []string{".gemini/" + settingsName, ".gemini/policies"},
	SettingsCommands: []agent.Subcommand{
		{Group: "mcp", Verbs: "add"},
		{Group: "extensions", Verbs: "install link enable"},
		{Group: "hooks", Verbs: "migrate"},
	},
}

// Profile returns [Profile].
func (Agent) Profile() *agent.Profile { return &Profile }

type event struct {
	hook.Header
	Response struct {
		ForModel json.RawMessage `json:"llmContent"`
	} `json:"tool_response"`
	MCP struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`
	Transcript string `json:"transcript_path"`
	Prompt     string `json:"prompt"` // with the content of the files that it mentions
	Details    struct {
		Command string `json:"command"`
	} `json:"details"` // of the prompt that a Notification is about
}

type answer struct {
	Decision      string   `json:"decision,omitempty"` // only ever "deny"
	Reason        string   `json:"reason,omitempty"`
	SystemMessage string   `json:"systemMessage,omitempty"` // shown to the user
	Specific      specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event     string      `json:"hookEventName"`
	ToolInput hook.Fields `json:"tool_input,omitempty"`
	Context   string      `json:"additionalContext,omitempty"`
}

const (
	shellTool  = "run_shell_command"
	searchTool = "grep_search"
	// talkingTools open no file and run no command, though their text may name one.
	talkingTools words.List = "ask_user complete_task enter_plan_mode google_web_search " +
		"invoke_agent update_topic write_todos"
)

// Answer is the [hook.Adapter] for Gemini.
func (Agent) Answer(h *hook.Hook, input []byte) ([]byte, error) {
	return hook.Dispatch(h, &Profile, input, answerEvent)
}

func answerEvent(c *hook.Call, e event) ([]byte, error) {
	switch e.Name {
	case "BeforeTool":
		return beforeTool(c, e)
	case "AfterTool":
		return afterTool(c, e)
	case "Notification":
		if r, isOpen := c.OpenRequest(e.Details.Command); isOpen {
			c.PromptShown(r.ID)
		}
		return nil, nil
	case "BeforeAgent":
		reply, err := c.Prompt(e.Prompt, instructions(c, e))
		if err == nil && !reply.Denies() && takePostponedBriefing(c) {
			return briefing(c)
		}
		return denial(reply, err)
	case "SessionStart":
		c.NoteLoaded(instructions(c, e))
		if !c.Attended() && postponeBriefing(c) {
			return nil, nil
		}
		return briefing(c)
	}
	return nil, c.UnknownEvent()
}

// denial returns the answer for a reply that either denies or has no objection.
func denial(reply hook.Reply, err error) ([]byte, error) {
	if err != nil || !reply.Denies() {
		return nil, err
	}
	return hook.Marshal(answer{Decision: "deny", Reason: reply.Message})
}

func beforeTool(c *hook.Call, e event) ([]byte, error) {
	input, err := c.ToolInput()
	if err := cmp.Or(err, checkVariables(c)); err != nil {
		return nil, err
	}
	if loaded := instructionsOnTheWay(c, input); len(loaded) > 0 {
		if reply, err := c.Block(loaded...); err != nil || reply.Denies() {
			return denial(reply, err)
		}
	}
	reply, err := decide(c, e, input)
	if reply.Command == "" || err != nil {
		return denial(reply, err)
	}
	input.Set("command", reply.Command)
	markReadOnly(c, input, reply.Command)
	a := answer{Specific: specific{Event: e.Name, ToolInput: input}}
	if reply.Verdict == rules.Ask {
		a.SystemMessage = reply.Message
		input.Set("description", reply.Message)
	}
	return hook.Marshal(a)
}

func decide(c *hook.Call, e event, input hook.Fields) (hook.Reply, error) {
	dir := cmp.Or(input.Text("dir_path"), ".")
	switch e.Tool {
	case shellTool:
		return c.With("command", func(command string) (hook.Reply, error) {
			if err := checkSyntax(command); err != nil {
				return hook.Reply{}, err
			}
			if err := noteOtherDirectory(c, dir); err != nil {
				return hook.Reply{}, err
			}
			return c.Shell(hook.Shell{Command: command, Dir: dir, CanAsk: c.Attended})
		})
	case "read_file":
		return c.Read("file_path")
	case "write_file":
		return c.Write("file_path", engine.Write{Text: input.Text("content"), Blind: true})
	case "replace":
		return c.Write("file_path", engine.Write{Text: input.Text("new_string")})
	case "list_directory":
		return c.Permit(engine.Read{Path: dir})
	case "glob":
		return c.Glob([]string{dir}, input.Text("pattern"))
	case searchTool:
		return c.Permit(engine.Search{Root: dir, Name: hook.OneName(input.Text("include_pattern"))})
	}
	if talkingTools.Has(e.Tool) {
		return hook.Reply{}, nil
	}
	return c.Permit(engine.ToolCall{Server: e.MCP.Server, Name: cmp.Or(e.MCP.Tool, e.Tool), Input: e.Input})
}

// checkSyntax fails for a command that is not whole. Gemini pastes it into a subshell, and guard's line ends only that.
// After a stray closing parenthesis, the rest would run unconfined.
func checkSyntax(command string) error {
	asBashReadsIt := strings.ReplaceAll(command, "\r", "_") // The parser would take a CR for white space.
	if _, err := syntax.NewParser().Parse(strings.NewReader(asBashReadsIt), ""); err != nil {
		return fmt.Errorf("cannot read the command, so it was not run: %w\nmend it, or put it into a script", err)
	}
	return nil
}

// afterTool replaces a result that holds a secret. Gemini lets a hook do that only by denying it with a reason.
func afterTool(c *hook.Call, e event) ([]byte, error) {
	if e.Tool == shellTool && c.WasConfined() {
		return nil, nil
	}
	result, filtered := e.Response.ForModel, false
	if e.Tool == searchTool {
		var err error
		if result, filtered, err = withoutProtectedFiles(c, result); err != nil {
			return nil, err
		}
	}
	clean, err := c.RedactJSON(result)
	if clean == nil && filtered {
		clean = result
	}
	if clean == nil || err != nil {
		return nil, err
	}
	return hook.Marshal(answer{Decision: "deny", Reason: hook.InPlaceOfResult(clean)})
}
