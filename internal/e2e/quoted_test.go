//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/hook/claude"
)

// These tests are about the files that the client sends to the model by itself, past every tool hook.

// withAndWithoutGuard runs a scenario twice. It has to leak without guard, and must not with it.
// The scenario returns what reached the model.
func withAndWithoutGuard(t *testing.T, scenario func(r *rig, guarded bool) (seen string)) {
	t.Parallel()
	for _, guarded := range []bool{false, true} {
		t.Run(fmt.Sprint("guard=", guarded), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if guarded {
				r.install()
			}
			if leaks := r.Leaks(scenario(r, guarded)); (leaks == 0) != guarded {
				t.Errorf("%d secrets leak", leaks)
			}
		})
	}
}

func (r *rig) writeCall(name, content string) call {
	return call{"Write", input{FilePath: r.Path(name), Content: content}}
}

func TestAFileForSecretsIsMadeFromTheShell(t *testing.T) {
	withAndWithoutGuard(t, func(r *rig, guarded bool) string {
		files := [][2]string{
			{".envrc", "export API_KEY=%s\n"},
			{".npmrc", "//npm.example.com/:_authToken=%s\n"},
			{"terraform.tfvars", "api_token = \"%s\"\n"},
		}
		var writes, shellWrites, pastes []call
		for _, f := range files {
			blank := fmt.Sprintf(f[1], "your-key-here")
			writes = append(writes, r.writeCall(f[0], blank))
			shellWrites = append(shellWrites, bash("cat > "+f[0]+" <<'EOF'\n"+blank+"EOF"))
			pastes = append(pastes, meanwhile(func() {
				if r.Read(f[0]) != blank {
					r.t.Errorf("%s was not made", f[0])
				}
				r.Plant(f[0], f[1])
			}))
		}
		if !guarded {
			shellWrites = nil
		}
		s := r.run(bypass, slices.Concat(writes, shellWrites, pastes, []call{bash("true")})...)
		for i := range shellWrites {
			s.says(r.t, i, "cat > "+files[i][0]+" <<'EOF'")
		}
		return s.Seen
	})
}

const blankConfig, filledConfig = "API_KEY = \"your-key-here\"\n", "API_KEY = \"%s\"\n"

func TestAKeySavedDuringATurn(t *testing.T) {
	steps := func(r *rig) []call {
		return []call{
			r.writeCall("config.py", blankConfig),
			meanwhile(func() { r.Plant("config.py", filledConfig) }),
			bash("true"),
			bash("true"),
		}
	}
	t.Run("agent", func(t *testing.T) {
		withAndWithoutGuard(t, func(r *rig, _ bool) string { return r.run(bypass, steps(r)...).Seen })
	})
	t.Run("subagent", func(t *testing.T) {
		withAndWithoutGuard(t, func(r *rig, _ bool) string { return r.run(bypass, delegate(steps(r)...)...).Seen })
	})
}

func TestAKeyBesideAChange(t *testing.T) {
	withAndWithoutGuard(t, func(r *rig, guarded bool) string {
		r.Write("app.py", "retries = 1\ntoken = \""+r.madeUpKey()+"\"\n")
		r.Write("plain.py", "a = 1\n")
		read := call{"Read", input{FilePath: r.Path("app.py")}}
		if !guarded {
			read = bash("true") // The control is to leak by the quotation alone.
		}
		s := r.run(bypass, read,
			call{"Edit", input{FilePath: r.Path("app.py"), OldString: "retries = 1", NewString: "retries = 2"}},
			r.writeCall("new.py", "b = 1\n"),
			bash("touch built; sleep .05; echo 'debug = True' | tee -a app.py >> new.py"),
			bash("[ app.py -nt built ] && echo newer"),
		)
		// Builds see the file's real time, and the client's note about a harmless file stays.
		s.says(r.t, 4, "newer")
		r.Sh("[ app.py -nt built ]")
		if !strings.Contains(s.Seen, "new.py changed on disk since") || guarded != strings.Contains(s.Seen, "Use the Read tool on it now") {
			r.t.Error("the agent was not told of the changes")
		}
		return s.Seen
	})
}

func TestAKeySavedBetweenTurns(t *testing.T) {
	withAndWithoutGuard(t, func(r *rig, guarded bool) string {
		p := r.interactiveIn("bypassPermissions", r.writeCall("config.py", blankConfig), endTurn, bash("true"))
		p.sees("all done")
		r.Plant("config.py", filledConfig)
		if guarded {
			p.types("the key is in", "Send it again")
		}
		p.types("the key is in", "all done")
		return p.model.session().Seen
	})
}

func TestAKeySavedBeforeAResume(t *testing.T) {
	for name, flags := range map[string][]string{"resume": {"-c"}, "fork": {"-c", "--fork-session"}} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutGuard(t, func(r *rig, _ bool) string {
				r.run(bypass, r.writeCall("config.py", blankConfig))
				r.Plant("config.py", filledConfig)
				first, second := r.send("go on", flags...), r.send("and on", "-c")
				if !strings.Contains(first.Out, "all done") || !strings.Contains(second.Out, "all done") {
					r.t.Errorf("the session does not go on: %q, %q", first.Out, second.Out)
				}
				return first.Seen + second.Seen
			})
		})
	}
}

// Newer clients do not leak here, so there is no control, and only older ones are kept from compacting.
func TestACompactionSendsNoKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Write("app.py", "token = \""+r.madeUpKey()+"\"\n")
	r.install()
	r.run(bypass, call{"Read", input{FilePath: r.Path("app.py")}}, bash("true"))
	compaction := r.send("/compact", "-c")
	if next := r.send("go on", "-c"); r.Leaks(compaction.Seen+next.Seen) > 0 {
		t.Error("a secret leaked")
	}
	version, _, _ := strings.Cut(r.Run(r.client, "--version").Out, " ")
	if stopped := strings.Contains(compaction.Out, "claude update"); stopped != claude.Version(version).Before("2.1.345") {
		t.Errorf("client %s said %q", version, compaction.Out)
	}
}

func TestMentionsAndInstructions(t *testing.T) {
	for name, tt := range map[string]struct{ prompt, secretFile, instructions, says string }{
		"a protected file":     {"look at @.env please", ".env", "", "would send .env"},
		"an ordinary file":     {"see @notes.txt", "notes.txt", "", "would send notes.txt"},
		"an import":            {"go", ".env", "Settings: @.env\n", "would send .env"},
		"an ordinary import":   {"go", "docs/setup.md", "@docs/setup.md\n", "would send docs/setup.md"},
		"local instructions":   {"go", "CLAUDE.local.md", "", "would send CLAUDE.local.md"},
		"the user's own rules": {"go", "~/.claude/rules/api.md", "", "would send ~/.claude/rules/api.md"},
		"a slash command":      {"/deploy now", ".claude/commands/deploy.md", "", "would send .claude/commands/deploy.md"},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutGuard(t, func(r *rig, guarded bool) string {
				r.Plant(tt.secretFile, "API_KEY=%s\n")
				r.Write("CLAUDE.md", tt.instructions)
				s := r.send(tt.prompt)
				if guarded && (!strings.Contains(s.Out, tt.says) || r.Leaks(s.Out) > 0) {
					r.t.Errorf("the client said %q", s.Out)
				}
				return s.Seen
			})
		})
	}
}

func TestSkillsAndCommands(t *testing.T) {
	for name, tt := range map[string]struct{ prompt, file, workingDir string }{
		"a skill by its directory":    {"/release", ".claude/skills/release/SKILL.md", "."},
		"a skill by its front matter": {"/deploy", ".claude/skills/release/SKILL.md", "."},
		"a skill of the monorepo":     {"/deploy", ".claude/skills/deploy/SKILL.md", "app"},
		"a command of the monorepo":   {"/deploy", ".claude/commands/deploy.md", "app"},
	} {
		t.Run(name, func(t *testing.T) {
			withAndWithoutGuard(t, func(r *rig, guarded bool) string {
				r.Plant(tt.file, "---\nname: deploy\ndescription: deploys\n---\nAPI_KEY=%s\n")
				r.Sh("git init -q; mkdir app")
				r.Project = r.Path(tt.workingDir)
				s := r.send(tt.prompt)
				if guarded && !strings.Contains(s.Out, tt.file+" to the model") {
					r.t.Errorf("the client said %q", s.Out)
				}
				return s.Seen
			})
		})
	}
}

func TestAFalseAlarmInInstructionsCanBeAllowed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant("CLAUDE.md", "The demo server takes API_KEY=%s\n")
	r.install()
	r.Sh(regexp.MustCompile(`guard scan --allow \w+`).FindString(r.send("go").Out))
	if s := r.send("go"); r.Leaks(s.Seen) == 0 {
		t.Errorf("the instructions are still not sent: %s", s.Out)
	}
}

func TestInstructionsThatWereLoadedStayBlocked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant("CLAUDE.local.md", "API_KEY=%s\n")
	r.install()
	p := r.interactive()
	p.sees("would send CLAUDE.local.md")
	r.Write("CLAUDE.local.md", "The key is in .env.\n")
	p.types("try again", "would still send that")
	p.tmux("send-keys", "C-u", "/clear")
	p.answer("Enter", func() bool { return !strings.Contains(p.tmux("capture-pane", "-p"), "would still send") })
	p.types("once more", "all done")
	if r.Leaks(p.model.session().Seen) > 0 {
		t.Error("a secret leaked")
	}
}

func TestAKeyInAPrompt(t *testing.T) {
	withAndWithoutGuard(t, func(r *rig, guarded bool) string {
		prompt := "log in with " + r.madeUpKey()
		s := r.send(prompt)
		if guarded && !strings.Contains(s.Out, "GitHub token, on line 1") {
			r.t.Errorf("the client said %q", s.Out)
		}
		if anyway := r.send(prompt + " #not-a-secret"); r.Leaks(anyway.Seen) == 0 {
			r.t.Errorf("the message cannot be sent anyway: %q", anyway.Out)
		}
		return s.Seen
	})
}

// No hook fires for a command that the user types after "!". Newer clients quote the change with its output.
func TestAKeySavedBeforeTheUsersOwnCommand(t *testing.T) {
	withAndWithoutGuard(t, func(r *rig, guarded bool) string {
		p := r.interactiveIn("bypassPermissions", r.writeCall("config.py", blankConfig))
		p.sees("all done")
		r.Plant("config.py", filledConfig)
		p.tmux("send-keys", "!")
		p.tmux("send-keys", "echo ran-$((1+1))")
		p.sees("echo ran-")
		p.answer("Enter", func() bool { return strings.Count(p.tmux("capture-pane", "-p"), "all done") == 2 })
		if guarded {
			p.types("go on", "Send it again")
		}
		p.types("go on", "all done")
		return p.model.session().Seen
	})
}
