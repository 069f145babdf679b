package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/term"
	"guard/internal/words"
)

// toolInput has the fields of the client's own tools that guard looks at.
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
	Skill      string `json:"skill"`
	// Edits are those of MultiEdit.
	Edits []struct {
		NewString string `json:"new_string"`
	} `json:"edits"`
}

// newText returns all the text that a write puts into its file.
func (in toolInput) newText() string {
	text := in.Content + in.NewString + in.NewSource
	for _, edit := range in.Edits {
		text += "\n" + edit.NewString
	}
	return text
}

// The client's own tools, by what guard does about them. Any other tool's arguments are checked by their names.
const (
	shellTools words.List = "Bash Monitor"
	writeTools words.List = "Write Edit MultiEdit NotebookEdit"
	// talkingTools open no file and run no command, though their text may name one.
	talkingTools words.List = "Agent Task AskUserQuestion ExitPlanMode SendMessage TaskCreate " +
		"TaskUpdate TodoWrite ToolSearch WebSearch"
)

// input decodes the call's input, and loads the engine.
func (c *handler) input() (in toolInput, err error) {
	if err := json.Unmarshal(c.event.ToolInput, &in); err != nil {
		return in, c.unreadableCall(err)
	}
	return in, c.loadEngine()
}

func (c *handler) unreadableCall(cause error) error {
	return fmt.Errorf("cannot read the %s call: %w", c.event.Tool, cause)
}

// filePath returns the absolute path of the file that a tool reads or writes.
func (c *handler) filePath(in toolInput) (string, error) {
	path := in.FilePath
	if c.event.Tool == "NotebookEdit" {
		path = in.Notebook
	}
	if path == "" {
		return "", fmt.Errorf("the %s call has no file_path", c.event.Tool)
	}
	return c.engine.Abs(path), nil
}

func (c *handler) preToolUse() (*answer, error) {
	c.journal().release()
	if err := c.checkVariables(); err != nil {
		return nil, err
	}
	switch tool := c.event.Tool; {
	case tool == "":
		return nil, errors.New("the hook's input has no tool_name")
	case shellTools.Has(tool):
		return c.shell()
	case writeTools.Has(tool):
		return c.write()
	case talkingTools.Has(tool):
		return nil, nil
	case tool == "PowerShell":
		return c.powerShell()
	case tool == "Read":
		return c.read()
	case tool == "Grep":
		return c.grep()
	case tool == "Glob":
		return c.glob()
	case tool == "Skill":
		return c.skill()
	}
	return c.unknownTool()
}

// permit decides on the actions of a tool call, and returns the answer to it.
func (c *handler) permit(actions ...engine.Action) (*answer, error) {
	d, err := c.decide(actions...)
	if err != nil {
		return nil, err
	}
	return c.permission(d.Result), nil
}

// permission logs a result, and returns it as the answer to a tool call.
func (c *handler) permission(r rules.Result) *answer {
	if r.Verdict == rules.None {
		return nil
	}
	if r.Verdict == rules.Ask && !c.canAsk() {
		r = r.Unattended()
	}
	c.log(r)
	return &answer{Specific: specific{Event: c.event.Name, Decision: r.Verdict.String(), Reason: r.Message}}
}

// canAsk reports whether somebody is there to answer a prompt.
// A wrong true does no harm, since the client then refuses.
func (c *handler) canAsk() bool {
	if c.event.Mode == "dontAsk" {
		return false
	}
	attended := c.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" // Older clients do not set it.
	for _, arg := range parentArgs() {
		switch {
		case strings.HasPrefix(arg, "--permission-prompt-tool"), strings.HasPrefix(arg, "--sdk-url"):
			return true // An IDE or another host of the client shows its prompts.
		case arg == "-p" || arg == "--print":
			attended = false
		}
	}
	return attended
}

func (c *handler) read() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	path, err := c.filePath(in)
	if err != nil {
		return nil, err
	}
	return c.permit(append([]engine.Action{engine.Read{Path: path}}, c.instructionsBeside(path)...)...)
}

func (c *handler) write() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	path, err := c.filePath(in)
	if err != nil {
		return nil, err
	}
	text := in.newText()
	write := engine.Write{Path: path, Text: text, Blind: c.event.Tool == "Write" || c.event.Tool == "NotebookEdit"}
	d, err := c.decide(slices.Concat([]engine.Action{write}, c.newImports(path, text), c.awaitsSecret(path, text))...)
	if err != nil {
		return nil, err
	}
	// For the files that guard asks about, the client has a question of its own, which replaces guard's and which
	// some permission modes skip. Only a shell command can carry guard's reason and be held to proof.
	if d.Verdict == rules.Ask && c.canAsk() {
		d.Result = d.Refused(
			"That needs the user's Yes, and Claude Code does not show guard's question for the "+c.event.Tool+" tool.",
			"Make the change with a Bash command that names the file, such as `cat >> FILE`, and the user is asked.")
	}
	return c.permission(d.Result), nil
}

// glob stops a listing of a credential store. Elsewhere names are no secret.
func (c *handler) glob() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	root := c.engine.Abs(cmp.Or(in.Path, "."))
	beforeWildcards, _ := doublestar.SplitPattern(in.Pattern)
	return c.permit(engine.Read{Path: fsys.Abs(beforeWildcards, c.Dirs.Home, root)})
}

// grep stops a search of a protected file, and takes such files out of the search of a directory.
func (c *handler) grep() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	d, err := c.decide(engine.Search{Root: cmp.Or(in.Path, "."), Name: hook.OneName(in.Glob), Pattern: in.Pattern})
	if err != nil || len(d.Exclude) == 0 {
		return c.permission(d.Result), err
	}
	// The client splits glob at spaces and hands each part to ripgrep, where the last match wins.
	globs := strings.Fields(in.Glob)
	for _, path := range d.Exclude {
		globs = append(globs, "!**/"+hook.GlobLiteral(path))
	}
	input, err := c.fields()
	if err != nil {
		return nil, err
	}
	input.Set("glob", strings.Join(globs, " "))
	a := &answer{Specific: specific{Event: c.event.Name}}
	a.tell(d.Notices)
	return a.rewriting(input)
}

func (c *handler) skill() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	return c.permit(c.skillFiles(in.Skill)...)
}

// unknownTool checks an MCP server's tool, or one of the client's own that guard has no better way to check.
func (c *handler) unknownTool() (*answer, error) {
	call := engine.ToolCall{Name: c.event.Tool, Input: c.event.ToolInput}
	rest, isMCP := strings.CutPrefix(call.Name, "mcp__")
	if i := strings.LastIndex(rest, "__"); isMCP && i >= 0 {
		call.Server, call.Name = rest[:i], rest[i+len("__"):]
	}
	d, err := c.decide(call)
	if err != nil {
		return nil, err
	}
	// Any of the client's own tools may put its own question in place of guard's. An MCP tool has none.
	if d.Verdict == rules.Ask && !isMCP && c.canAsk() {
		d.Result = d.Refused(
			"That needs the user's Yes, and guard cannot be sure that its question is shown for this tool.",
			"Do it with a Bash command, and the user is asked.")
	}
	return c.permission(d.Result), nil
}

func (c *handler) postToolUse() (*answer, error) {
	tool := c.event.Tool
	if shellTools.Has(tool) { // guard exec has filtered their output.
		return nil, nil
	}
	if tool != "Read" && !writeTools.Has(tool) {
		return c.redactResult()
	}
	var in toolInput
	_ = json.Unmarshal(c.event.ToolInput, &in) // PreToolUse has blocked a call whose input cannot be read.
	if path := cmp.Or(in.FilePath, in.Notebook); path != "" {
		c.journal().noteUse(c.event.Subagent, fsys.Abs(path, c.Dirs.Home, c.event.Cwd), tool != "Read")
	}
	switch tool {
	case "Read":
		return c.redactResult()
	case "Edit":
		return c.verifyEdit(in)
	}
	return nil, nil
}

func (c *handler) redactResult() (*answer, error) {
	if len(c.event.ToolResponse) == 0 {
		return nil, nil
	}
	if err := c.loadEngine(); err != nil {
		return nil, err
	}
	clean, err := c.engine.RedactJSON(c.event.ToolResponse, c.shownFiles()...)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s result: %w", c.event.Tool, err)
	}
	if clean == nil {
		return nil, nil
	}
	return &answer{Specific: specific{Event: c.event.Name, UpdatedOutput: clean}}, nil
}

func (c *handler) verifyEdit(in toolInput) (*answer, error) {
	var result struct {
		Original     string `json:"originalFile"` // left out for a large file
		UserModified bool   `json:"userModified"`
	}
	_ = json.Unmarshal(c.event.ToolResponse, &result) // Its shape is no contract, and the check can do without it.
	if result.UserModified {
		return nil, nil
	}
	return c.block(engine.Edited{
		Path: in.FilePath, Old: in.OldString, New: in.NewString, All: in.ReplaceAll, Original: result.Original,
	})
}

func (c *handler) fields() (hook.Fields, error) {
	input, err := hook.ParseFields(c.event.ToolInput)
	if err != nil {
		return nil, c.unreadableCall(err)
	}
	return input, nil
}

// rewrite returns the answer that replaces the call's input, and says nothing else.
func (c *handler) rewrite(input hook.Fields) (*answer, error) {
	a := &answer{Specific: specific{Event: c.event.Name}}
	return a.rewriting(input)
}

// tell adds notices to what the agent is shown.
func (a *answer) tell(notices []string) {
	for _, notice := range notices {
		a.Specific.Context = strings.TrimSpace(a.Specific.Context + "\n" + term.Message(notice))
	}
}

// rewriting makes an answer replace the call's input.
func (a *answer) rewriting(input hook.Fields) (*answer, error) {
	var err error
	a.Specific.UpdatedInput, err = hook.Marshal(input)
	return a, err
}

// shownFiles returns the file that a Read or a Grep shows a part of, if the call names one.
func (c *handler) shownFiles() []string {
	var in toolInput
	_ = json.Unmarshal(c.event.ToolInput, &in) // PreToolUse has blocked a call whose input cannot be read.
	if path := cmp.Or(in.FilePath, in.Path); path != "" && (c.event.Tool == "Read" || c.event.Tool == "Grep") {
		return []string{path}
	}
	return nil
}
