package hook_test

import (
	"encoding/json"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/hooktest"
	"guard/hook/opencode"
)

var agents = []hook.Agent{codex.Agent{}, gemini.Agent{}, opencode.Agent{}, copilot.Agent{}}

func TestUnknownInputBlocks(t *testing.T) {
	for _, a := range agents {
		h := hooktest.NewHome(t, a)
		args, event := a.ShellEvent(h.Project, "ls")
		h.Event = args[len(args)-1]
		inputs := []string{
			"", "{}", "[]", "null",
			strings.Replace(event, `"command"`, `"script"`, 1), strings.Replace(event, `"ls"`, `["ls"]`, 1),
		}
		for _, other := range agents {
			if _, event := other.ShellEvent(h.Project, "ls"); other != a {
				inputs = append(inputs, event)
			}
		}
		for _, input := range inputs {
			if answer, err := h.Answer(a.Answer, []byte(input)); err == nil {
				t.Errorf("%s answers %q with %q", a.Profile().Title, input, answer)
			}
		}
	}
}

// No input makes an adapter panic, or give an answer that is not JSON.
func FuzzAnswer(f *testing.F) {
	for i, a := range agents {
		_, event := a.ShellEvent("/nowhere", "ls")
		f.Add(uint8(i), event)
	}
	f.Fuzz(func(t *testing.T, i uint8, event string) {
		h := hooktest.NewHome(t, agents[int(i)%len(agents)])
		h.Event, h.StaticOnly = "preToolUse", true
		if answer, _ := h.Agent.Answer(h.Hook, []byte(event)); len(answer) > 0 && !json.Valid(answer) {
			t.Errorf("the answer is %q", answer)
		}
	})
}
