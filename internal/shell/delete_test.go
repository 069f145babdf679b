package shell

import (
	"strings"
	"testing"
)

func TestDeletion(t *testing.T) {
	for _, tt := range []struct {
		line, paths        string
		recursive, certain bool
	}{
		{line: "rm a -- -b", paths: "a -b", certain: true},
		{line: "rm --rec a", paths: "a", recursive: true, certain: true},
		{line: "rm -ri a", paths: "a", recursive: true},
		{line: "rm -f -I a", paths: "a"},
		{line: "rm --inter a", paths: "a"},
		{line: "rm -if a", paths: "a", certain: true},
		{line: "rm --interactive=never a", paths: "a", certain: true},
		{line: "rm --help a"},
		{line: "srm -r a", paths: "a", recursive: true},
		{line: "rimraf a", paths: "a", recursive: true},
		{line: "find a b -mindepth 1 -type f -delete", paths: "a b", recursive: true, certain: true},
		{line: "find a -mindepth 2 -delete", paths: "a", recursive: true},
		{line: "find a -name x -delete", paths: "a", recursive: true},
		{line: "find -L a -delete", paths: "a", recursive: true},
		{line: "find a"},
		{line: "git --attr-source HEAD -C b worktree remove a", paths: "/missing/b/a", recursive: true, certain: true},
		{line: "git worktree remove a b", paths: "/missing/a /missing/b", recursive: true},
		{line: "git worktree remove -h a"},
		{line: "git worktree list"},
	} {
		d := Analyze(tt.line, Options{Dir: "/missing"}).Commands[0].Deletion()
		paths := append(Texts(d.Targets), d.Worktrees...)
		if d.Find != nil {
			paths = Texts(d.Find.Roots)
		}
		if strings.Join(paths, " ") != tt.paths || d.Recursive != tt.recursive || d.Certain != tt.certain {
			t.Errorf("%s: got %q, recursive %v, certain %v", tt.line, paths, d.Recursive, d.Certain)
		}
	}
}
