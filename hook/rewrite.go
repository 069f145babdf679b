package hook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/internal/client"
	"guard/internal/proc"
)

// A shellCall is the input of Bash or Monitor.
type shellCall struct {
	// Command is what the agent wants run, without guard's line if the agent typed that too.
	Command string

	typed  string
	fields map[string]json.RawMessage // updatedInput replaces all of them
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
	call.Command = client.WithoutLine(call.typed)
	return call, nil
}

// confine is the answer to a shell call that is not denied.
// If ask is not empty, the user is asked first, with that reason.
func (h *Hook) confine(e *event, call *shellCall, ask string) (*answer, error) {
	a := &answer{Specific: specific{Event: e.Name}}
	if ask != "" {
		a.Specific.Decision, a.Specific.Reason = "ask", ask
	}
	command := call.Command
	if !h.StaticOnly && (!h.rewriteBreaksRules(e) || !h.hasBackstop(e)) {
		command = client.Line(h.Dirs.Self) + "\n" + command
	}
	if command == call.typed {
		if ask == "" {
			return nil, nil
		}
		return a, nil
	}
	var quoted, input bytes.Buffer
	if err := encode(&quoted, command); err != nil {
		return nil, err
	}
	call.fields["command"] = quoted.Bytes()
	err := encode(&input, call.fields)
	a.Specific.UpdatedInput = input.Bytes()
	return a, err
}

// rewriteBreaksRules reports whether the user has a rule that matches a command's whole text.
func (h *Hook) rewriteBreaksRules(e *event) bool {
	if slices.ContainsFunc(client.Files(h.Dirs, h.project(e)), client.MatchesWholeCommands) {
		return true
	}
	args, _ := proc.Args(os.Getppid()) // the client's, which may carry rules and settings too
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "--settings") || client.HasCompoundRule(arg)
	})
}
