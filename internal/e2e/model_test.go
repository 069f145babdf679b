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
	next    int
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
	if len(req.Tools) > 0 && m.next < len(m.script) {
		c := m.script[m.next]
		arguments, _ := json.Marshal(c.Input)
		quoted, _ := json.Marshal(string(arguments))
		start = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, callID(m.next), c.Tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+string(quoted)+`}`, "tool_use"
		m.next++
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind, fields string) { fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields) }
	send("message_start", fmt.Sprintf(`,"message":{"id":"msg_%d_%d","type":"message","role":"assistant","model":"mock",`+
		`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, m.next, m.seen.Len()))
	send("content_block_start", `,"index":0,"content_block":`+start)
	send("content_block_delta", `,"index":0,"delta":`+delta)
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1}`)
	send("message_stop", "")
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
