//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A call is one tool call that the mock model makes.
type call struct {
	Tool  string
	Input input
}

// An input has the fields of every tool that the tests call.
type input struct {
	Command     string `json:"command,omitempty"`
	Description string `json:"description,omitempty"`
	Background  bool   `json:"run_in_background,omitempty"`
	TimeoutMS   int    `json:"timeout_ms,omitempty"`
	FilePath    string `json:"file_path,omitempty"`
	Content     string `json:"content,omitempty"`
	OldString   string `json:"old_string,omitempty"`
	NewString   string `json:"new_string,omitempty"`
	Pattern     string `json:"pattern,omitempty"`
	Path        string `json:"path,omitempty"`
	Glob        string `json:"glob,omitempty"`
	Unsandboxed bool   `json:"dangerouslyDisableSandbox,omitempty"`
	OutputMode  string `json:"output_mode,omitempty"`
	Prompt      string `json:"prompt,omitempty"`
	Server      string `json:"server,omitempty"`
	URI         string `json:"uri,omitempty"`
	SQL         string `json:"sql,omitempty"`

	meanwhile  func() // for a step that is no call
	bySubagent bool
}

// meanwhile is a step in which the user does something while the model thinks.
func meanwhile(do func()) call { return call{Input: input{meanwhile: do}} }

// endTurn is a step in which the model answers with text.
var endTurn call

// subagentTask tells a subagent's requests from the main agent's.
const subagentTask = "the subagent's task"

// delegate returns the steps in which the main agent starts a subagent, and that makes the calls.
func delegate(calls ...call) []call {
	steps := []call{{"Agent", input{Description: "work", Prompt: subagentTask}}}
	for _, c := range calls {
		c.Input.bySubagent = true
		steps = append(steps, c)
	}
	return steps
}

func bash(command string) call { return call{"Bash", input{Command: command}} }

// A result is what the model was told about one call.
type result struct {
	Text    string
	IsError bool
}

// A model plays a script of calls, one for each request, and keeps all that it is sent.
type model struct {
	script []call

	mu      sync.Mutex
	played  map[int]bool
	seen    strings.Builder
	results map[string]result
}

type request struct {
	Tools    []json.RawMessage `json:"tools"`
	Messages []struct {
		Content json.RawMessage `json:"content"`
	} `json:"messages"`
}

type block struct {
	ID      string          `json:"tool_use_id"`
	Content json.RawMessage `json:"content"`
	IsError bool            `json:"is_error"`
}

func callID(n int) string { return fmt.Sprintf("toolu_%03d", n) }

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen.Write(body)
	var req request
	if r.URL.Path != "/v1/messages" || json.Unmarshal(body, &req) != nil {
		fmt.Fprint(w, `{"input_tokens":1}`)
		return
	}
	m.keepResults(req)
	start, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"all done"}`, "end_turn"
	if n, c := m.nextCall(req); c.Tool != "" {
		arguments, _ := json.Marshal(c.Input)
		quoted, _ := json.Marshal(string(arguments))
		start = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, callID(n), c.Tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+string(quoted)+`}`, "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields) }
	send("message_start", fmt.Sprintf(`,"message":{"id":"msg_%d_%d","type":"message","role":"assistant","model":"mock",`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, len(m.played), m.seen.Len()))
	send("content_block_start", `,"index":0,"content_block":`+start)
	send("content_block_delta", `,"index":0,"delta":`+delta)
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1}`)
	send("message_stop", "")
}

// nextCall returns the next step of the agent that has sent req, and its place in the script.
func (m *model) nextCall(req request) (int, call) {
	if len(req.Tools) == 0 || len(req.Messages) == 0 {
		return 0, endTurn // The client wants a title or a summary.
	}
	fromSubagent := strings.Contains(string(req.Messages[0].Content), subagentTask)
	for n, c := range m.script {
		if m.played[n] || c.Input.bySubagent != fromSubagent {
			continue
		}
		m.played[n] = true
		if c.Input.meanwhile == nil {
			return n, c
		}
		c.Input.meanwhile()
	}
	return 0, endTurn
}

func (m *model) keepResults(req request) {
	for _, message := range req.Messages {
		var blocks []block
		_ = json.Unmarshal(message.Content, &blocks) // Plain text holds no results.
		for _, b := range blocks {
			text := string(b.Content)
			_ = json.Unmarshal(b.Content, &text) // A list of blocks stays JSON.
			text, _, _ = strings.Cut(text, "\n\n<system-reminder>")
			m.results[b.ID] = result{text, b.IsError}
		}
	}
}
