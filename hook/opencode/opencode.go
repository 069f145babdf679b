// Package opencode is guard's adapter for OpenCode.
//
// OpenCode has no command hooks, so guard installs a small plugin (plugin.js), which sends each event to guard hook.
// A plugin cannot have OpenCode ask, so every Yes comes through guard allow.
package opencode

import (
	"cmp"
	"encoding/json"
	"strings"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/callerline"
	"guard/internal/engine"
	"guard/internal/words"
)

// Agent is the [hook.Agent] for OpenCode.
type Agent struct{}

const keysInSettings = "keys in OpenCode's settings"

// Profile describes OpenCode to the rest of guard. Its logins are among the policy's stores, since they are not
// below its directory.
var Profile = agent.Profile{
	Program:         "opencode",
	Title:           "OpenCode",
	SessionVariable: "OPENCODE_SESSION_ID", // The plugin sets it.
	Marker:          "OPENCODE",
	Dir:             ".config/opencode",
	DirVariable:     "XDG_CONFIG_HOME",
	BelowVariable:   "opencode",
	Logins: []agent.File{
		{Path: "opencode.json", What: keysInSettings, OnlyIfSecret: true},
		{Path: "opencode.jsonc", What: keysInSettings, OnlyIfSecret: true},
	},
	Trusted: []agent.File{
		{Path: "opencode.json", What: "OpenCode's user settings"},
		{Path: "opencode.jsonc", What: "OpenCode's user settings"},
		{Path: "plugins", What: "OpenCode's plugins"},
		{Path: "plugin", What: "OpenCode's plugins"},
		{Path: "tools", What: "OpenCode's tools"},
		{Path: shellsName, What: "guard's shell for OpenCode"},
	},
	ProjectSettings: []string{
		"opencode.json", "opencode.jsonc", ".opencode/plugins", ".opencode/plugin", ".opencode/tools", ".opencode/tool",
	},
	SettingsCommands: []agent.Subcommand{{Group: "mcp", Verbs: "add"}},
}

// Profile returns [Profile].
func (Agent) Profile() *agent.Profile { return &Profile }

// An event has the two arguments of one of the plugin's functions.
type event struct {
	Name      string `json:"event"`
	Directory string `json:"directory"`
	Input     struct {
		Session string `json:"sessionID"`
		Tool    string `json:"tool"`
	} `json:"input"`
	Output json.RawMessage `json:"output"`
}

// Common implements [hook.Event].
func (e event) Common() hook.Header {
	header := hook.Header{Name: e.Name, Session: e.Input.Session, Dir: e.Directory, Tool: e.Input.Tool}
	if e.Name == beforeToolEvent {
		output, _ := hook.ParseFields(e.Output) // Without arguments, the call is blocked.
		header.Input = output["args"]
	}
	return header
}

const beforeToolEvent = "tool.execute.before"

type answer struct {
	Deny     string          `json:"deny,omitempty"`
	Args     hook.Fields     `json:"args,omitempty"`    // those of the call's arguments that change
	Command  string          `json:"command,omitempty"` // with guard's line
	Nonce    string          `json:"nonce,omitempty"`   // the one in that line
	Output   json.RawMessage `json:"output,omitempty"`
	Texts    map[int]string  `json:"texts,omitempty"` // what replaces some parts of a message
	Briefing string          `json:"briefing,omitempty"`
}

// talkingTools open no file and run no command, though their text may name one.
const talkingTools words.List = "question task todowrite websearch"

// Answer is the [hook.Adapter] for OpenCode.
func (Agent) Answer(h *hook.Hook, input []byte) ([]byte, error) {
	return hook.Dispatch(h, &Profile, input, answerEvent)
}

func answerEvent(c *hook.Call, e event) ([]byte, error) {
	var a answer
	var err error
	switch e.Name {
	case beforeToolEvent:
		a, err = beforeTool(c)
	case "tool.execute.after", "redact":
		a.Output, err = c.RedactJSON(e.Output)
	case "chat.message":
		a.Texts, err = message(c, e)
	case "briefing":
		a.Briefing = c.Briefing()
	default:
		err = c.UnknownEvent()
	}
	if err != nil {
		return nil, err
	}
	return hook.Marshal(a)
}

func beforeTool(c *hook.Call) (a answer, err error) {
	args, err := c.ToolInput()
	if err != nil {
		return a, err
	}
	reply, err := decide(c, c.Tool, args)
	if reply.Denies() {
		return answer{Deny: reply.Message}, err
	}
	if reply.Glob != "" {
		a.Args = hook.Fields{"include": hook.Quote(reply.Glob)}
	}
	a.Command = reply.Command
	_, a.Nonce = callerline.Cut(reply.Command)
	return a, err
}

func decide(c *hook.Call, tool string, args hook.Fields) (hook.Reply, error) {
	roots := []string{cmp.Or(args.Text("path"), ".")}
	switch tool {
	case "bash":
		return c.With("command", func(command string) (hook.Reply, error) {
			return c.Shell(hook.Shell{Command: command, Dir: args.Text("workdir")})
		})
	case "read":
		return c.Read("filePath")
	case "write":
		return c.Write("filePath", engine.Write{Text: args.Text("content"), Blind: true})
	case "edit":
		return c.Write("filePath", engine.Write{Text: args.Text("newString"), Blind: args.Text("oldString") == ""})
	case "apply_patch":
		return c.With("patchText", c.Patch)
	case "glob":
		return c.Glob(roots, args.Text("pattern"))
	case "grep":
		return c.Search(roots, args.Text("include"))
	}
	if talkingTools.Has(tool) {
		return hook.Reply{}, nil
	}
	// An MCP tool is named server_tool, and either half may have underscores of its own.
	return c.Permit(engine.ToolCall{Name: tool, Input: c.Input})
}

// A part is one piece of a user's message.
type part struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"` // OpenCode has added it, as it does with the content of a mentioned file
	Source    struct {
		Path string `json:"path"`
	} `json:"source"`
}

// message returns what has to replace some parts of a user's message. To stop the whole message would hide the reason,
// so the model gets guard's reason in place of the part.
func message(c *hook.Call, e event) (map[int]string, error) {
	var output struct {
		Parts []part `json:"parts"`
	}
	if err := json.Unmarshal(e.Output, &output); err != nil {
		return nil, hook.InputError(err)
	}
	loaded, err := c.Engine()
	if err != nil {
		return nil, err
	}
	texts := map[int]string{}
	for i, p := range output.Parts {
		var actions []engine.Action
		if path := p.file(); path != "" {
			actions = append(actions, hook.Attachment(path, true)) // Any other file is redacted below.
		} else if !p.Synthetic {
			actions = append(actions, engine.Prompt{Text: p.Text})
		}
		reply, err := c.Block(actions...)
		switch {
		case err != nil:
			return nil, err
		case reply.Denies():
			texts[i] = "Tell the user this, word for word:\n" + reply.Message
		case p.Synthetic:
			if clean := loaded.Redact(p.Text); clean != p.Text {
				texts[i] = clean
			}
		}
	}
	return texts, nil
}

// file returns the path of the file whose content a part holds, or "".
func (p part) file() string {
	rest, isFile := strings.CutPrefix(p.Text, "<path>")
	if path, _, closed := strings.Cut(rest, "</path>"); isFile && closed && p.Synthetic {
		return path
	}
	return p.Source.Path
}
