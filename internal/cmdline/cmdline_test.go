package cmdline

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseExec(t *testing.T) {
	got, err := ParseExec(strings.Fields("--with a --redact --with b -- ls --masked"))
	want := Exec{Redact: true, With: []string{"a", "b"}, Argv: []string{"ls", "--masked"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, args := range []string{
		"", "--caller --redact", "--unconfined --with a ls", "--unconfined --masked ls", "--x ls",
	} {
		if _, err := ParseExec(strings.Fields(args)); err == nil {
			t.Errorf("%q is accepted", args)
		}
	}
}

func TestParseEnv(t *testing.T) {
	for args, want := range map[string]Env{
		"":                     {Verb: "show", File: ".env"},
		"a.env --json":         {Verb: "show", File: "a.env", JSON: true},
		"set A=1 --file a.env": {Verb: "set", File: "a.env", Items: []string{"A=1"}},
		"copy a.env b.env":     {Verb: "copy", File: "b.env", From: "a.env"},
	} {
		if got, err := ParseEnv(strings.Fields(args)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", args, got, err)
		}
	}
	for _, args := range []string{"set", "set 1A=b", "unset A=1", "copy a", "set --json A=1", "get A", "--file"} {
		if _, err := ParseEnv(strings.Fields(args)); err == nil {
			t.Errorf("%q is accepted", args)
		}
	}
}
