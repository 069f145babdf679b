// Package hook speaks Claude Code's hook protocol: one event in, one answer out.
//
// It fails closed. Whatever keeps it from answering is an error,
// which the caller turns into exit status 2, the only status that blocks.
package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"guard/internal/policy"
	"guard/internal/term"
)

// maxInput is far above the largest tool call or result that the client sends.
const maxInput = 64 << 20

// With an input above largeInput, the heap may grow by lazyGC percent between collections.
const (
	largeInput = 32 << 10
	lazyGC     = 400
)

// A Hook answers events.
type Hook struct {
	Dirs       policy.Dirs
	Getenv     func(string) string
	Environ    func() []string
	StaticOnly bool // check commands, but do not confine them
}

// An event is what the client sends. A tool's input is decoded once the tool is known.
type event struct {
	Name      string          `json:"hook_event_name"`
	Session   string          `json:"session_id"`
	Cwd       string          `json:"cwd"`
	Tool      string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`

	ToolResponse json.RawMessage `json:"tool_response"`
	Prompt       string          `json:"prompt"`
	Source       string          `json:"source"` // why a session starts, or which settings changed
	FilePath     string          `json:"file_path"`
}

// An answer is what the client gets back. Nil says nothing.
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

// Run reads one event from in and writes its answer, if there is one, to out.
func (h *Hook) Run(in io.Reader, out io.Writer) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	e, err := read(in)
	if err != nil {
		return fmt.Errorf("cannot read the hook's input: %w", err)
	}
	var a *answer
	switch e.Name {
	case "PreToolUse":
		a, err = h.preToolUse(e)
	case "SessionStart":
		if a, err = h.sessionStart(e); a != nil {
			a.SystemMessage = strings.TrimSpace(a.SystemMessage + "\n" + h.acceptSettings(e))
		}
	case "PostToolUse":
		a, err = h.postToolUse(e)
	case "UserPromptSubmit":
		a, err = h.withCheck(e, (*check).prompt)
	case "ConfigChange":
		a, err = h.withCheck(e, (*check).configChange)
	}
	if a == nil || err != nil {
		return err
	}
	// The client shows these as they are, and they can quote a file's name or a setting.
	for _, text := range [...]*string{&a.SystemMessage, &a.Reason, &a.Specific.Reason, &a.Specific.Context} {
		*text = term.SafeLines(*text)
	}
	return encode(out, a)
}

func read(in io.Reader) (*event, error) {
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(in, maxInput+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxInput {
		return nil, fmt.Errorf("it is larger than %d MB", maxInput>>20)
	}
	if data.Len() > largeInput {
		// The process is about to end, and collecting would take as long as the check.
		debug.SetGCPercent(lazyGC)
	}
	e := new(event)
	if err := json.Unmarshal(data.Bytes(), e); err != nil {
		return nil, err
	}
	if e.Name == "" {
		return nil, errors.New("it has no hook_event_name")
	}
	var err error
	if !filepath.IsAbs(e.Cwd) {
		e.Cwd, err = os.Getwd()
	}
	return e, err
}

func encode[T any](out io.Writer, v T) error {
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// project returns the directory whose .claude settings the client uses.
func (h *Hook) project(e *event) string {
	if dir := h.Getenv("CLAUDE_PROJECT_DIR"); filepath.IsAbs(dir) {
		return dir
	}
	return e.Cwd
}
