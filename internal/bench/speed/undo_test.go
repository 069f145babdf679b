//go:build bench

package speed

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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

// compareUndo runs a script with undo off and on, so many times each and in alternating order, and reports the medians.
// The number is fixed, because -benchtime would leave slow work with a single run. prepare goes before each run.
func compareUndo(b *testing.B, w *testenv.World, runs int, prepare, script string) (offMs, onMs float64) {
	times := map[bool][]time.Duration{}
	for b.Loop() {
		for i := -2; i < 2*runs; i++ { // The first two runs warm the caches.
			enabled := (i+3)/2%2 == 1 // off, on, on, off, off, on...
			if prepare != "" {
				w.Sh(prepare)
			}
			if elapsed := timeRun(b, w, withUndo(w, enabled, script)); i >= 0 {
				times[enabled] = append(times[enabled], elapsed)
			}
		}
	}
	medianMs := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	offMs, onMs = medianMs(times[false]), medianMs(times[true])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(onMs, "guard-ms")
	b.ReportMetric(offMs, "peer-ms")
	b.ReportMetric(onMs/offMs, "ratio")
	return offMs, onMs
}

// In each of these, the peer is the same call with undo switched off.

func BenchmarkUndoNothing(b *testing.B) { compareUndo(b, undoWorld(b), 300, "", "true") }

// Each run overwrites the objects of the last one.
func BenchmarkUndoBuild(b *testing.B) {
	testenv.NeedPrograms(b, "make", "cc")
	w := undoWorld(b)
	w.Write("c/Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
	for i := range 60 {
		w.Write(fmt.Sprintf("c/%d.c", i), "#include <stdio.h>\n#include <stdlib.h>\n"+
			`int f(char *s) { double t = 0; while (*s) t += strtod(s++, 0); return printf("%f", t); }`)
	}
	compareUndo(b, w, 15, "", "make -sB -j2 -C c CFLAGS=-O2")
}

// These packages of Go's own have ordinary tests, of which some use temporary files.
func BenchmarkUndoTestRun(b *testing.B) {
	w := undoWorld(b)
	goRoot, _ := exec.Command("go", "env", "GOROOT").Output()
	var steps []string
	for _, name := range [...]string{"archive/zip", "encoding/json", "io/ioutil", "path/filepath", "text/template"} {
		program := w.Path("~/" + filepath.Base(name) + ".test")
		if out, err := exec.Command("go", "test", "-c", "-vet=off", "-o", program, name).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		w.Sh(fmt.Sprintf("mkdir -p %[2]s && cp -R %[1]s/src/%[2]s/. %[2]s && chmod -R u+w %[2]s", bytes.TrimSpace(goRoot), name))
		steps = append(steps, fmt.Sprintf("(cd %s && %s -test.short > /dev/null 2>&1)", name, program))
	}
	compareUndo(b, w, 15, "", strings.Join(steps, "; ")+"; true") // A few tests need the rest of Go's source.
}

// This is the cost of each call that waits for guard and destroys nothing. Go's tests of package os make 65,000.
func BenchmarkUndoTemporaryFiles(b *testing.B) {
	const files = 10_000
	w := undoWorld(b)
	script := fmt.Sprintf(`perl -e 'for (1..%d) { open F, ">", "/tmp/undo.$$" or die; close F; unlink "/tmp/undo.$$" }'`, files)
	off, on := compareUndo(b, w, 15, "", script)
	b.ReportMetric((on-off)*1000/(2*files), "us/call")
}

func BenchmarkUndoNpmCI(b *testing.B) {
	testenv.NeedPrograms(b, "npm")
	w := undoWorld(b)
	w.Write("~/.npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")
	w.Write("~/dep/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.Write("js/package.json", `{"name": "js", "dependencies": {"dep": "file:dep-1.0.0.tgz"}}`)
	w.Sh("cd ~/dep && " + makeFiles("lib", 3000) + " && cd ~/proj/js && npm pack -s ~/dep && npm install -s")
	compareUndo(b, w, 9, "", "cd js && npm ci -s")
}

// Files that are still only in memory are the quickest to remove without guard.
func BenchmarkUndoRemove10000(b *testing.B) {
	w := undoWorld(b)
	prepare := "guard undo --drop --all && " + makeFiles("tree", 10_000)
	b.Run("just-written", func(b *testing.B) { compareUndo(b, w, 7, prepare, "rm -r tree") })
	b.Run("on-disk", func(b *testing.B) { compareUndo(b, w, 7, prepare+" && sync", "rm -r tree") })
}

// A database is opened for writing even by a program that only reads it.
func BenchmarkUndoOpen100MB(b *testing.B) {
	w := undoWorld(b)
	w.Sh("head -c 100M /dev/urandom > app.db && sync app.db && sleep 2") // A file that is newer has to be compared too.
	compareUndo(b, w, 15, "", ": <> app.db")
}

func BenchmarkUndoLarge(b *testing.B) {
	w := undoWorld(b)
	w.Sh(makeFiles("big", 100_000) + " && git add -A && guard exec -- true")
	b.Run("nothing-100000", func(b *testing.B) { compareUndo(b, w, 75, "", "true") })
	b.Run("whole-call-vs-git-snapshot", func(b *testing.B) {
		compare(b, w, []string{"sh", "-c", "git add -A && git write-tree"}, withUndo(w, true, "true"))
	})
}

func BenchmarkUndoMemory200000(b *testing.B) {
	w := undoWorld(b)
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
}
