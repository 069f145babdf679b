package task

import (
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/shell"
)

// commands returns the commands of the tasks that line runs, where the one file that exists is name and holds text.
func commands(line, name, text string) string {
	read := func(path string) string {
		if path == filepath.Join("/nonexistent", name) {
			return text
		}
		return ""
	}
	var found []string
	for _, t := range Find(shell.Analyze(line, shell.Options{Dir: "/nonexistent"}).Commands[0], read) {
		for _, c := range shell.Analyze(t.Code, shell.Options{Params: t.Params}).Commands {
			if c.Name != "unknown" && c.Name != "true" {
				found = append(found, strings.Join(shell.Texts(c.Args), " "))
			}
		}
	}
	return strings.Join(found, "; ")
}

var examples = [...]struct{ line, name, text, want string }{
	{"make", "Makefile", "%.o: %.c\n\tcc\na: b\n\t@one $@\n\n# note\n\t-two\nb: ; zero\n", "zero; one a; two"},
	{"make b a", "makefile", "a b: c\n\tx $@\nc: a\n\ty\n", "x a; y; x b"},
	{"make", "Makefile", ".DEFAULT_GOAL := b\na:\n\tx\nb:\n\ty\n", "y"},
	{"make B=3", "Makefile", "A = 1\nA += $(B)\nB ?= 2\nexport C := c\na:\n\tx $(A) ${C} $$D $(E)\n", "x 1 3 c $D $E"},
	{"make", "Makefile", "ifdef X\nA = 1\nelse\nA = 2\nendif\na:\n\tx $(A) $(shell y (z))\n", "x $… $…"},
	{"make a", "Makefile", "define R\na:\n\tx\nendef\na: V = 1\na:\n\ty\n", "y"},
	{"make", "Makefile", "\ufeffa:\r\n\tx \\\r\n\ty\r\n", "x y"},
	{"make", "Makefile", "A = $(A)$(A)\ninclude Makefile\na: a\n", ""},
	{"make a", "Makefile", "define R =\n\t@x $(1)\n\t-y $$1\nendef\na:\n\t$(call R,b)\n", "x b; y $…"},
	{"make a", "Makefile", "define R\nx\ny\nendef\na:\n\t$(R)\n", "x; y"},
	{"make a-b c.o", "Makefile", "%.o: %.c\n\tcc\na-%:\n\tx $* $@\n", "x b a-b"},
	{"run-s 'a:*'", "package.json", `{"scripts": {"a:b": "x", "a:b:c": "y", "ab": "z"}}`, "x"},
	{"run-s 'a:**'", "package.json", `{"scripts": {"a:b": "x", "a:b:c": "y", "ab": "z"}}`, "x; y"},
	{"just b", "justfile", "d := 'x'\na:\n  one {{d}}\n@b p='1': a\n  two {{p}}\n", "one x; two $…"},
	{"just", "Justfile", "a:\n  #!/bin/sh\n  v=1\n  one $v\n", "one 1"},
	{"just", "justfile", "a:\n  #!/usr/bin/env python3\n  one\n", ""},
	{"npm run a -- 'b c'", "package.json", `{"scripts": {"prea": "x", "a": "y", "posta": "z"}}`, "x; y b c; z"},
	{"npm ci", "package.json", `{"scripts": {"postinstall": "x", "prepare": "y"}}`, "x; y"},
	{"npm i left-pad", "package.json", `{"scripts": {"postinstall": "x"}}`, ""},
	{"bun a", "package.json", `{"scripts": {"a": "x", "b": 1}}`, "x"},
	{"deno task a", "deno.json", `{"tasks": {"a": "x"}}`, "x"},
	{"bash -e a.sh b", "a.sh", `x "$0" "$@"`, "x a.sh b"},
	{"./a.sh", "a.sh", "x" + strings.Repeat(" ", maxScript), ""},
}

func TestFind(t *testing.T) {
	for _, tt := range examples {
		if got := commands(tt.line, tt.name, tt.text); got != tt.want {
			t.Errorf("%s with %.200q: got %q, want %q", tt.line, tt.text, got, tt.want)
		}
	}
}

func TestOtherCommandsReadNothing(t *testing.T) {
	const line = "go test; /usr/bin/git status; node a.js; npm view a"
	for _, c := range shell.Analyze(line, shell.Options{Dir: "/a"}).Commands {
		Find(c, func(path string) string {
			t.Errorf("%s read %s", c.Source, path)
			return ""
		})
	}
}

func FuzzFind(f *testing.F) {
	for _, tt := range examples[:len(examples)-1] {
		f.Add(tt.text)
	}
	call := shell.Analyze("make; just; npm run a -ws", shell.Options{Dir: "/nonexistent"})
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range call.Commands {
			for _, task := range Find(c, func(string) string { return text }) {
				if len(task.Code) > 16*maxCode+4*len(text) {
					t.Errorf("%s: %d bytes of code", c.Name, len(task.Code))
				}
			}
		}
	})
}
