//go:build bench

package speed

import (
	"encoding/json"
	"os"
	"testing"

	"guard/hook/claude"
	"guard/internal/testenv"
)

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

func BenchmarkExec(b *testing.B) {
	exec := []string{"guard", "exec", "--"}
	w := usual(b)
	bwrap := bubblewrap(b, w)
	b.Run("true-vs-bubblewrap", func(b *testing.B) { compare(b, w, append(bwrap, "true"), append(exec, "true")) })
	b.Run("call-vs-bash", func(b *testing.B) {
		call := func(command string) []string { return []string{"bash", "-c", "eval '" + command + "'"} }
		compare(b, w, call("echo hi"), call(claude.Line(testenv.Guard)+"\necho hi"))
	})
	b.Run("100-proxied-vs-plain", func(b *testing.B) {
		loop := []string{"sh", "-c", "for i in $(seq 100); do ssh -V; done"}
		compare(b, w, loop, append(exec, loop...))
	})
	b.Run("1GB-output-vs-cat", func(b *testing.B) {
		const line = "src/server/handler.go:120:15: compiling package example.org/app/server (12.3ms)"
		w.Sh("yes '" + line + "' | head -c 100M > ~/log")
		const script = "for i in 0 1 2 3 4 5 6 7 8 9; do cat ~/log; done"
		compare(b, w, []string{"sh", "-c", script + " | cat"}, append(exec, "sh", "-c", script))
	})

	addLargeTree(w)
	bwrap = bubblewrap(b, w)
	b.Run("large-true-vs-bubblewrap", func(b *testing.B) { compare(b, w, append(bwrap, "true"), append(exec, "true")) })
	// guard knows that true opens no file. Before any other program, it has to look at every directory.
	unknown := []string{"perl", "-e", "0"}
	b.Run("large-program-vs-bubblewrap", func(b *testing.B) {
		compare(b, w, append(bwrap, unknown...), append(exec, unknown...))
	})
	b.Run("large-cold-vs-find", func(b *testing.B) {
		const cold = "rm -rf ~/.local/state/guard/cache; guard exec -- true"
		compare(b, w, []string{"find", ".", "-name", ".env"}, []string{"sh", "-c", cold})
	})
}
