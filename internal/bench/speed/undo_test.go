//go:build bench

package speed

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// undoWorld is a world under mounts, in which withUndo(false, ...) runs a script with undo switched off.
func undoWorld(b *testing.B) *testenv.World {
	w := usual(b)
	w.Write("~/on/guard/config.toml", "[undo]\nenabled = true\n")
	w.Write("~/off/guard/config.toml", "[undo]\nenabled = false\n")
	testenv.Need(b, strings.Contains(w.Sh("guard doctor --json"), `"backend":"mounts"`), "the mounts back end")
	return w
}

func withUndo(w *testenv.World, enabled bool, script string) []string {
	settings := "~/off"
	if enabled {
		settings = "~/on"
	}
	return []string{"env", "XDG_CONFIG_HOME=" + w.Path(settings), "guard", "exec", "--", "sh", "-c", script}
}

// makeFiles is a script that makes a directory of small files, a hundred in each of its subdirectories.
func makeFiles(dir string, files int) string {
	return fmt.Sprintf(`perl -e 'mkdir "%[1]s"; for (0..%[2]d) { $d = "%[1]s/" . int($_ / 100); mkdir $d;
		open F, ">$d/$_.c" or die; print F "int x$_;\n" }'`, dir, files-1)
}

// Unless a name says otherwise, the peer is the same call with undo switched off.
func BenchmarkUndo(b *testing.B) {
	w := undoWorld(b)
	offAndOn := func(script string) func(*testing.B) {
		return func(b *testing.B) {
			w.Sh(script)
			compare(b, w, withUndo(w, false, script), withUndo(w, true, script))
		}
	}
	b.Run("nothing-300", offAndOn("true"))

	goRoot, _ := exec.Command("go", "env", "GOROOT").Output()
	w.Env = append(w.Env, "GO="+strings.TrimSpace(string(goRoot)), "GOCACHE="+w.Path("~/.cache/go"))
	w.Write("go/go.mod", "module app\n")
	w.Write("go/main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n")
	b.Run("build", offAndOn(`cd go && rm -rf "$GOCACHE" && "$GO/bin/go" build`))
	b.Run("test-run", offAndOn(`cd go && "$GO/bin/go" test -count=1 -short -vet=off os path/filepath > /dev/null; true`))
	b.Run("npm-ci", func(b *testing.B) {
		testenv.NeedPrograms(b, "npm")
		w.Write("~/.npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")
		w.Write("~/dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
		w.Write("js/package.json", `{"name": "js", "dependencies": {"dep": "file:dep-1.0.0.tgz"}}`)
		w.Sh("cd ~/dep && " + makeFiles("lib", 3000) + " && cd ~/proj/js && npm pack -s ~/dep && npm install -s")
		offAndOn("cd js && npm ci -s")(b)
	})

	b.Run("remove-10000", func(b *testing.B) {
		var times [2]float64
		for b.Loop() {
			for i, enabled := range [...]bool{false, true} {
				w.Sh(makeFiles("tree", 10_000) + " && guard undo --drop --all && guard exec -- sync")
				times[i] += timeRun(b, w, withUndo(w, enabled, "rm -r tree")).Seconds() * 1000
			}
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[1]/float64(b.N), "guard-ms")
		b.ReportMetric(times[0]/float64(b.N), "peer-ms")
		b.ReportMetric(times[1]/times[0], "ratio")
	})
}

func BenchmarkUndoLarge(b *testing.B) {
	w := undoWorld(b)
	w.Sh(makeFiles("big", 100_000) + " && git add -A && guard exec -- true")
	b.Run("nothing-100000", func(b *testing.B) { compare(b, w, withUndo(w, false, "true"), withUndo(w, true, "true")) })
	b.Run("whole-call-vs-git-snapshot", func(b *testing.B) {
		compare(b, w, []string{"sh", "-c", "git add -A && git write-tree"}, withUndo(w, true, "true"))
	})
	b.Run("memory-200000", func(b *testing.B) {
		for b.Loop() {
			w.Sh("guard undo --drop --all && " + makeFiles("gone", 200_000))
			// A process in the background keeps the supervisor alive, so that its peak can be read after the call.
			out := w.Sh(`mkfifo ~/end; guard exec -- sh -c 'echo $PPID > ~/pid; rm -r gone; (read x < ~/end) > /dev/null 2>&1 &' 2> /dev/null
				awk '/VmHWM/ { print $2 }' /proc/$(cat ~/pid)/status; echo > ~/end; rm ~/end`)
			kilobytes, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
			if err != nil || !strings.Contains(w.Sh("guard undo --list --json"), `"files":200000`) {
				b.Fatalf("not all files were kept: %s", out)
			}
			b.ReportMetric(kilobytes/1024, "supervisor-MB")
		}
		b.ReportMetric(0, "ns/op")
	})
}
