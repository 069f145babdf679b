package rewrite

import (
	"errors"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestApply(t *testing.T) {
	edits := []Edit{
		{Start: 6, End: 6, Text: "!"},
		{Start: 1, End: 4, Text: "-"},
		{Start: 2, End: 3, Text: "inside the one before"},
		{Start: 0, End: 0, Text: "<"},
		{Start: 0, End: 0, Text: "("},
	}
	if got := Apply("abcdef", edits); got != "<(a-ef!" {
		t.Errorf("got %q", got)
	}
}

// lastWord parses a script, and returns its last word.
func lastWord(t *testing.T, script string) (word *syntax.Word) {
	t.Helper()
	file, err := Parse(script)
	if err != nil {
		t.Fatalf("%q: %v", script, err)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			return call.Args[len(call.Args)-1]
		}
	}
	return nil
}

func TestLiteral(t *testing.T) {
	for script, want := range map[string]string{
		`a 'b c'"d"\ e`:   "b cd e",
		`a $'b\tc'`:       "b\tc",
		"a 'b\r\nc'\r\n":  "b\r\nc\r",
		"a \"\x0e\r\n\"":  "\x0e\r\n",
		`a "$b"`:          "",
		"a `b`":           "",
		"a <(b)":          "",
		"a $((1))":        "",
		"a ${(U)zshonly}": "",
	} {
		got, isLiteral := Literal(lastWord(t, script))
		if got != want || isLiteral != (want != "") {
			t.Errorf("%q: got %q, %t", script, got, isLiteral)
		}
	}
}

func TestParseRefusesBinaryData(t *testing.T) {
	var every strings.Builder
	for c := range ' ' {
		every.WriteRune(c)
	}
	if _, err := Parse("echo '\r\n" + every.String() + "'"); !errors.Is(err, ErrBinary) {
		t.Errorf("got %v", err)
	}
}

// A position in the tree is one in the text, whatever its line endings. An edit there would otherwise hit other bytes.
func FuzzPositions(f *testing.F) {
	f.Add("a 'b'\r\nc 'd\r\ne' # é\r\ncat <<E\r\n$(f 'g')\r\nE\r\n")
	f.Add("a \\\r\n'b' \\\n 'c'")
	f.Fuzz(func(t *testing.T, script string) {
		file, err := Parse(script)
		// No argument can hold a NUL, and in backquotes the parser takes a level of escapes off.
		if err != nil || strings.ContainsAny(script, "\x00`") {
			return
		}
		for node := range syntax.Preorder(file) {
			quoted, ok := node.(*syntax.SglQuoted)
			if !ok || quoted.Dollar {
				continue
			}
			if text := script[quoted.Pos().Offset():quoted.End().Offset()]; text != "'"+quoted.Value+"'" {
				t.Fatalf("%q is said to stand at %q", quoted.Value, text)
			}
		}
	})
}
