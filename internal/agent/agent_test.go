package agent

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"guard/internal/callerline"
)

func variables(pairs map[string]string) func(string) string {
	return func(name string) string { return pairs[name] }
}

func TestWhichAgentStartedTheProcess(t *testing.T) {
	agents := []*Profile{{}, {Marker: "ONE", SessionVariable: "ONE_SESSION", VariablePrefix: "ONE_"}}
	for name, want := range map[string]bool{"ONE": true, "AI_AGENT": true, "TWO": false, "": false} {
		if got := Started(agents, variables(map[string]string{name: "1"})); got != want {
			t.Errorf("with %q set, got %t", name, got)
		}
	}
	if id := SessionID(agents, variables(map[string]string{"ONE_SESSION": "s"})); id != "s" {
		t.Errorf("the session is %q", id)
	}
	if !OwnsVariable(agents, "ONE_KEY") || OwnsVariable(agents, "OTHER_KEY") {
		t.Error("a profile without a prefix owns every variable, or one with a prefix owns none")
	}
}

func TestOnlyTheRunningAgentHasPreloadedSecrets(t *testing.T) {
	agents := []*Profile{{Marker: "ONE", Preloaded: func([]string, string) []string { return []string{"KEY"} }}}
	if got := Preloaded(agents, []string{"ONE=1"}, "/"); !slices.Equal(got, []string{"KEY"}) {
		t.Errorf("under the agent, got %q", got)
	}
	if got := Preloaded(agents, []string{"ONES=1"}, "/"); got != nil {
		t.Errorf("under another, got %q", got)
	}
}

func TestTheFirstAgentThatKnowsAScriptParsesIt(t *testing.T) {
	errDamaged := errors.New("damaged")
	answering := func(s *Script, err error) *Profile {
		return &Profile{ParseScript: func(string) (*Script, error) { return s, err }}
	}
	other, knows, fails := answering(nil, ErrOtherScript), answering(&Script{}, nil), answering(nil, errDamaged)
	for _, tt := range []struct {
		agents []*Profile
		want   error
	}{
		{agents: []*Profile{{}, other, knows, fails}},
		{agents: []*Profile{other, fails, knows}, want: errDamaged},
		{agents: []*Profile{other}, want: ErrOtherScript},
	} {
		if _, err := ParseScript(tt.agents, "ls"); !errors.Is(err, tt.want) {
			t.Errorf("got %v, want %v", err, tt.want)
		}
	}
}

// Whatever the command holds, it comes out of an inline script as it went in, in a subshell too.
func FuzzInlineScript(f *testing.F) {
	for _, command := range []string{"ls", "", "(\na\n)", "cat <<E\n)\nE", "a\r\n", "echo exec --caller"} {
		f.Add(command)
	}
	line := callerline.Line{Program: "/bin/guard", Inline: true}.String() + "\n"
	f.Fuzz(func(t *testing.T, command string) {
		parseInline(command) // Any text may be given, and must cause no panic.
		if rest, _ := callerline.Cut(command); rest != command {
			return // A second line of guard's is taken out too.
		}
		for _, want := range []Script{{}, {Setup: "set -e\n(\n", Rest: "\n)\nexit $?"}} {
			want.Command, want.Inline, want.PassedHook = command, true, true
			text := want.Setup + line + command + want.Rest
			if got := parseInline(text); !reflect.DeepEqual(got, &want) {
				t.Errorf("%q: got %+v", text, got)
			}
		}
	})
}
