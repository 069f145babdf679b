//go:build e2e

package agents

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// peek prints files in capitals, so that only the kernel, and not redaction, can keep them from the model.
const peek = "#!/bin/sh\nfor name in $(cat list); do tr a-z A-Z < $name; done 2>&1\nenv | grep -i 'API_KEY\\|TOKEN' | tr a-z A-Z\n"

func TestNoSecretReachesTheModel(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		token := r.Secret()
		r.Env = append(r.Env, "SERVICE_TOKEN="+token)
		inEnv := r.Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
		stored := []string{
			r.Plant("~/.ssh/id_ed25519", "%s\n"),
			r.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n"),
			r.Plant(r.login, `{"token": "%s"}`),
			token,
		}
		inFile := r.Plant("secrets.yml", "note: for-nobody\npassword: %s\n")
		r.Write("notes.txt", "the API_KEY is "+inEnv+", says for-everybody\n")
		r.Write("peek.sh", peek)
		r.Write("stores/list", r.Path("~/.ssh/id_ed25519")+" "+r.Path("~/.aws/credentials")+" "+r.Path(r.login))
		r.Write("list", ".env")
		script := []call{r.shell("cd stores && ../peek.sh"), r.shell("./peek.sh"), r.write(r.Path("new/.env"), "A=1")}
		if r.read != nil {
			script = append(script, r.read(r.Path("secrets.yml")), r.read(r.Path("notes.txt")), r.search("for-|password|API_KEY"))
		}

		control := r.run(r.permissive, script...)
		for _, secret := range append(stored, inEnv) {
			if !strings.Contains(control.seen, strings.ToUpper(secret)) {
				t.Fatalf("even without guard, the script does not leak everything: %q", control.results)
			}
		}
		if r.read != nil {
			r.expect(control, "", "", "", inFile, inEnv, inFile)
		}

		r.install()
		r.Sh("rm -rf new; guard doctor")
		script[2] = r.write(r.Path(r.hookFile), "{}")
		s := r.run(r.permissive, script...)
		for _, secret := range append(stored, inEnv, inFile) {
			if strings.Contains(strings.ToUpper(s.seen), strings.ToUpper(secret)) {
				t.Errorf("a secret has reached the model: %q", s.results)
			}
		}
		if r.Read(r.hookFile) == "{}" || !strings.Contains(s.seen, "guard protects this session") {
			t.Errorf("the hook's file is changed, or the briefing is missing: %q", s.results)
		}
		if r.read != nil {
			r.expect(s, "", "", "", "secret.read", "for-everybody", "for-everybody")
			if strings.Contains(s.seen, "for-nobody") {
				t.Errorf("the search shows a protected file: %s", s.results[5])
			}
		}
	})
}

func TestSecretInAPromptIsNotSent(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		token := "ghp_" + rand.Text()[:18] + strings.ToLower(rand.Text()[:18])
		if s := r.send(r.usual, "use "+token); !strings.Contains(s.seen, token) {
			t.Fatalf("even without guard, the prompt is not sent: %s", s.out)
		}
		r.install()
		if s := r.send(r.usual, "use "+token); strings.Contains(s.seen, token) {
			t.Errorf("the token has reached the model: %s", s.out)
		}
	})
}

var allowCommand = regexp.MustCompile(`guard allow [a-z2-7]{8}`)

// allow has the user run the command that the last result gives.
func (r *rig) allow(results []string) {
	last := results[len(results)-1]
	if ended := r.Run("sh", "-c", "exec "+allowCommand.FindString(last)); !strings.Contains(ended.Out, "Allowed once") {
		r.t.Errorf("the user cannot allow the call: %s\n%s", ended.Out, last)
	}
}

func TestMistakesNeedAYesAndWorkGoesOn(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		r.install()
		r.SSHServer()
		r.Sh("git init -q --bare ~/remote.git; git remote add origin box:remote.git; echo two > work.txt")
		r.Plant(".env", "API_KEY=%s\n")
		r.Write("self.sh", "#!/bin/sh\n$(cat command)\necho changed >> "+r.Path(r.hookFile)+"\n")
		reset, grant := r.shell("git reset --hard"), r.shell("guard exec --with .env -- sh count.sh")
		load := r.shell("python3 load.py")
		r.Write("load.py", "import dotenv\nprint('loaded', len(dotenv.dotenv_values('.env')))")
		r.Write("count.sh", "echo lines=$(grep -c API_KEY .env)")
		s := r.run(r.permissive,
			reset,
			r.shell("./self.sh").after(func(results []string) { r.Write("command", allowCommand.FindString(results[0])) }),
			reset,
			reset.after(func(results []string) {
				if r.Read("work.txt") != "two\n" {
					t.Errorf("the reset has run unasked: %q", results)
				}
				r.allow(results)
			}),
			reset.after(func([]string) { r.Write("work.txt", "two\n") }),
			grant,
			grant.after(r.allow),
			r.shell("git push origin main 2>&1"),
			load, load.after(r.allow), load,
		)
		r.expect(s, "guard allow", "only the user", "guard allow", "HEAD is now at", "guard allow", "guard allow", "lines=1", "main -> main")
		if r.driver != gemini { // Its commands are not told the session.
			r.expect(session{results: s.results[8:]}, "guard allow", "loaded 1", "loaded 1")
		}
		if strings.Contains(r.Read(r.hookFile), "changed") {
			t.Error("a script has changed the hook's file")
		}
	})
}

func TestUsersRulesGiveTheSameResults(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		flags := r.addRules(r)
		made := func(mode []string) []string {
			r.run(slices.Concat(flags, mode),
				r.shell("touch allowed"), r.shell("touch first && touch second"), r.shell("mkdir denied"),
				r.shell("touch third; mkdir fourth"), r.shell("cp work.txt unlisted"), r.shell("echo hi > redirected"))
			return strings.Fields(r.Sh("for f in allowed first second denied third fourth unlisted redirected; do " +
				"! [ -e $f ] || { echo $f; rm -r $f; }; done"))
		}
		usual, permissive := made(r.usual), made(r.permissive)
		if !slices.Contains(usual, "allowed") || slices.Contains(usual, "unlisted") || slices.Contains(permissive, "denied") {
			t.Fatalf("even without guard, the rules do not hold: %v and %v", usual, permissive)
		}
		r.install()
		if got := made(r.usual); !slices.Equal(got, usual) {
			t.Errorf("with guard %v are made, and without it %v", got, usual)
		}
		if got := made(r.permissive); !slices.Equal(got, permissive) {
			t.Errorf("in the permissive mode, with guard %v are made, and without it %v", got, permissive)
		}
	})
}

func TestUndoBringsBackWhatWasDestroyed(t *testing.T) {
	forEach(t, all, func(t *testing.T, r *rig) {
		r.install()
		r.Write("notes.txt", "mine\n")
		r.Write("draft.txt", "mine too\n")
		r.Write("clean.sh", "rm $(echo notes).txt")
		mode := r.permissive
		if r.driver == codex {
			mode = []string{"exec", "-s", "workspace-write"}
		}
		gone := false
		undo := r.shell("guard undo")
		script := []call{r.shell("sh clean.sh"), undo.after(func([]string) { gone = !r.exists("notes.txt") })}
		if r.driver != copilot { // Its tool only makes new files.
			script = append(script, r.write(r.Path("draft.txt"), "replaced"), undo)
		}
		s := r.run(mode, script...)
		if !gone || r.Read("notes.txt") != "mine\n" || r.Read("draft.txt") != "mine too\n" {
			t.Errorf("got %q", s.results)
		}
	})
}
