//go:build bench

package speed

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// The peer is an empty Go program. The client calls guard by its full path.
func BenchmarkHook(b *testing.B) {
	w := usual(b)
	w.Write("~/empty.go", "package main\n\nfunc main() {}\n")
	empty := build(b, w, "empty", w.Path("~/empty.go"))
	bash := func(command string) string {
		quoted, _ := json.Marshal(command)
		return `"PreToolUse","tool_name":"Bash","tool_input":{"command":` + string(quoted) + "}"
	}
	heredoc := func(command, line string) string {
		var text strings.Builder
		for i := 0; text.Len() < 100_000; i++ {
			fmt.Fprintf(&text, line+"\n", i)
		}
		return bash(command + " <<'E'\n" + text.String() + "E")
	}
	code := strings.Repeat(`func main() {}\n`, 1000)
	const promptWithCode = `"UserPromptSubmit","prompt":"why does retry_count=3 fail since 4f2a9c1e?"`
	run := func(name, event string) {
		w.Write("~/stdin", fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":%s}`, w.Project, event))
		b.Run(name, func(b *testing.B) { compare(b, w, []string{empty}, []string{testenv.Guard, "hook"}) })
	}
	for _, tt := range []struct{ name, event string }{
		{"ordinary", bash("go test ./... 2>&1 | tail -n 20; cat a.go")},
		{"denied", bash("cat .env")},
		{"read", `"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a.go"}`},
		{"read-result", `"PostToolUse","tool_name":"Read","tool_response":{"content":"` + code + `"}`},
		{"prompt", `"UserPromptSubmit","prompt":"fix the tests"`},
		{"prompt-with-path", `"UserPromptSubmit","prompt":"fix the authentication tests in src/server/handler.go"`},
		{"prompt-with-code", promptWithCode},
		{"state", bash("git reset --hard")},
		{"heredoc-file", heredoc("cat > notes.md", "%d. Never run `git reset --hard` on a \"dirty\" tree.")},
		{"heredoc-python", heredoc("python3 -", `result = compute("a value", %d)  # and a comment`)},
		{"heredoc-sql", heredoc("psql", "INSERT INTO t (a, b) VALUES (%d, 'some value');")},
		{"heredoc-shell", heredoc("bash", `cp file_%d.txt out/ && echo "copied one more file"`)},
	} {
		run(tt.name, tt.event)
	}
	addLargeTree(w)
	run("large-prompt-with-code", promptWithCode)
}
