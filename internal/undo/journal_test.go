package undo

import (
	"slices"
	"strings"
	"testing"
)

// version1 is a journal as the first release with undo wrote it, with one line that a full disk cut short.
const version1 = `guard-undo 1
1700000000000000000 "/p" "/p/src" "s1" "rm a" ""
1 4 33188 1000 1000 5 11 12 64769 7 10 "/p/a\nb" "" ""
1 4 33188 1000 1000 5 11 12 64769 8 10 "/p/cut
5 0 16877 1000 1000 4096 11 12 64769 9 10 "/p/d" "/p/d" "/p/e"`

func TestVersion1StaysReadable(t *testing.T) {
	var c Call
	lines, err := c.readJournal(strings.NewReader(version1))
	if err != nil || c.Command != "rm a" || c.Dir != "/p/src" {
		t.Fatalf("got %+v, %v", c, err)
	}
	entries := slices.Collect(lines)
	if len(entries) != 2 {
		t.Fatalf("got %+v", entries)
	}
	file, move := entries[0], entries[1]
	if file.path != "/p/a\nb" || file.blob() != "7-1dz5-a-b" || !file.has(linked) || move.kind != moved || move.to != "/p/e" {
		t.Errorf("got %+v, whose blob is %s, and %+v", file, file.blob(), move)
	}
}

// A line reads back as it was written, and no start of it reads as an entry.
func FuzzEntry(f *testing.F) {
	f.Add("a b", "\xff\"\\\n", int64(-1))
	f.Add("x", "", int64(1<<62))
	f.Fuzz(func(t *testing.T, name, target string, number int64) {
		parseEntry(name)
		want := entry{kind: removed, path: "/" + name, to: target, fileStat: fileStat{size: number}}
		line := string(want.appendTo(nil)[1:])
		if got, ok := parseEntry(line); ok != isCleanPath(want.path) || got != want || strings.Contains(line, "\n") {
			t.Fatalf("%q reads as %+v, %v", line, got, ok)
		}
		for end := range min(len(line), 500) {
			if _, ok := parseEntry(line[:end]); ok {
				t.Fatalf("%q reads as an entry", line[:end])
			}
		}
	})
}
