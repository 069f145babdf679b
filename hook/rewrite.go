package hook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/hook/claude"
	"guard/internal/consent"
	"guard/internal/proc"
)

// A shellCall is the input of Bash or Monitor.
type shellCall struct {
	// Command is what the agent wants run, without guard's line if the agent typed that too.
	Command string

	typed  string
	fields fields
}

// parseShellCall returns nil and no error for a Monitor call that watches something other than a command.
func parseShellCall(e *event) (*shellCall, error) {
	call := new(shellCall)
	if err := json.Unmarshal(e.ToolInput, &call.fields); err != nil {
		return nil, fmt.Errorf("cannot read the %s call: %w", e.Tool, err)
	}
	raw, ok := call.fields["command"]
	if !ok && e.Tool == "Monitor" && call.fields["ws"] != nil {
		return nil, nil
	}
	if !bytes.HasPrefix(raw, []byte(`"`)) || json.Unmarshal(raw, &call.typed) != nil {
		return nil, fmt.Errorf("the %s call has no command", e.Tool)
	}
	call.Command = claude.WithoutLine(call.typed)
	return call, nil
}

// confine is the answer to a shell call that is not denied.
// If ask is not empty, the user is asked first, with that reason. If approves is true, guard exec learns of a yes.
func (c *check) confine(call *shellCall, ask string, approves bool) (a *answer, err error) {
	e, command := c.event, call.Command
	if approves {
		nonce, err := consent.Issue(c.Dirs.State, command)
		if err != nil {
			return nil, fmt.Errorf("cannot record an approval: %w", err)
		}
		command = claude.ApprovedLine(c.Dirs.Self, nonce) + "\n" + command
	} else if !c.StaticOnly && (!c.rewriteBreaksRules(e) || !c.hasBackstop(e)) {
		command = claude.Line(c.Dirs.Self) + "\n" + command
	}
	if ask == "" && command == call.typed {
		return nil, nil
	}
	a = &answer{Specific: specific{Event: e.Name, Reason: ask}}
	if ask != "" {
		a.Specific.Decision = "ask"
	}
	if command != call.typed {
		a.Specific.UpdatedInput, err = call.fields.with("command", command)
	}
	return a, err
}

// fields is a tool's whole input. updatedInput replaces all of it, so none may be lost.
type fields map[string]json.RawMessage

// with returns the input with one field set.
func (f fields) with(name, value string) (json.RawMessage, error) {
	var quoted, input bytes.Buffer
	if err := encode(&quoted, value); err != nil {
		return nil, err
	}
	f[name] = quoted.Bytes()
	err := encode(&input, f)
	return input.Bytes(), err
}

// rewriteBreaksRules reports whether the user has a rule that matches a command's whole text.
func (h *Hook) rewriteBreaksRules(e *event) bool {
	if slices.ContainsFunc(claude.Files(h.Dirs, h.project(e)), claude.MatchesWholeCommands) {
		return true
	}
	args, _ := proc.Args(os.Getppid()) // the client's, which may carry rules and settings too
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--settings") || claude.HasCompoundRule(arg)
	})
}
