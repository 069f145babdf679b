//go:build bench

// Package speed times guard as a process, beside a peer, in the same run. Run it with make bench.
package speed

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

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

// build builds a Go program into the home directory as guard is built, and returns its path.
func build(b *testing.B, w *testenv.World, name, source string) string {
	program := w.Path("~/" + name)
	cmd := exec.Command("go", "build", "-tags=bench", "-ldflags=-s -w", "-o", program, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

// addLargeTree adds 100,000 files in 10,000 directories to the project, and 50 secret files.
func addLargeTree(w *testenv.World) {
	for i := range 100_000 {
		w.Write(fmt.Sprintf("big/%d/%d/%d.c", i%100, i%10_000, i), "int x;\n")
	}
	for i := range 50 {
		w.Plant(fmt.Sprintf("big/%d/.env", i), "TOKEN=%s\n")
	}
}
