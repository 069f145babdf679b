//go:build bench

// Package speed times guard as a process, beside a peer, in the same run. Run it with make bench.
package speed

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

	"guard/hook/claude"
	"guard/internal/shell"
	"guard/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// usual is a home with an ssh key, AWS credentials and gh's token, and a repository of 300 files with a .env.
func usual(b *testing.B) *testenv.World {
	w := testenv.NewWorld(b, testenv.Ordinary)
	w.PlantUsual()
	for i := range 300 {
		w.Write(fmt.Sprintf("src/%d/%d.go", i%30, i), "package p\n")
	}
	w.Write("a.go", "a\n")
	w.Sh("git init -q && echo .env > .gitignore && git add -A && git commit -qm one && echo b > a.go && guard install")
	w.Write("~/stdin", "")
	return w
}

// compare runs a peer and guard in turn, and reports their median times.
func compare(b *testing.B, w *testenv.World, peer, guard []string) {
	var peerTimes, guardTimes []time.Duration
	for b.Loop() {
		peerTimes, guardTimes = append(peerTimes, timeRun(b, w, peer)), append(guardTimes, timeRun(b, w, guard))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(guardTimes), "guard-ms")
	b.ReportMetric(median(peerTimes), "peer-ms")
	b.ReportMetric(median(guardTimes)/median(peerTimes), "ratio")
}

func timeRun(b *testing.B, w *testenv.World, argv []string) time.Duration {
	in, err := os.Open(w.Path("~/stdin"))
	if err != nil {
		b.Fatal(err)
	}
	defer in.Close()
	cmd := w.Command(argv...)
	cmd.Stdin = in
	// What the last run's end set off in the kernel is not this one's to pay for.
	time.Sleep(3 * time.Millisecond)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%.200q: %v", argv, err)
	}
	return time.Since(start)
}

// The peer is an empty Go program. The client calls guard by its full path.
func BenchmarkHook(b *testing.B) {
	w := usual(b)
	w.Write("~/empty.go", "package main\n\nfunc main() {}\n")
	empty := filepath.Join(w.Home, "empty")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", empty, empty+".go").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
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
	for _, tt := range []struct{ name, event string }{
		{"ordinary", bash("go test ./... 2>&1 | tail -n 20; cat a.go")},
		{"denied", bash("cat .env")},
		{"read", `"PreToolUse","tool_name":"Read","tool_input":{"file_path":"a.go"}`},
		{"read-result", `"PostToolUse","tool_name":"Read","tool_response":{"content":"` + strings.Repeat(`func main() {}\n`, 1000) + `"}`},
		{"prompt", `"UserPromptSubmit","prompt":"fix the tests"`},
		{"prompt-with-path", `"UserPromptSubmit","prompt":"fix the authentication tests in src/server/handler.go"`},
		{"prompt-with-code", `"UserPromptSubmit","prompt":"why does retry_count=3 fail since 4f2a9c1e?"`},
		{"state", bash("git reset --hard")},
		{"heredoc-file", heredoc("cat > notes.md", "%d. Never run `git reset --hard` on a \"dirty\" tree.")},
		{"heredoc-python", heredoc("python3 -", `result = compute("a value", %d)  # and a comment`)},
		{"heredoc-sql", heredoc("psql", "INSERT INTO t (a, b) VALUES (%d, 'some value');")},
		{"heredoc-shell", heredoc("bash", `cp file_%d.txt out/ && echo "copied one more file"`)},
	} {
		w.Write("~/stdin", fmt.Sprintf(`{"session_id":"s","cwd":%q,"hook_event_name":%s}`, w.Project, tt.event))
		b.Run(tt.name, func(b *testing.B) { compare(b, w, []string{empty}, []string{testenv.Guard, "hook"}) })
	}
}

// bubblewrap is bare bubblewrap, told to mask what guard finds.
func bubblewrap(b *testing.B, w *testenv.World) []string {
	testenv.NeedPrograms(b, "bwrap")
	var report struct{ Protected []struct{ Path, Kind string } }
	if err := json.Unmarshal([]byte(w.Sh("guard exec -- true; guard doctor --json")), &report); err != nil {
		b.Fatal(err)
	}
	argv := []string{"bwrap", "--dev-bind", "/", "/"}
	for _, p := range report.Protected {
		if info, _ := os.Stat(p.Path); p.Kind == "read-only" {
			argv = append(argv, "--ro-bind", p.Path, p.Path)
		} else if info.IsDir() {
			argv = append(argv, "--tmpfs", p.Path)
		} else {
			argv = append(argv, "--ro-bind", os.DevNull, p.Path)
		}
	}
	return argv
}

// The peer is the same work without guard. GUARD_BENCH_C lists further C projects, as PATH would, that make can build.
func BenchmarkWork(b *testing.B) {
	goRoot, _ := exec.Command("go", "env", "GOROOT").Output()
	for _, backend := range []struct {
		name    string
		without []testenv.Feature
	}{
		{"mounts", nil},
		{"broker", []testenv.Feature{testenv.Namespaces}},
		{"landlock", []testenv.Feature{testenv.Namespaces, testenv.Listener}},
	} {
		w := usual(b)
		w.Prefix = testenv.Without(backend.without...)
		w.Env = append(w.Env, "GO="+strings.TrimSpace(string(goRoot)), "GOCACHE="+w.Path("~/cache/go"))
		w.Write("c/Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
		for i := range 30 {
			w.Write(fmt.Sprintf("c/%d.c", i), "#include <math.h>\n#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"+
				"int f(char *s) { double t = 0; while (*s) t += sqrt(strtod(s++, 0)); return printf(\"%f\", t); }\n")
		}
		w.Write("go/go.mod", "module app\n")
		w.Write("go/main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n")
		w.Write("~/cache/keep", "")
		type work struct{ name, setup, script string }
		works := []work{
			{"start", "", "true"},
			{"100000-opens", "", `perl -e 'open F, "src/1/1.go" or die for 1..100000'`},
			{"grep", "", `grep -rc TODO "$GO/src" >/dev/null`},
			{"c-headers", "", "make -sB -j2 -C c CFLAGS=-O2"},
			{"go-build", "", `cd go && rm -rf "$GOCACHE" && "$GO/bin/go" build`},
		}
		for _, dir := range filepath.SplitList(os.Getenv("GUARD_BENCH_C")) {
			works = append(works, work{"c-" + filepath.Base(dir), "rm -rf real; cp -R " + shell.Quote(dir) + " real", "cd real && make -s clean && make -s -j2"})
		}
		for _, tt := range works {
			plain := []string{"sh", "-c", tt.script}
			b.Run(backend.name+"-"+tt.name, func(b *testing.B) {
				w.Sh(tt.setup)
				compare(b, w, plain, append([]string{"guard", "exec", "--"}, plain...))
			})
		}
	}
}

func BenchmarkExec(b *testing.B) {
	exec := []string{"guard", "exec", "--"}
	w := usual(b)
	bwrap := bubblewrap(b, w)
	b.Run("true-vs-bubblewrap", func(b *testing.B) { compare(b, w, append(bwrap, "true"), append(exec, "true")) })
	b.Run("call-vs-bash", func(b *testing.B) {
		compare(b, w, []string{"bash", "-c", "eval 'echo hi'"}, []string{"bash", "-c", "eval '" + claude.Line(testenv.Guard) + "\necho hi'"})
	})
	b.Run("100-proxied-vs-plain", func(b *testing.B) {
		loop := []string{"sh", "-c", "for i in $(seq 100); do ssh -V; done"}
		compare(b, w, loop, append(exec, loop...))
	})
	b.Run("1GB-output-vs-cat", func(b *testing.B) {
		w.Sh("yes 'src/server/handler.go:120:15: compiling package example.org/app/server (12.3ms)' | head -c 100M > ~/log")
		const script = "for i in 0 1 2 3 4 5 6 7 8 9; do cat ~/log; done"
		compare(b, w, []string{"sh", "-c", script + " | cat"}, append(exec, "sh", "-c", script))
	})

	for i := range 100_000 {
		w.Write(fmt.Sprintf("big/%d/%d/%d.c", i%100, i%10_000, i), "int x;\n")
	}
	for i := range 50 {
		w.Plant(fmt.Sprintf("big/%d/.env", i), "TOKEN=%s\n")
	}
	bwrap = bubblewrap(b, w)
	b.Run("large-true-vs-bubblewrap", func(b *testing.B) { compare(b, w, append(bwrap, "true"), append(exec, "true")) })
	b.Run("large-cold-vs-find", func(b *testing.B) {
		compare(b, w, []string{"find", ".", "-name", ".env"}, []string{"sh", "-c", "rm -rf ~/.local/state/guard/cache; guard exec -- true"})
	})
}
