package scan

import (
	"fmt"
	"strings"
	"testing"

	"guard/internal/policy"
)

const mixed = "q7Zk2Lm9" + "Xw4Tb8Rv" + "n3Hc6Jd1" + "Pf5Ys0Ge" + "u2Wa8Ki4" + "Oz6Nx3Bq"

func scanner(t *testing.T, identity ...string) *Scanner {
	home := t.TempDir()
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	return New(Options{Policy: policy.New(dirs, policy.Extra{}), Identity: identity})
}

func TestAKeyIsFoundOnceWhereverAWindowEnds(t *testing.T) {
	const line = "a line of text.\n"
	s := scanner(t)
	for _, edge := range []int{window - overlap - lead, window - overlap, window} {
		for before := edge/len(line) - 6; before < edge/len(line)+2; before++ {
			d := s.open(Place{Line: 1})
			for _, text := range []string{strings.Repeat(line, before), "-----BEGIN " + "PRIVATE KEY-----\n" + mixed + "\n" + mixed + "\n-----END\n", strings.Repeat(line, window/4)} {
				for piece := range strings.Lines(text) {
					d.write([]byte(piece))
				}
			}
			if d.close(); cap(d.held) > 2*window {
				t.Errorf("%d bytes are held", cap(d.held))
			}
			if found := s.take(); len(found) != 1 || found[0].Line != before+2 {
				t.Errorf("after %d lines: %v", before, found)
			}
		}
	}
}

func TestOnlyAddedLinesCount(t *testing.T) {
	const header = "diff --git a/a b.c b/a b.c\nindex 1..2 100644\n--- a/a b.c\t\n+++ b/a b.c\t\n"
	key, begin := "ghp_"+mixed[:36]+"\n", " -----BEGIN "+"PRIVATE KEY-----\n"
	for hunks, want := range map[string]string{
		"@@ -1,2 +5,2 @@\n x\n-y\n+" + key:                                    "a b.c:6",
		"@@ -1,2 +5,2 @@\n\n-" + key + " " + key + "+y\n":                     "",
		"@@ -1 +1 @@ " + key + "-x\n\\ No newline at end of file\n+++ " + key: "a b.c:1",
		"@@ -1 +1 @@\n+commit x\n@@ -9 +9,2 @@\n+diff\n+" + key:               "a b.c:10",
		"@@@ -1 -1 +1,3 @@@\n+ " + key + " -x\n +" + key + "++" + key:         "a b.c:3",
		"@@ -1 +1 @@\n" + begin + " " + mixed + "\n+" + mixed + "\n":          "a b.c:2",
		"@@ -1 +1 @@\n+x\n" + begin + " " + mixed + "\n " + mixed + "\n":      "",
	} {
		s := scanner(t)
		if err := s.newPatchReader().read(strings.NewReader(header + hunks)); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, f := range s.take() {
			got += f.Where()
		}
		if got != want {
			t.Errorf("%q: found at %q, want %q", hunks, got, want)
		}
	}
}

func TestHostNames(t *testing.T) {
	for row, want := range map[[3]string]bool{
		{"Janes-MacBook-Pro.local", "Jane", "jane@Janes-MacBook-Pro.local"}: true,
		{"atlas", "Jane", "jane@atlas"}:                                     true,
		{"atlas", "Jane", "jane@atlas.(none)"}:                              true,
		{"atlas", "Jane", "jane@atlas.fritz.box"}:                           true,
		{"atlas", "jane@atlas", "jane@example.com"}:                         true,
		{"ws-4711", "Jane (ws-4711)", "jane@example.com"}:                   true,
		{"atlas", "Jane", "jane@atlas.com"}:                                 false,
		{"atlas", "Jane", "jane@atlas.co.uk"}:                               false,
		{"jane", "Jane Doe", "jane@example.com"}:                            false,
		{"jane-doe", "jane-doe", "jane-doe@users.noreply.github.com"}:       false,
		{"localhost", "root", "root@localhost.localdomain"}:                 false,
		{"ubuntu", "Ubuntu", "ubuntu@ubuntu"}:                               false,
		{"ubuntu-2404", "Jane", "jane@ubuntu-2404"}:                         false,
		{"", "Jane", "jane@"}:                                               false,
	} {
		if namesHost(row[1], row[2], row[0]) != want {
			t.Errorf("on %s, %s <%s>: not %t", row[0], row[1], row[2], want)
		}
	}
}

func TestIdentity(t *testing.T) {
	s := scanner(t, "Ann Müller", "ann", "*@corp.example", "山田太郎")
	for text, want := range map[string]string{
		"by ANN\u00a0MÜLLER.": "[1 1]", "x\n/home/ann/src": "[2]", "a.b+c@Corp.Example": "[1]", "著者は山田太郎です": "[1]",
		"channel, announce": "[]", "a@corp.examples a@corpXexample": "[]",
	} {
		lines := []int{}
		for _, f := range s.Text(text) {
			lines = append(lines, f.Line)
		}
		if got := fmt.Sprint(lines); got != want {
			t.Errorf("%q: on lines %s, want %s", text, got, want)
		}
	}
}

// Tests assemble their made-up keys when they run.
func TestThisRepositoryIsClean(t *testing.T) {
	s := scanner(t)
	found, err := s.Paths([]string{"../.."})
	if err != nil || len(found) > 0 || s.Done.Load() < 100 {
		t.Errorf("in %d files: %v, %v", s.Done.Load(), found, err)
	}
}
