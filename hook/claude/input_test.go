package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/policy"
)

// Whatever bytes arrive, the hook blocks with an error of its own, or gives an answer that approves nothing.
func FuzzInput(f *testing.F) {
	payloads, _ := filepath.Glob("../../testdata/payloads/claude/*.json")
	if len(payloads) == 0 {
		f.Fatal("no payloads")
	}
	for _, path := range payloads {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(`{"hook_event_name":"PostToolUse","tool_name":"mcp__a__b","tool_input":{"a":[1]},"tool_response":[{"text":"a\u0000"}]}`))
	f.Add([]byte(`{"hook_event_name":"ConfigChange","source":"local_settings","file_path":"a","session_id":"../s"}`))
	dir := newHome(f).dir
	getenv := func(name string) string { return map[string]string{"HOME": dir}[name] }
	dirs, err := policy.FindDirs(getenv)
	if err != nil {
		f.Fatal(err)
	}
	dirs.Self = dir + "/bin/guard" // Otherwise asking git would start these tests again, without end.
	f.Fuzz(func(t *testing.T, data []byte) {
		// The last of two members counts, which keeps the search for secret files in the throw-away home.
		if end := bytes.LastIndexByte(data, '}'); end >= 0 {
			data = []byte(string(data[:end]) + `,"cwd":"` + dir + `/app"` + string(data[end:]))
		}
		process := hook.Hook{Dirs: dirs, Agents: []*agent.Profile{&Profile}, Getenv: getenv, Environ: func() []string { return nil }}
		out, err := process.Answer(Answer, data)
		var a answer
		switch {
		case err != nil && (len(out) > 0 || strings.HasPrefix(err.Error(), "internal error")):
			t.Errorf("%v, after %q", err, out)
		case err == nil && !json.Valid(data):
			t.Error("it passes")
		case len(out) > 0 && (json.Unmarshal(out, &a) != nil || a.Specific.Decision == "allow"):
			t.Errorf("it answers %q", out)
		}
	})
}
