package shell

import (
	"strings"
	"testing"
)

func TestSyntax(t *testing.T) {
	for _, tt := range []struct {
		syntax     Syntax
		args, want string
	}{
		{Syntax{}, "-rf a --force=yes b", "-r -f --force=yes | a b"},
		{Syntax{}, "a -- -b", "| a -b"},
		{Syntax{Values: "-o"}, "-vo x -oy z", "-v -o=x -o=y | z"},
		{Syntax{Values: "-o"}, "-o", "-o |"},
		{Syntax{Values: "-chdir"}, "-chdir=x plan", "-chdir=x | plan"},
		{Syntax{Attached: "-p"}, "-p db -pword", "-p -p=word | db"},
		{Syntax{Long: "--force", Values: "--output"}, "--for --out x", "--force --output=x |"},
		{Syntax{Stop: true}, "-a cmd -b", "-a | cmd -b"},
		{Syntax{Whole: true}, "-auto-approve", "-auto-approve |"},
	} {
		f := tt.syntax.Parse(Literals(strings.Fields(tt.args)))
		var got []string
		for _, flag := range f.List {
			got = append(got, strings.TrimSuffix(flag.Name+"="+flag.Value.Text, "="))
		}
		got = append(append(got, "|"), Texts(f.Operands)...)
		if s := strings.Join(got, " "); s != tt.want {
			t.Errorf("%+v reads %q as %q, want %q", tt.syntax, tt.args, s, tt.want)
		}
	}
}

func TestHas(t *testing.T) {
	for args, want := range map[string]bool{
		"--force": true, "--no-force --force": true, "--force --no-force": false, "--force=false": false,
	} {
		if got := (Syntax{}).Parse(Literals(strings.Fields(args))).Has("--force"); got != want {
			t.Errorf("%s has --force: %v", args, got)
		}
	}
}
