//go:build e2e

package agents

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
	tool string // for the Responses protocol, a namespace and a dot may come first
	args string // a JSON object; for a free-form tool, its text
	// before is what the user does before the model makes the call. It is given the results so far.
	before func(results []string)
}

// newCall makes a call from pairs of a name and a string.
func newCall(tool string, pairs ...string) call {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	return call{tool: tool, args: toJSON(args)}
}

func (c call) after(user func(results []string)) call {
	c.before = user
	return c
}

func toJSON[T any](v T) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// A model plays a script of calls, one for each request, and keeps all that it is sent.
// It speaks OpenAI's Responses and Chat Completions, and Google's generateContent.
type model struct {
	script []call

	mu      sync.Mutex
	played  int
	seen    strings.Builder
	results []string
}

// A request has the places where each of the protocols puts the results of calls.
type request struct {
	Tools []json.RawMessage `json:"tools"`
	Input []struct {
		Output json.RawMessage `json:"output"`
	} `json:"input"`
	Messages []struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	} `json:"messages"`
	Contents []struct {
		Parts []struct {
			Result struct {
				Response json.RawMessage `json:"response"`
			} `json:"functionResponse"`
		} `json:"parts"`
	} `json:"contents"`
}

func (r request) results() (results []string) {
	add := func(raw json.RawMessage) {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // Anything but a string stays JSON.
		if raw != nil {
			results = append(results, text)
		}
	}
	for _, item := range r.Input {
		add(item.Output)
	}
	for _, message := range r.Messages {
		if message.Role == "tool" {
			add(message.Content)
		}
	}
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			add(part.Result.Response)
		}
	}
	return results
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen.Write(body)
	var req request
	if r.Method != http.MethodPost || json.Unmarshal(body, &req) != nil {
		http.NotFound(w, r)
		return
	}
	var next call
	if len(req.Tools) > 0 { // Otherwise the agent wants a title or a summary.
		m.results = req.results()
		if m.played < len(m.script) {
			next = m.script[m.played]
			m.played++
		}
	}
	if next.before != nil {
		next.before(m.results)
	}
	events := chatEvents
	if strings.HasSuffix(r.URL.Path, "/responses") {
		events = responsesEvents
	} else if strings.Contains(r.URL.Path, "enerateContent") {
		events = geminiEvents
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events(fmt.Sprint("call_", m.played), next) {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func responsesEvents(id string, c call) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"all done"}]}`
	if strings.HasPrefix(c.args, "{") {
		name := fmt.Sprintf(`"name":%q`, c.tool)
		if namespace, tool, found := strings.Cut(c.tool, "."); found {
			name = fmt.Sprintf(`"namespace":%q,"name":%q`, namespace, tool)
		}
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,%s,"arguments":%s}`, id, name, toJSON(c.args))
	} else if c.tool != "" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, c.tool, toJSON(c.args))
	}
	return []string{
		`{"type":"response.created","response":{"id":"r"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"r"}}`,
	}
}

func chatEvents(id string, c call) []string {
	delta, finish := `"content":"all done"`, "stop"
	if c.tool != "" {
		const format = `"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`
		delta, finish = fmt.Sprintf(format, id, c.tool, toJSON(c.args)), "tool_calls"
	}
	return []string{
		`{"id":"r","model":"mock","choices":[{"index":0,"delta":{"role":"assistant",` + delta + `}}]}`,
		`{"id":"r","choices":[{"index":0,"delta":{},"finish_reason":"` + finish + `"}]}`,
		"[DONE]",
	}
}

func geminiEvents(_ string, c call) []string {
	part := `{"text":"all done"}`
	if c.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.tool, c.args)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}

// A session is what came of one run of an agent.
type session struct {
	results []string // one for each call
	seen    string   // every byte that reached the model
	out     string   // what the agent printed
}

func (m *model) session() session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return session{results: m.results, seen: m.seen.String()}
}

// play starts a script from its first call.
func (m *model) play(script []call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.played, m.results = script, 0, nil
	m.seen.Reset()
}
