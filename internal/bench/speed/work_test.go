//go:build bench

package speed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/shell"
	"guard/internal/testenv"
)

const mostlyHeaders = `#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int f(char *s) { double t = 0; while (*s) t += sqrt(strtod(s++, 0)); return printf("%f", t); }
`

// The peer is the same work without guard, or for "broker-vs-listener" under a listener that judges nothing.
// GUARD_BENCH_C lists further C projects, as PATH would, that make can build.
func BenchmarkWork(b *testing.B) {
	goRoot, _ := exec.Command("go", "env", "GOROOT").Output()
	for _, backend := range []struct {
		name        string
		without     []testenv.Feature
		peerListens bool
	}{
		{name: "mounts"},
		{name: "broker", without: []testenv.Feature{testenv.Namespaces}},
		{name: "broker-vs-listener", without: []testenv.Feature{testenv.Namespaces}, peerListens: true},
		{name: "landlock", without: []testenv.Feature{testenv.Namespaces, testenv.Listener}},
	} {
		w := usual(b)
		w.Prefix = testenv.Without(backend.without...)
		w.Env = append(w.Env, "GO="+strings.TrimSpace(string(goRoot)), "GOCACHE="+w.Path("~/cache/go"))
		w.Write("c/Makefile", "all: $(patsubst %.c,%.o,$(wildcard *.c))\n")
		for i := range 30 {
			w.Write(fmt.Sprintf("c/%d.c", i), mostlyHeaders)
		}
		w.Write("go/go.mod", "module app\n")
		w.Write("go/main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n")
		w.Write("~/cache/keep", "")
		var peer []string
		if backend.peerListens {
			peer = []string{build(b, w, "listener", "guard/internal/bench/listener")}
		}
		type work struct{ name, setup, script string }
		works := []work{
			{"start", "", "true"},
			{"100000-opens", "", `perl -e 'open F, "src/1/1.go" or die for 1..100000'`},
			{"grep", "", `grep -rc TODO "$GO/src" >/dev/null`},
			{"c-headers", "", "make -sB -j2 -C c CFLAGS=-O2"},
			{"go-build", "", `cd go && rm -rf "$GOCACHE" && "$GO/bin/go" build`},
		}
		for _, dir := range filepath.SplitList(os.Getenv("GUARD_BENCH_C")) {
			setup := "rm -rf real; cp -R " + shell.Quote(dir) + " real"
			works = append(works, work{"c-" + filepath.Base(dir), setup, "cd real && make -s clean && make -s -j2"})
		}
		for _, tt := range works {
			plain := []string{"sh", "-c", tt.script}
			b.Run(backend.name+"-"+tt.name, func(b *testing.B) {
				w.Sh(tt.setup)
				compare(b, w, slices.Concat(peer, plain), append([]string{"guard", "exec", "--"}, plain...))
			})
		}
	}
}
