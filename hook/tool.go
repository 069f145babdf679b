package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"guard/hook/claude"
	"guard/internal/engine"
	"guard/internal/rules"
	"guard/internal/shell"
)

// A toolInput has the fields of the client's own tools that guard looks at.
type toolInput struct {
	Command    string `json:"command"`
	FilePath   string `json:"file_path"`
	Notebook   string `json:"notebook_path"`
	Content    string `json:"content"`
	NewSource  string `json:"new_source"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
}

func (e *event) input() (in toolInput, err error) {
	if err := json.Unmarshal(e.ToolInput, &in); err != nil {
		return in, fmt.Errorf("cannot read the %s call: %w", e.Tool, err)
	}
	return in, nil
}

func (h *Hook) preToolUse(e *event) (*answer, error) {
	switch e.Tool {
	case "":
		return nil, errors.New("the hook's input has no tool_name")
	case "Bash", "Monitor":
		return h.withCheck(e, (*check).shell)
	case "PowerShell":
		return h.withCheck(e, (*check).powerShell)
	case "Read", "Write", "Edit", "MultiEdit", "NotebookEdit":
		return h.withCheck(e, (*check).file)
	case "Grep":
		return h.withCheck(e, (*check).grep)
	case "Glob":
		return h.withCheck(e, (*check).glob)
	}
	if strings.HasPrefix(e.Tool, "mcp__") {
		return h.withCheck(e, (*check).mcp)
	}
	return nil, nil
}

func (c *check) shell() (*answer, error) {
	call, err := parseShellCall(c.event)
	if call == nil {
		return nil, err
	}
	script := c.rules.Analyze(call.Command, c.event.Cwd)
	var r rules.Result
	approves := false
	if c.StaticOnly { // Nothing is withheld, so there is nothing to grant.
		r = c.rules.Script(script, c.event.Cwd)
	} else {
		r, approves = engine.Planner(c.config, c.rules).Check(c.rules, script, c.event.Cwd)
	}
	if r.Verdict != rules.Deny && c.event.Tool == "Bash" && string(call.fields["dangerouslyDisableSandbox"]) != "true" {
		r = stricter(r, c.foresee(script))
	}
	if a := c.decide(r); r.Verdict == rules.Deny {
		return a, nil
	}
	return c.confine(call, r.Message, approves)
}

// foresee stops a command that would fail in Claude Code's own sandbox.
func (c *check) foresee(script *shell.Script) rules.Result {
	seer := claude.Predictor{Sandbox: c.config.Sandbox, MacOS: runtime.GOOS == "darwin", Git: c.rules.Git, Read: func() claude.Sandbox {
		box := claude.ReadSandbox(c.Dirs, c.project(c.event))
		box.Writable = append(box.Writable, c.sessionDirs(c.event)...)
		return box
	}}
	command, why := seer.PredictSandboxFailure(script)
	if command == nil {
		return rules.Result{}
	}
	return c.rules.Advise(rules.SandboxRetry, command.Source, "`"+strings.Join(shell.Texts(command.Args[:min(3, len(command.Args))]), " ")+
		"` would fail in Claude Code's sandbox: "+why, claude.RetryAdvice)
}

// powerShell checks a command as far as it reads like a POSIX one. guard's line cannot confine it.
func (c *check) powerShell() (*answer, error) {
	in, err := c.event.input()
	if err != nil {
		return nil, err
	}
	r := c.rules.Line(in.Command, c.event.Cwd)
	if r.Verdict == rules.None && !c.StaticOnly {
		r = c.rules.Finding(rules.GuardOutside, in.Command, "guard cannot confine the PowerShell tool, only the Bash tool")
	}
	return c.decide(r), nil
}

func (c *check) file() (*answer, error) {
	in, err := c.event.input()
	if err != nil {
		return nil, err
	}
	path := in.FilePath
	if c.event.Tool == "NotebookEdit" {
		path = in.Notebook
	}
	if path == "" {
		return nil, fmt.Errorf("the %s call has no file_path", c.event.Tool)
	}
	path = c.rules.Abs(path, c.event.Cwd)
	if c.event.Tool == "Read" {
		return c.decide(stricter(c.rules.Read(path, c.event.Cwd), c.nestedInstructions(path))), nil
	}
	text := in.Content + in.NewString
	r := stricter(c.rules.Write(path, c.event.Cwd, text), c.newImports(path, text))
	if c.event.Tool == "Write" { // An Edit cannot name a secret that the agent never saw.
		r = stricter(r, c.rules.Overwrite(path, text))
	}
	return c.decide(stricter(r, c.rules.Overwrite(path, in.NewSource))), nil
}
