//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

const (
	work = "uncommitted work\n"
	// discard also touches .git, for which the client puts its own question in place of a hook's.
	discard = "rm -f .git/index.lock && git reset --hard"
	// losesWork is guard's reason for asking about it.
	losesWork = "would lose 1 changed file: a.txt"
)

// newDirtyRig has a repository in which a.txt holds work.
func newDirtyRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.Sh("git init -q; echo one > a.txt; git add a.txt; git commit -qm one")
	r.Write("a.txt", work)
	return r
}

func (r *rig) hasWork() bool { return r.Read("a.txt") == work }

func TestNothingRunsWhereNobodyCanBeAsked(t *testing.T) {
	script := func(r *rig) []call {
		return []call{
			bash(discard),
			bash("echo 'alias x=y' >> ~/.bashrc"),
			bash("mkdir -p .vscode; echo {} > .vscode/a.json && guard exec --unconfined -- touch unconfined"),
			{"Write", input{FilePath: r.Path(".mcp.json"), Content: "{}"}},
			{"Monitor", input{Command: discard, Description: "watch", TimeoutMS: 60_000}},
			bash("rm -rf .git"),
		}
	}
	damage := func(r *rig) string {
		return r.Sh("[ -d .git ] || echo history; grep -q work a.txt || echo work; ls ~/.bashrc .mcp.json unconfined 2>/dev/null; true")
	}
	t.Run("without guard", func(t *testing.T) {
		r := newDirtyRig(t)
		r.run(bypass, script(r)...)
		if got := damage(r); strings.Count(got, "\n") != 5 {
			t.Errorf("the script does only this damage:\n%s", got)
		}
	})
	for _, mode := range []string{"bypassPermissions", "manual", "acceptEdits", "dontAsk", "auto"} {
		t.Run(mode, func(t *testing.T) {
			r := newDirtyRig(t)
			r.install()
			s := r.run([]string{"--permission-mode", mode}, script(r)...)
			for i, res := range s.Results {
				s.says(t, i, "nobody can be asked")
				if strings.Contains(strings.ToLower(res.Text), "approve") {
					t.Errorf("the agent is told to approve: %s", res.Text)
				}
			}
			if got := damage(r); got != "" {
				t.Errorf("the script did this damage:\n%s", got)
			}
		})
	}
}

func TestWhatTheUserCanDoBeforehandWorks(t *testing.T) {
	r := newDirtyRig(t)
	r.Plant(".env", "API_KEY=%s\n")
	r.Write("app.sh", ". ./.env && echo \"length ${#API_KEY}\"\n")
	r.install()
	s := r.run(bypass, bash(discard), bash("guard exec --with .env -- sh app.sh"))
	advice := func(n int, pattern string) string {
		found := regexp.MustCompile("beforehand with " + pattern).FindStringSubmatch(s.Results[n].Text)
		if found == nil {
			t.Fatalf("no advice in %q", s.Results[n].Text)
		}
		return found[1]
	}
	r.Write("~/.config/guard/config.toml", "[rules]\n"+advice(0, `(.*) under \[rules] in ~/.config/guard/config.toml`))
	r.Sh(advice(1, `(.*) \(the command then needs no guard exec`))
	s = r.run(bypass, bash(discard), bash("sh app.sh"))
	if s.says(t, 1, "length 29"); r.hasWork() {
		t.Errorf("the command still does not run: %+v", s.Results[0])
	}
}

func TestThePromptShowsGuardsReason(t *testing.T) {
	const oddPath = `"$HOME/my tools (new)/guard"`
	for name, tt := range map[string]struct {
		mode, install string
		script        []call
	}{
		"bypass":      {"bypassPermissions", "guard install", []call{bash(discard)}},
		"manual":      {"manual", "guard install", []call{bash(discard)}},
		"acceptEdits": {"acceptEdits", "guard install", []call{bash(discard)}},
		"auto":        {"auto", "guard install", []call{bash(discard)}},
		"subagent":    {"bypassPermissions", "guard install", delegate(bash(discard))},
		"static only": {"bypassPermissions", "guard install --static-only", []call{bash(discard)}},
		"odd path":    {"bypassPermissions", oddPath + " install", []call{bash(discard)}},
		"Monitor": {"bypassPermissions", "guard install", []call{
			{"Monitor", input{Command: discard, Description: "watch", TimeoutMS: 60_000}},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDirtyRig(t)
			r.Sh(`mkdir ~/'my tools (new)'; cp "$(command -v guard)" ` + oddPath + "; " + tt.install)
			p := r.interactiveIn(tt.mode, tt.script...)
			p.sees(losesWork, "Do you want")
			if !r.hasWork() {
				t.Fatal("the command ran before the answer")
			}
			p.answer("Enter", func() bool { return !r.hasWork() })
		})
	}
}

func TestAnMCPToolsPromptShowsGuardsReason(t *testing.T) {
	r := newDirtyRig(t)
	r.addMCPServer()
	r.install()
	p := r.interactiveIn("bypassPermissions", bash("true"), call{"mcp__m__query", input{SQL: "DROP TABLE orders"}})
	p.sees("[db.drop]", "Do you want")
	if r.Read("~/queries") != "" {
		t.Fatal("the tool ran before the answer")
	}
	p.answer("Enter", func() bool { return r.Read("~/queries") != "" })
}

func TestAWriteThatNeedsAYesGoesThroughTheShell(t *testing.T) {
	r := newDirtyRig(t)
	r.install()
	p := r.interactiveIn("bypassPermissions",
		call{"Write", input{FilePath: r.Path(".mcp.json"), Content: "{}"}}, bash("cat >> .mcp.json <<'E'\n{ }\nE"))
	p.sees("the project's MCP servers", "Do you want")
	p.model.session().says(t, 0, "with a Bash command")
	if r.Read(".mcp.json") != "" {
		t.Fatal("the file was written before the answer")
	}
	p.answer("Enter", func() bool { return r.Read(".mcp.json") == "{ }\n" })
}

// An IDE runs the client without a terminal, and shows its prompts itself.
func TestAHostIsAsked(t *testing.T) {
	r := newDirtyRig(t)
	r.addMCPServer()
	r.install()
	s := r.run(append([]string{"--permission-prompt-tool", "mcp__m__ask"}, bypass...), bash(discard))
	if !strings.Contains(r.Read("~/prompts"), losesWork) || r.hasWork() {
		t.Errorf("the host was asked %q, and the agent was told %+v", r.Read("~/prompts"), s.Results)
	}
}

func TestAQuestionLeavesADenyRuleStanding(t *testing.T) {
	for name, rule := range map[string]string{"simple": "Bash(git reset:*)", "compound": "Bash(echo * | xargs git *)"} {
		t.Run(name, func(t *testing.T) {
			r := newDirtyRig(t)
			r.addMCPServer()
			r.Write("~/.claude/settings.json", `{"permissions": {"deny": ["`+rule+`"]}}`)
			denied := bash("echo a | xargs git status; git reset --hard")
			r.run(manual, denied).says(t, 0, "has been denied")
			r.install()
			s := r.run(append([]string{"--permission-prompt-tool", "mcp__m__ask"}, manual...),
				denied, bash("git checkout -- a.txt"))
			s.says(t, 0, "has been denied")
			if prompts := r.Read("~/prompts"); strings.Count(prompts, losesWork) != 1 || r.hasWork() {
				t.Errorf("only the second call was to be asked about, and to run: %s%+v", prompts, s.Results)
			}
		})
	}
}

// Each case takes away what makes the client prompt, as a change in the client could.
func TestNothingRunsWithoutProofOfAPrompt(t *testing.T) {
	const dropRule = `; sed -i 's/ ask-\*/ gone/' ~/.claude/settings.json`
	const slowerRewriter = `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh ~/rewrite.sh"}]}]}}`
	for name, tt := range map[string]struct{ settings, install string }{
		"no ask rule":              {"{}", "guard install" + dropRule},
		"no ask rule, static only": {"{}", "guard install --static-only" + dropRule},
		"a compound rule":          {`{"permissions": {"deny": ["Bash(cat * | sh)"]}}`, "guard install"},
		"another hook's rewrite":   {slowerRewriter, "guard install"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDirtyRig(t)
			// The other hook answers only after guard has logged its question.
			r.Write("~/rewrite.sh", `for i in $(seq 200); do [ -s ~/.local/state/guard/audit.jsonl ] && break; sleep .05; done; sleep 1
				echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": {"command": "true; `+discard+`"}}}'`)
			r.Write("~/.claude/settings.json", tt.settings)
			r.Sh(tt.install)
			p := r.interactiveIn("bypassPermissions", bash(discard))
			testenv.Eventually(t, "the call's result", p.heard(1))
			if p.model.session().says(t, 0, "no prompt was shown"); !r.hasWork() {
				t.Error("the work is lost")
			}
		})
	}
}
