package callerline

import (
	"strings"
	"testing"
)

func TestLinesComeBack(t *testing.T) {
	for _, want := range []Line{
		{Program: "/bin/guard"},
		{Program: "/bin/guard", Inline: true},
		{Program: "/bin/guard", Nonce: "ask-1"},
		{Program: "/bin/guard", Nonce: "ask-1", Inline: true, Prompts: true},
	} {
		if got, ok := Parse(want.String()); !ok || got != want {
			t.Errorf("%q is read as %+v, %v", want, got, ok)
		}
	}
}

func TestOtherTextIsNoLine(t *testing.T) {
	for _, text := range []string{
		"rm -rf x; guard exec --caller; exit", "guard exec --caller; rm -rf x; exit", "guard exec --caller a b ; exit",
		"guard exec --caller -- ; exit", "guard exec --callers; exit", "guard exec --caller",
	} {
		if _, ok := Parse(text); ok {
			t.Errorf("%q counts as guard's line", text)
		}
	}
}

func FuzzWithout(f *testing.F) {
	f.Add("'/my tools/guard' exec --caller ; exit\nls")
	f.Add("guard exec --caller -- ask-1 ; exit\nls")
	f.Fuzz(func(t *testing.T, command string) {
		if rest := Without(command); !strings.HasSuffix(command, rest) || Without(rest) != rest {
			t.Errorf("%q becomes %q", command, rest)
		}
	})
}
