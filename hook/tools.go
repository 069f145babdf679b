package hook

import (
	"encoding/json"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/callerline"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/patch"
)

// This file has the kinds of tool that several agents share. They differ only in the names of their fields.

// With calls decide with the value of a field in the tool's input. It fails if there is none.
func (c *Call) With(field string, decide func(value string) (Reply, error)) (Reply, error) {
	input, err := c.ToolInput()
	if err != nil {
		return Reply{}, err
	}
	value, err := input.Required(field)
	if err != nil {
		return Reply{}, err
	}
	return decide(value)
}

// Read decides on a tool that reads the file which a field names.
func (c *Call) Read(field string) (Reply, error) {
	return c.With(field, func(path string) (Reply, error) { return c.Permit(engine.Read{Path: path}) })
}

// Write decides on a tool that makes a write to the file which a field names.
func (c *Call) Write(field string, write engine.Write) (Reply, error) {
	return c.With(field, func(path string) (Reply, error) {
		write.Path = path
		return c.Permit(write)
	})
}

// Patch decides on a call of apply_patch.
func (c *Call) Patch(text string) (Reply, error) {
	actions, err := patch.Actions(text)
	if err != nil {
		return Reply{}, InputError(err)
	}
	return c.Permit(actions...)
}

// Glob stops a listing of a credential store. Elsewhere names are no secret.
func (c *Call) Glob(roots []string, pattern string) (Reply, error) {
	e, err := c.Engine()
	if err != nil {
		return Reply{}, err
	}
	var actions []engine.Action
	for _, root := range roots {
		actions = append(actions, Listing(e, root, pattern))
	}
	return c.Permit(actions...)
}

// Listing returns the action for a listing of the files below root that match a pattern.
func Listing(e *engine.Engine, root, pattern string) engine.Action {
	beforeWildcards, _ := doublestar.SplitPattern(pattern)
	return engine.Read{Path: fsys.Abs(beforeWildcards, e.Policy.Home, e.Abs(root))}
}

// Prompt decides on a message of the user's, on the files that it mentions, and on the session's instructions.
func (c *Call) Prompt(text string, loaded *Instructions) (Reply, error) {
	e, err := c.Engine()
	if err != nil {
		return Reply{}, err
	}
	return c.PromptWith(text, loaded, Attachments(e, text))
}

// PromptWith is like [Call.Prompt], for an agent that has its own way to attach files.
func (c *Call) PromptWith(text string, loaded *Instructions, attached []engine.Action) (Reply, error) {
	objections, err := c.checkLoaded(loaded)
	if err != nil {
		return Reply{}, err
	}
	return c.Block(slices.Concat(attached, []engine.Action{engine.Prompt{Text: text}}, objections)...)
}

// WasConfined reports whether the call's command has run through guard exec, which has redacted its output.
func (c *Call) WasConfined() bool {
	input, _ := ParseFields(c.Input) // Without a command, the result is redacted.
	command := input.Text("command")
	rest, _ := callerline.Cut(command)
	return rest != command
}

// InPlaceOfResult returns the text for an agent that lets a hook replace a tool's result only by an error.
func InPlaceOfResult(clean json.RawMessage) string {
	text := string(clean)
	_ = json.Unmarshal(clean, &text) // A result that is no string stays JSON.
	return "guard: the tool has run, and was not blocked. This is its result without the secrets:\n" + text
}
