//go:build bench && linux

package speed

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"guard/internal/testenv"
)

// supervisorPeak, as the end of a confined script, saves the most memory that its supervisor has had, in KB.
const supervisorPeak = `awk '/^VmHWM/ { print $2 }' /proc/$PPID/status > ~/peak`

func peakMB(b *testing.B, w *testenv.World) float64 {
	kb, err := strconv.ParseFloat(strings.TrimSpace(w.Read("~/peak")), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kb / 1024
}

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// BenchmarkGrowth does the same work on an input that is large but usual, and on one ten times that.
// Growth in line with the input keeps both ratios at about 10 or below.
func BenchmarkGrowth(b *testing.B) {
	testenv.NeedPrograms(b, "time")
	// A child's own account of its memory starts at its parent's, so a small program has to be the parent.
	measured := func(w *testenv.World, args ...string) []string {
		return append([]string{"time", "-f", "%M", "-o", w.Path("~/peak"), "guard"}, args...)
	}
	hook := func(w *testenv.World, fields, text string) []string {
		quoted, _ := json.Marshal(text)
		w.Write("~/stdin", fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":`+fields+"}", w.Project, quoted))
		return measured(w, "hook")
	}
	bash := func(before, line, after string) func(*testenv.World, int) []string {
		return func(w *testenv.World, n int) []string {
			return hook(w, `"PreToolUse","tool_name":"Bash","tool_input":{"command":%s}`, before+numbered(n, line)+after)
		}
	}
	confined := func(script string) []string {
		return []string{"guard", "exec", "--", "sh", "-c", script + "; " + supervisorPeak}
	}
	dotenv := func(w *testenv.World, n int) {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "KEY_%d=%s\n", i, w.Secret())
		}
		w.Write(".env", text.String())
	}
	const code = "result = compute(\"a value\", %d) # and a comment\n"
	files := func(w *testenv.World, n int) {
		for i := range n {
			w.Write(fmt.Sprintf("big/%d/%d.py", i/10, i), numbered(20, code))
		}
	}
	for _, tt := range []struct {
		name    string
		usual   int
		prepare func(w *testenv.World, n int) (argv []string)
	}{
		{"hook-commands", 200, bash("", "cp a%d.txt out/ && echo copied\n", "")},
		{"hook-arguments", 1_000, bash("rm -f", " build/%d.o", "")},
		{"hook-heredoc-lines", 2_000, bash("cat > a.py <<'E'\n", code, "E")},
		{"hook-sql-statements", 2_000, bash("psql <<'E'\n", "INSERT INTO t VALUES (%d, 'some value');\n", "E")},
		{"hook-nesting", 2, func(w *testenv.World, n int) []string { return bash(strings.Repeat("eval ", n), "", "ls")(w, 0) }},
		{"hook-brace-words", 400, func(w *testenv.World, n int) []string { return bash(fmt.Sprintf("rm -f a{1..%d}", n), "", "")(w, 0) }},
		{"hook-glob-files", 400, func(w *testenv.World, n int) []string { files(w, n); return bash("cat big/*/*.py", "", "")(w, 0) }},
		{"hook-result-lines", 2_000, func(w *testenv.World, n int) []string {
			return hook(w, `"PostToolUse","tool_name":"Read","tool_response":{"content":%s}`, numbered(n, code))
		}},
		{"hook-prompt-lines", 2_000, func(w *testenv.World, n int) []string {
			return hook(w, `"UserPromptSubmit","prompt":%s`, numbered(n, code))
		}},
		{"env-secrets", 100, func(w *testenv.World, n int) []string { dotenv(w, n); return measured(w, "env") }},
		{"exec-secrets", 100, func(w *testenv.World, n int) []string { dotenv(w, n); return confined("cat src/*/*.go; sleep .02") }},
		{"exec-files", 10_000, func(w *testenv.World, n int) []string { files(w, n); return confined(":") }},
		{"exec-secret-files", 50, func(w *testenv.World, n int) []string {
			for i := range n {
				w.Plant(fmt.Sprintf("apps/%d/.env", i), "TOKEN=%s\n")
			}
			return confined("echo hi")
		}},
		{"exec-output-MB", 10, func(_ *testenv.World, n int) []string {
			return confined(fmt.Sprintf("yes a line of a log | head -c %dM", n))
		}},
		{"scan-files", 1_000, func(w *testenv.World, n int) []string { files(w, n); return measured(w, "scan") }},
	} {
		b.Run(fmt.Sprint(tt.name, "-", tt.usual), func(b *testing.B) {
			worlds := [...]*testenv.World{usual(b), usual(b)}
			argv := [...][]string{tt.prepare(worlds[0], tt.usual), tt.prepare(worlds[1], 10*tt.usual)}
			var times [2][]time.Duration
			for b.Loop() {
				for i, w := range worlds {
					times[i] = append(times[i], timeRun(b, w, argv[i]))
				}
			}
			var ms, mb [2]float64
			for i, size := range [...]string{"1x", "10x"} {
				slices.Sort(times[i])
				ms[i], mb[i] = times[i][len(times[i])/2].Seconds()*1000, peakMB(b, worlds[i])
				b.ReportMetric(ms[i], size+"-ms")
				b.ReportMetric(mb[i], size+"-MB")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms[1]/ms[0], "time-ratio")
			b.ReportMetric(mb[1]/mb[0], "memory-ratio")
		})
	}
}

// BenchmarkSupervisorMemory passes 10 GB through the filter.
func BenchmarkSupervisorMemory(b *testing.B) {
	const megabytes, line = 10 << 10, "src/server/handler.go:120:15: compiling package example.org/app/server (12.3ms)"
	for _, tt := range []struct {
		name, text string
		terminal   bool
	}{
		{"lines", line + "\n", false},
		{"one-line", line + " ", false},
		{"secrets", line + " %s\n", false},
		{"terminal", line + "\n", true},
	} {
		b.Run(tt.name, func(b *testing.B) {
			w := usual(b)
			text := strings.Replace(tt.text, "%s", w.Plant(".env", "API_KEY=%s\n"), 1)
			w.Write("~/log", strings.Repeat(text, 16<<20/len(text)+1))
			script := fmt.Sprintf("for i in $(seq %d); do cat ~/log; done; %s", megabytes/16, supervisorPeak)
			for b.Loop() {
				cmd := w.Command("guard", "exec", "--", "sh", "-c", "stty -opost 2>/dev/null; "+script)
				cmd.Cancel, cmd.WaitDelay = nil, 0 // It may take minutes.
				if tt.terminal {
					master, slave, err := pty.Open()
					if err != nil {
						b.Fatal(err)
					}
					b.Cleanup(func() { _, _ = slave.Close(), master.Close() })
					go func() { _, _ = io.Copy(io.Discard, master) }()
					cmd.Stdin, cmd.Stdout = slave, slave
				}
				if err := cmd.Run(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peakMB(b, w), "peak-MB")
			b.ReportMetric(float64(b.N*megabytes)/b.Elapsed().Seconds(), "MB/s")
		})
	}
}
