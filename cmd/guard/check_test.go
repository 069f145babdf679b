package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"guard/internal/testenv"
)

// BenchmarkStaticCheck times guard hook as a process, in turn with an empty Go program, and reports medians.
func BenchmarkStaticCheck(b *testing.B) {
	w := testenv.NewWorld(b, testenv.Ordinary)
	w.Sh("git init -q && echo a > a.go && git add a.go && git commit -qm one && echo b > a.go")
	w.Write("~/empty.go", "package main\n\nfunc main() {}\n")
	empty := filepath.Join(w.Home, "empty")
	if out, err := exec.Command("go", "build", "-o", empty, empty+".go").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	heredoc := func(command, line string) string {
		var text strings.Builder
		for i := 0; text.Len() < 100_000; i++ {
			fmt.Fprintf(&text, line+"\n", i)
		}
		return command + " <<'E'\n" + text.String() + "E"
	}
	for _, tt := range []struct{ name, command string }{
		{"ordinary", "go test ./... 2>&1 | tail -n 20; cat a.go"},
		{"state", "git reset --hard"},
		{"heredoc-file", heredoc("cat > notes.md", "%d. Never run `git reset --hard` on a \"dirty\" tree.")},
		{"heredoc-python", heredoc("python3 -", `result = compute("a value", %d)  # and a comment`)},
		{"heredoc-sql", heredoc("psql", "INSERT INTO t (a, b) VALUES (%d, 'some value');")},
		{"heredoc-shell", heredoc("bash", `cp file_%d.txt out/ && echo "copied one more file"`)},
	} {
		command, _ := json.Marshal(tt.command)
		w.Write("~/event.json", fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%s}}`, command))
		b.Run(tt.name, func(b *testing.B) {
			var base, hook []time.Duration
			for b.Loop() {
				base, hook = append(base, timeRun(b, w, empty)), append(hook, timeRun(b, w, testenv.Guard, "hook"))
			}
			median := func(times []time.Duration) float64 {
				slices.Sort(times)
				return times[len(times)/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(hook), "ms")
			b.ReportMetric(median(hook)/median(base), "x-empty")
		})
	}
}

func timeRun(b *testing.B, w *testenv.World, argv ...string) time.Duration {
	in, err := os.Open(w.Path("~/event.json"))
	if err != nil {
		b.Fatal(err)
	}
	defer in.Close()
	cmd := w.Command(argv...)
	cmd.Stdin = in
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}
