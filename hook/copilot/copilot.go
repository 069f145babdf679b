// Package copilot is guard's adapter for GitHub's Copilot CLI.
//
// Copilot drops a rewrite if the same answer asks. So two hooks run for a command: the first decides and rewrites,
// and the second asks if the first has put the line for that. The notification of the prompt is the proof.
package copilot

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/shell"
	"guard/internal/words"
)

// Agent is the [hook.Agent] for Copilot.
type Agent struct{}

// Profile describes Copilot to the rest of guard.
var Profile = agent.Profile{
	Program:         "copilot",
	Title:           "Copilot",
	SessionVariable: "COPILOT_AGENT_SESSION_ID",
	Marker:          "COPILOT_CLI",
	Dir:             ".copilot",
	DirVariable:     "COPILOT_HOME",
	FollowsImports:  true,
	Logins: []agent.File{
		{Path: "config.json", What: "Copilot's login"},
		{Path: "mcp-oauth-config", What: "Copilot's MCP logins"},
		{Path: "mcp-secrets", What: "Copilot's MCP logins"},
		{Path: "mcp-config.json", What: "keys in Copilot's MCP settings", OnlyIfSecret: true},
	},
	Trusted: []agent.File{
		{Path: settingsName, What: "Copilot's user settings"},
		{Path: "mcp-config.json", What: "Copilot's MCP servers"},
		{Path: permissionsName, What: "Copilot's rules"},
		{Path: "hooks", What: "Copilot's hooks"},
		{Path: "extensions", What: "Copilot's extensions"},
		{Path: "installed-plugins", What: "Copilot's plugins"},
	},
	ProjectSettings: []string{projectSettings, localSettings, ".github/hooks", ".github/extensions"},
	OffSwitch:       "disableAllHooks",
	SettingsCommands: []agent.Subcommand{
		{Group: "mcp", Verbs: "add"},
		{Group: "plugin", Verbs: "install"},
	},
}

// Profile returns [Profile].
func (Agent) Profile() *agent.Profile { return &Profile }

// An event does not say which it is, so each hook is given its name as an argument.
type event struct {
	Session  string          `json:"sessionId"`
	Cwd      string          `json:"cwd"`
	Tool     string          `json:"toolName"`
	ToolArgs json.RawMessage `json:"toolArgs"`
	Result   struct {
		ForModel json.RawMessage `json:"textResultForLlm"`
	} `json:"toolResult"`
	Prompt  string `json:"prompt"`
	Message string `json:"message"` // of a notification
}

// Common implements [hook.Event].
func (e event) Common() hook.Header {
	return hook.Header{Session: e.Session, Dir: e.Cwd, Tool: e.Tool, Input: e.ToolArgs}
}

type answer struct {
	Permission       string      `json:"permissionDecision,omitempty"` // "deny" or "ask", never "allow"
	PermissionReason string      `json:"permissionDecisionReason,omitempty"`
	Args             hook.Fields `json:"modifiedArgs,omitempty"`
	Result           result      `json:"modifiedResult,omitzero"`
	Decision         string      `json:"decision,omitempty"` // "block", for a prompt
	Reason           string      `json:"reason,omitempty"`
	Context          string      `json:"additionalContext,omitempty"`
}

type result struct {
	Type     string          `json:"resultType"`
	ForModel json.RawMessage `json:"textResultForLlm"`
}

const (
	shellTool = "bash"
	// askEvent is guard's own name for its second preToolUse hook.
	askEvent = "ask"
	// talkingTools open no file and run no command, though their text may name one. sql is Copilot's own notebook.
	talkingTools words.List = "ask_user exit_plan_mode read_agent report_intent session_store_sql sql task " +
		"task_complete update_todo web_search write_agent"
)

// Answer is the [hook.Adapter] for Copilot.
func (Agent) Answer(h *hook.Hook, input []byte) ([]byte, error) {
	return hook.Dispatch(h, &Profile, input, answerEvent)
}

func answerEvent(c *hook.Call, e event) ([]byte, error) {
	c.Name = c.Event
	switch c.Name {
	case "preToolUse":
		return beforeTool(c, e)
	case askEvent:
		return ask(c)
	case "notification":
		if _, id, isGuards := strings.Cut(e.Message, allowHint); isGuards {
			c.PromptShown(strings.TrimSpace(id))
		}
		return nil, nil
	case "postToolUse":
		return afterTool(c, e)
	case "userPromptSubmitted":
		reply, err := c.Prompt(e.Prompt, instructions(c))
		if err != nil || !reply.Denies() {
			return nil, err
		}
		return hook.Marshal(answer{Decision: "block", Reason: reply.Message})
	case "sessionStart":
		c.NoteLoaded(instructions(c))
		return hook.Marshal(answer{Context: c.Briefing() + allowLineHere(c.Hook, e.Cwd)})
	}
	return nil, c.UnknownEvent()
}

func beforeTool(c *hook.Call, e event) ([]byte, error) {
	args, _ := hook.ParseFields(e.ToolArgs) // A patch is a bare string. Each tool below checks for what it needs.
	reply, err := decide(c, e, args)
	switch {
	case err != nil:
		return nil, err
	case reply.Denies():
		return hook.Marshal(answer{Permission: "deny", PermissionReason: reply.Message})
	case reply.Command != "":
		args.Set("command", reply.Command)
	case reply.Glob != "":
		args.Set("glob", reply.Glob)
	default:
		return nil, nil
	}
	return hook.Marshal(answer{Args: args})
}

func decide(c *hook.Call, e event, args hook.Fields) (hook.Reply, error) {
	switch e.Tool {
	case "":
		return hook.Reply{}, hook.ErrNoTool
	case shellTool:
		return c.With("command", func(command string) (hook.Reply, error) { return shellCall(c, command) })
	case "view":
		return c.With("path", func(path string) (hook.Reply, error) { return view(c, path) })
	case "skill":
		return c.With("skill", func(name string) (hook.Reply, error) { return skill(c, name) })
	case "create":
		return c.Write("path", engine.Write{Text: args.Text("file_text"), Blind: true})
	case "edit":
		return c.Write("path", engine.Write{Text: args.Text("new_str")})
	case "apply_patch":
		text := args.Text("input")
		_ = json.Unmarshal(e.ToolArgs, &text) // If it is neither form, the patch names no file.
		return c.Patch(text)
	case "glob", "grep", "rg":
		return search(c, e.Tool, args)
	}
	if talkingTools.Has(e.Tool) {
		return hook.Reply{}, nil
	}
	// An MCP tool is named server-tool, and either half may have dashes of its own.
	return c.Permit(engine.ToolCall{Name: e.Tool, Input: e.ToolArgs})
}

func search(c *hook.Call, tool string, args hook.Fields) (hook.Reply, error) {
	if args == nil {
		return hook.Reply{}, hook.InputError(errors.New("the call has no arguments"))
	}
	roots, err := args.Texts("paths")
	if err != nil {
		return hook.Reply{}, err
	}
	if path := args.Text("path"); path != "" || len(roots) == 0 {
		roots = append(roots, cmp.Or(path, "."))
	}
	if tool == "glob" {
		return c.Glob(roots, args.Text("pattern"))
	}
	return c.Search(roots, args.Text("glob"))
}

func shellCall(c *hook.Call, command string) (hook.Reply, error) {
	// Copilot's narrowest rule for guard's line allows any call of guard by its path, and with it any command.
	callsByPath := func(cmd *shell.Command) bool {
		return len(cmd.Args) > 0 && filepath.IsAbs(cmd.Args[0].Text) && fsys.SameFile(cmd.Args[0].Text, c.Dirs.Self)
	}
	script := shell.Analyze(callerline.Without(command), shell.Options{})
	if !c.StaticOnly && slices.ContainsFunc(script.Commands, callsByPath) {
		return c.Block(engine.Objection{
			Rule:    rules.GuardOff,
			Subject: command,
			Reason:  "a call of guard by its path would pass Copilot's own permission rules unchecked",
			Next:    "Call it as `guard`, without the directory.",
		})
	}
	// A hook's question takes the place of Copilot's rules, so it would turn the user's deny rule into a prompt.
	canAsk := func() bool { return c.Attended() && !hook.AgentHasFlag("--deny-tool") }
	return c.Shell(hook.Shell{Command: command, CanAsk: canAsk})
}

// allowHint ends guard's question, before the request's ID. By that the notification says which question is shown.
const allowHint = "\nIf you cannot answer here, run in another terminal: " + consent.AllowCommand

func ask(c *hook.Call) ([]byte, error) {
	args, err := c.ToolInput()
	if err != nil {
		return nil, err
	}
	r, isOpen := c.OpenRequest(args.Text("command"))
	if !isOpen {
		return nil, nil
	}
	return hook.Marshal(answer{Permission: "ask", PermissionReason: r.Question + allowHint + r.ID})
}

func afterTool(c *hook.Call, e event) ([]byte, error) {
	if e.Tool == shellTool && c.WasConfined() {
		return nil, nil
	}
	clean, err := c.RedactJSON(e.Result.ForModel)
	if clean == nil {
		return nil, err
	}
	return hook.Marshal(answer{Result: result{Type: "success", ForModel: clean}})
}
