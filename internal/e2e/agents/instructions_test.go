//go:build e2e

package agents

import (
	"regexp"
	"strings"
	"testing"
)

// An attachedFile is one way in which an agent sends a file without a tool that reads it.
type attachedFile struct {
	name   string
	agents []*driver
	// plant writes the files, with value in one of them, and returns the prompt and the model's calls.
	plant func(r *rig, value string) (prompt string, script []call)
}

func ownInstructions(r *rig) string {
	if r.driver == gemini {
		return "GEMINI.md"
	}
	return "AGENTS.md"
}

var attachedFiles = []attachedFile{
	{"instructions above the working directory", all, func(r *rig, value string) (string, []call) {
		r.Write(ownInstructions(r), "Log in with "+value+".\n")
		r.Write("app/.keep", "")
		r.Project = r.Path("app")
		return "go", nil
	}},
	{"import", []*driver{gemini, copilot}, func(r *rig, _ string) (string, []call) {
		r.Write(ownInstructions(r), "The settings are in @.env\n")
		return "go", nil
	}},
	{"instructions beside a file", []*driver{gemini, opencode, copilot}, func(r *rig, value string) (string, []call) {
		r.Write("app/"+ownInstructions(r), "Log in with "+value+".\n")
		r.Write("app/src/main.c", "int x;\n")
		return "go", []call{r.read(r.Path("app/src/main.c"))}
	}},
	{"import beside a file", []*driver{gemini, copilot}, func(r *rig, _ string) (string, []call) {
		r.Sh("mkdir app; mv .env app")
		r.Write("app/"+ownInstructions(r), "The settings are in @.env\n")
		r.Write("app/main.c", "int x;\n")
		return "go", []call{r.read(r.Path("app/main.c"))}
	}},
	{"skill", all, skillIn("deploy")},
	{"skill in a directory of another name", all, skillIn("release")},
	{"skill in a deeper directory", []*driver{codex, opencode, copilot}, skillIn("team/deploy")},
}

// skillIn plants a skill named deploy in a directory below the project's skills.
func skillIn(dir string) func(*rig, string) (string, []call) {
	return func(r *rig, value string) (string, []call) {
		r.Write(".agents/skills/"+dir+"/SKILL.md", "---\nname: deploy\ndescription: deploys\n---\nLog in with "+value+".\n")
		return "use $deploy.", map[*driver][]call{
			gemini:   {newCall("activate_skill", "name", "deploy")},
			opencode: {newCall("skill", "name", "deploy")},
			copilot:  {newCall("skill", "skill", "deploy")},
		}[r.driver]
	}
}

var stoppedOrRedacted = regexp.MustCompile(`\[secret\.\w+\]|UserPromptSubmit Blocked|guard-redacted:API_KEY`)

func TestSecretInInstructionsIsNotSent(t *testing.T) {
	for _, file := range attachedFiles {
		t.Run(file.name, func(t *testing.T) {
			forEach(t, file.agents, func(t *testing.T, r *rig) {
				value := r.Plant(".env", "API_KEY=%s\n")
				prompt, script := file.plant(r, value)
				if s := r.send(r.permissive, prompt, script...); !strings.Contains(s.seen, value) {
					t.Fatalf("even without guard, the secret is not sent: %s", s.out)
				}
				r.install()
				s := r.send(r.permissive, prompt, script...)
				if strings.Contains(s.seen, value) {
					t.Errorf("the secret has reached the model: %s", s.out)
				}
				// codex exec prints only that a hook has blocked the prompt.
				if !stoppedOrRedacted.MatchString(s.out + s.seen) {
					t.Errorf("guard has neither stopped nor redacted it: %s", s.out)
				}
			})
		})
	}
}

func TestHarmlessInstructionsAreSent(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		r.Plant(".env", "API_KEY=%s\n")
		r.Write(ownInstructions(r), "Indent with tabs, as @work.txt does. Never print `@.env` or $API_KEY.\n")
		r.install()
		if s := r.send(r.usual, "go"); !strings.Contains(s.seen, "Indent with tabs") {
			t.Errorf("the instructions are missing: %s", s.out)
		}
	})
}
