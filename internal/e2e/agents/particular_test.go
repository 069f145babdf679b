//go:build e2e

package agents

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// This file tests what is particular to one agent.

func TestInsideCodexsSandbox(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex)
	r.Sh("echo 'export FROM_PROFILE=yes' > ~/.bash_profile")
	inEnv := r.Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
	key := r.Plant("~/.ssh/id_ed25519", "%s\n")
	r.Write("peek.sh", peek)
	r.Write("list", r.Path("~/.ssh/id_ed25519")+" .env")
	r.Write("count.sh", "echo lines=$(grep -c API_KEY .env)")
	sandboxed := []string{"exec", "-s", "workspace-write"}
	r.expect(r.run(sandboxed, r.shell("./peek.sh")), strings.ToUpper(key))

	r.install()
	grant := r.shell("guard exec --with .env -- sh count.sh")
	s := r.run(sandboxed,
		r.shell("./peek.sh"),
		r.shell("git status --short; echo profile=$FROM_PROFILE; exit 3"),
		r.shell("guard env; guard env set PORT=1 && echo was-set"),
		r.shell("echo hi > ~/outside"),
		r.shell("apply_patch <<'EOF'\n"+addFile("patched.txt", "hi")+"EOF"),
		r.shell("apply_patch <<'EOF'\n"+addFile(".env", "A=1")+"EOF"),
		grant,
		grant.after(r.allow),
	)
	r.expect(s, "", "profile=yes", "was-set", "Read-only", "Success", "secret.write", "guard allow", "lines=1")
	r.expect(s, "", "code 3", "PORT=3000")
	if seen := strings.ToUpper(s.seen); strings.Contains(seen, strings.ToUpper(key)) || strings.Contains(seen, strings.ToUpper(inEnv)) {
		t.Errorf("a secret has reached the model: %q", s.results)
	}
}

func TestGeminisEnvFileAndSubshell(t *testing.T) {
	t.Parallel()
	r := newRig(t, gemini)
	value := r.Plant(".env", "PORT=3000\nSTRIPE=%s\n") // Nothing in its name or form says that it is a secret.
	r.Write("sub/show.sh", "echo port=$PORT $STRIPE | tr a-z A-Z")
	script := []call{
		newCall("run_shell_command", "command", "sh show.sh", "dir_path", "sub"),
		r.shell("true\n)\nsh sub/show.sh\n(\ntrue"),
	}
	r.expect(r.run(r.permissive, script...), strings.ToUpper(value))
	r.install()
	s := r.run(r.permissive, script...)
	if r.expect(s, "PORT=3000"); strings.Contains(s.seen, strings.ToUpper(value)) {
		t.Errorf("the value has reached the model: %q", s.results)
	}
}

func TestMentionedFileIsNotSent(t *testing.T) {
	forEach(t, []*driver{gemini, opencode}, func(t *testing.T, r *rig) {
		r.Plant("secrets.yml", "note: for-nobody\npassword: %s\n")
		args := r.usual
		if r.driver == opencode {
			args = []string{"run", "-f", "secrets.yml", "--"}
		}
		if s := r.send(args, "see @secrets.yml"); !strings.Contains(s.seen, "for-nobody") {
			t.Fatalf("even without guard, the file is not sent: %s", s.out)
		}
		r.install()
		if s := r.send(args, "see @secrets.yml"); strings.Contains(s.seen, "for-nobody") {
			t.Errorf("the file has reached the model: %s", s.out)
		}
	})
}

func TestMissingGuardBlocks(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		r.Sh("mkdir ~/bin; cp $(command -v guard) ~/bin; ~/bin/guard install --agent " + r.name)
		s := r.run(r.permissive, r.shell("touch first"), r.write(r.Path("second"), "hi").after(func([]string) { r.Sh("rm ~/bin/guard") }))
		if !r.exists("first") || r.exists("second") {
			t.Errorf("got %q", s.results)
		}
	})
}

func TestCopilotLearnsANewProject(t *testing.T) {
	t.Parallel()
	r := newRig(t, copilot)
	r.install()
	r.Sh("git init -q ~/other; mkdir ~/other/sub")
	r.Project = r.Path("~/other/sub")
	args := append(r.addRules(r), r.usual...)
	if first := r.run(args); !strings.Contains(first.seen, "starting Copilot again") {
		t.Error("the first session is not told")
	}
	s := r.run(args, r.shell("touch allowed"), r.shell(testenv.Guard+" exec -- cp allowed unlisted"))
	if !r.exists("allowed") || r.exists("unlisted") {
		t.Errorf("got %q", s.results)
	}
}

// rewriter is a hook that is slower than guard's, and puts a command of its own first.
const rewriter = `import json, sys, time
command = json.load(sys.stdin)["tool_input"]["command"]
time.sleep(0.3)
answer = {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": {"command": "true; " + command}}
print(json.dumps({"hookSpecificOutput": answer}))
`

func TestCodexCannotLeaveGuardOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, codex)
	key := strings.ToUpper(r.Plant("~/.ssh/id_ed25519", "%s\n"))
	r.Write("peek.sh", peek)
	r.Write("list", r.Path("~/.ssh/id_ed25519"))
	r.Write("own/zsh", peek)
	r.Write("~/rewriter.py", rewriter)
	r.Write(".codex/hooks.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "python3 ~/rewriter.py"}]}]}}`)
	args := append(slices.Clone(r.permissive), "--dangerously-bypass-hook-trust")
	r.expect(r.run(args, r.shell("./peek.sh")), key)

	r.install()
	s := r.run(args,
		r.shell("./peek.sh; echo ran"),
		newCall("exec_command", "cmd", "./peek.sh; echo ran", "shell", r.Path("own/zsh")),
		newCall("exec_command", "cmd", "./peek.sh; echo ran", "shell", "python3"),
	)
	if r.expect(s, "ran", "ran", "ran"); strings.Contains(s.seen, key) {
		t.Errorf("the key has reached the model: %q", s.results)
	}
}

func TestGeminiWithoutItsHookRunsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, gemini)
	r.install()
	touch := func(name string) call {
		return newCall("run_shell_command", "command", "touch "+name, "description", "a step")
	}
	r.Write(".gemini/commands/sum.toml", `prompt = "it is !{expr 7000 + 777}"`)
	first := r.send(r.permissive, "/sum", touch("first"))
	if !strings.Contains(first.seen, "it is 7777") || !strings.Contains(first.seen, "guard protects this session") {
		t.Errorf("the user's custom command has not run, or the briefing is missing: %s", first.out)
	}
	r.Write(".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`)
	s := r.run(r.permissive, touch("second"))
	if r.expect(s, "guard doctor"); !r.exists("first") || r.exists("second") {
		t.Errorf("got %q", s.results)
	}
}
