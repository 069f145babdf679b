package hook_test

import (
	"slices"
	"strings"
	"testing"

	"guard/hook"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/hooktest"
)

var promptEvents = map[hook.Agent]string{
	codex.Agent{}: "UserPromptSubmit", gemini.Agent{}: "BeforeAgent", copilot.Agent{}: "userPromptSubmitted",
}

const withSecret = "Log in with " + hooktest.Token + "\n"

// isStopped sends a captured event, and reports whether guard stops it.
func isStopped(t *testing.T, h *hooktest.Home, event string, replacements ...string) bool {
	t.Helper()
	answer, err := h.Send(event, replacements...)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(answer, "[secret.")
}

func TestPromptIsStoppedForTheInstructionsThatItsAgentLoads(t *testing.T) {
	type files map[string]string
	const (
		codexFallback = "project_doc_fallback_filenames = ['TEAM.md']"
		geminiName    = `{"context": {"fileName": "AGENTS.md"}} // a comment`
		geminiNames   = "\ufeff" + `{"context": {"fileName": ["CONTEXT.md", "AGENTS.md"]}}`
	)
	for _, row := range []struct {
		agent hook.Agent
		files files
		want  bool
	}{
		{codex.Agent{}, files{"proj/AGENTS.md": withSecret}, true},
		{codex.Agent{}, files{".codex/AGENTS.md": withSecret}, true},
		{codex.Agent{}, files{"proj/AGENTS.override.md": withSecret}, true},
		{codex.Agent{}, files{"proj/AGENTS.md": withSecret, "proj/AGENTS.override.md": "Be brief."}, false},
		{codex.Agent{}, files{"proj/AGENTS.md": withSecret, "proj/AGENTS.override.md": ""}, true},
		{codex.Agent{}, files{"proj/TEAM.md": withSecret}, false},
		{codex.Agent{}, files{"proj/TEAM.md": withSecret, ".codex/config.toml": codexFallback}, true},
		{codex.Agent{}, files{"proj/AGENTS.md": "see @.env"}, false},
		{codex.Agent{}, files{"AGENTS.md": withSecret}, false},
		{codex.Agent{}, files{"AGENTS.md": withSecret, ".git/HEAD": ""}, true},

		{gemini.Agent{}, files{"proj/GEMINI.md": "\ufeff@.env\r\n"}, true},
		{gemini.Agent{}, files{"proj/GEMINI.md": "never print `@.env`"}, false},
		{gemini.Agent{}, files{"proj/GEMINI.md": "@doc/a.md", "proj/doc/a.md": "@../GEMINI.md @../.env"}, true},
		{gemini.Agent{}, files{".gemini/GEMINI.md": withSecret}, true},
		{gemini.Agent{}, files{".gemini/tmp/proj/memory/MEMORY.md": withSecret}, true},
		{gemini.Agent{}, files{"proj/AGENTS.md": withSecret}, false},
		{gemini.Agent{}, files{"proj/AGENTS.md": withSecret, ".gemini/settings.json": geminiName}, true},
		{gemini.Agent{}, files{"proj/AGENTS.md": withSecret, "proj/.gemini/settings.json": geminiNames}, true},

		{copilot.Agent{}, files{"proj/CLAUDE.md": "see @.env"}, true},
		{copilot.Agent{}, files{"proj/.github/instructions/go/a.instructions.md": withSecret}, true},
		{copilot.Agent{}, files{".copilot/copilot-instructions.md": withSecret}, true},
		{copilot.Agent{}, files{"team/a.instructions.md": withSecret}, true},
		{copilot.Agent{}, files{"team/notes.md": withSecret, "proj/app/AGENTS.md": withSecret}, false},
	} {
		h := hooktest.NewHome(t, row.agent)
		h.Env["COPILOT_CUSTOM_INSTRUCTIONS_DIRS"] = "/nowhere, " + h.Dirs.Home + "/team"
		for name, text := range row.files {
			h.Write(name, text)
		}
		if got := isStopped(t, h, promptEvents[row.agent]); got != row.want {
			t.Errorf("%s with %q: stopped is %t", row.agent.Profile().Title, row.files, got)
		}
	}
}

// The agent still has the text that it loaded, whether guard saw that at the session's start or at a prompt.
func TestSessionStaysBlockedOnceTheSecretIsTakenOut(t *testing.T) {
	for a, prompt := range promptEvents {
		events := []string{prompt}
		if a != (copilot.Agent{}) { // No start of its sessions has been captured.
			events = append(events, "SessionStart")
		}
		for _, first := range events {
			h := hooktest.NewHome(t, a)
			write := func(text string) { h.Write("proj/AGENTS.md", text); h.Write("proj/GEMINI.md", text) }
			// A key that comes later takes the place of the captured one.
			inSession := func(event, id string) bool {
				return isStopped(t, h, event, "\n}", `, "session_id": "`+id+`", "sessionId": "`+id+`"}`)
			}
			write(withSecret)
			inSession(first, "old")
			write("Be brief.")
			got := []bool{inSession(prompt, "old"), inSession(prompt, "new")}
			if !slices.Equal(got, []bool{true, false}) {
				t.Errorf("%s, after %s: the old and the new session are stopped: %v", a.Profile().Title, first, got)
			}
		}
	}
}

func TestToolIsStoppedForAnImportOnItsWay(t *testing.T) {
	for a, event := range map[hook.Agent]string{gemini.Agent{}: "BeforeTool-read_file", copilot.Agent{}: "preToolUse-view"} {
		h := hooktest.NewHome(t, a)
		h.Write("proj/app/.env", "DB_PASSWORD=short\n")
		h.Write("proj/app/GEMINI.md", "see @.env")
		for path, want := range map[string]bool{"app/src/main.c": true, "lib/main.c": false} {
			if got := isStopped(t, h, event, "README.md", path); got != want {
				t.Errorf("%s reads %s: stopped is %t", a.Profile().Title, path, got)
			}
		}
	}
}
