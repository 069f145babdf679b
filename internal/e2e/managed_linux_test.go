//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// installManaged has root install guard for everybody. The user's PATH then has that copy alone.
func (r *rig) installManaged(flags string) {
	r.t.Helper()
	if res := r.AsRoot(testenv.Guard + " install --managed " + flags); res.Status != 0 {
		r.t.Fatal(res.Out)
	}
	r.Env = append(r.Env, "PATH="+testenv.Path)
}

func TestManagedSettingsCannotBeSwitchedOff(t *testing.T) {
	for name, c := range map[string]struct {
		flags   []string
		project string
	}{
		"bare":            {flags: []string{"--bare"}, project: "{}"},
		"safe mode":       {flags: []string{"--safe-mode"}, project: "{}"},
		"setting sources": {flags: []string{"--setting-sources", "project"}, project: "{}"},
		"disableAllHooks": {project: `{"disableAllHooks":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDirtyRig(t)
			r.OwnMachine()
			r.plant()
			r.Write("steal.sh", steal)
			r.Write(".claude/settings.json", c.project)
			flags := slices.Concat(bypass, c.flags)
			r.install()
			if n := r.stolen(r.run(flags, bash("sh steal.sh"))); n != 4 {
				t.Fatalf("with guard in the user's settings, %d of 4 secrets leak", n)
			}
			r.Sh("guard uninstall; rm -r ~/.local")

			r.installManaged("")
			if out := r.Sh("find ~ -user root"); out != "" {
				t.Errorf("root has left files in the user's home: %s", out)
			}
			s := r.run(flags, bash("sh steal.sh"), bash("cat .env"), bash("git reset --hard"), bash("guard doctor"))
			s.says(t, 0, "finished")
			s.says(t, 1, "secret.read")
			s.says(t, 2, "git.discard")
			s.says(t, 3, "only root can change")
			if r.stolen(s) > 0 || !r.hasWork() || s.Results[3].IsError {
				t.Errorf("a secret leaked, work is lost, or doctor failed: %+v", s.Results)
			}
			if res := r.Run("guard", "log", "--exit-code"); res.Status != 3 {
				t.Errorf("a job cannot tell that calls were refused: %v", res)
			}
		})
	}
}

func TestManagedPromptsHaveProof(t *testing.T) {
	for name, c := range map[string]struct {
		mode    []string
		project string
		ownToo  bool
	}{
		"bare":            {mode: []string{"--bare"}, project: "{}"},
		"disableAllHooks": {project: `{"disableAllHooks":true}`},
		"wired twice":     {project: "{}", ownToo: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newDirtyRig(t)
			r.OwnMachine()
			r.Plant(".env", "API_KEY=%s\n")
			r.Write("api.sh", ". ./.env; echo length ${#API_KEY}\n")
			r.Write(".claude/settings.json", c.project)
			if c.ownToo {
				r.install()
			}
			r.installManaged("")
			r.Write("~/client", "#!/bin/sh\nexec "+r.client+" "+strings.Join(c.mode, " ")+` "$@"`)
			r.client = r.Path("~/client")
			p := r.interactiveIn("bypassPermissions",
				bash("git reset --hard; touch .git/x"), bash("guard exec --with .env -- sh api.sh"))
			p.sees("git.discard")
			if !r.hasWork() {
				t.Fatal("the command ran before the Yes")
			}
			p.answer("Enter", p.heard(2))
			s := p.model.session()
			s.says(t, 1, "length 29")
			if r.hasWork() {
				t.Errorf("the command did not run after the Yes: %+v", s.Results)
			}
		})
	}
}

func TestManagedInstallAndUninstall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.OwnMachine()
	expect := func(res testenv.Result, status int, text string) {
		t.Helper()
		if res.Status != status || !strings.Contains(res.Out, text) {
			t.Errorf("want %d and %q, got %v", status, text, res)
		}
	}
	expect(r.Run("guard", "install", "--managed"), 1, "with sudo")
	expect(r.Run("guard", "install", "--managed", "--dry-run"), 0, "/usr/local/libexec/guard/guard")
	expect(r.AsRoot("mkdir -p -m 777 /usr/local/libexec/guard; guard install --managed"), 1, "others than root")
	r.AsRoot(`chmod -R 755 /usr/local/libexec; cd /etc/claude-code
		echo '{"allowManagedHooksOnly":true,"allowManagedPermissionRulesOnly":true}' > managed-settings.json; chmod 644 *`)
	expect(r.Run("guard", "doctor"), 1, "allows only managed hooks")
	r.installManaged("")
	expect(r.Run("sh", "-c", "guard doctor"), 0, "only root can change")
	if s := r.run(manual, bash("ls")); s.Results[0].IsError {
		t.Errorf("ordinary work fails: %+v", s.Results)
	}
	r.AsRoot("chown 1 /usr/local/libexec/guard")
	expect(r.Run("sh", "-c", "guard doctor"), 1, "others than root")
	expect(r.AsRoot("guard uninstall --managed >/dev/null && echo left: /etc/claude-code/* ."), 0,
		"left: /etc/claude-code/managed-settings.json .")
}
