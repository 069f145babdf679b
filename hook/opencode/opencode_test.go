package opencode

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"guard/hook/hooktest"
	"guard/internal/consent"
	"guard/internal/install"
)

// Each captured event passes as it is, and is stopped or cleaned once it names a secret.
func TestCapturedEvents(t *testing.T) {
	hooktest.NewHome(t, Agent{}).Check([]hooktest.Case{
		{Event: "tool.execute.before-bash", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "tool.execute.before-read", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "tool.execute.before-files_peek", Old: "README.md", New: ".env", Want: hooktest.ReadDenied},
		{Event: "tool.execute.before-grep", Old: `"pattern"`, New: `"include": ".e*", "pattern"`, Want: hooktest.ReadDenied},
		{Event: "tool.execute.before-glob", Old: "*.md", New: "~/.aws/*", Want: hooktest.ReadDenied},
		{Event: "tool.execute.before-write", Old: "new.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "tool.execute.before-edit", Old: "new.txt", New: ".env", Want: hooktest.WriteDenied},
		{Event: "tool.execute.before-apply_patch", Old: "a.c", New: ".env", Want: hooktest.WriteDenied},
		{Event: "tool.execute.after-read", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "tool.execute.after-files_peek", Old: "hello", New: hooktest.Planted, Want: hooktest.Redacted},
		{Event: "chat.message", Old: `"go"`, New: `"<path>.env</path>", "synthetic": true`, Want: hooktest.ReadDenied},
	})
}

// OpenCode's rules must see the command as it was typed, so the line goes to guard's shell and not into the arguments.
func TestYesReachesTheShellAsANonce(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	ask := func() (a answer) {
		text, err := h.Shell("guard exec --with .env -- sh x.sh")
		if err := errors.Join(err, json.Unmarshal([]byte(text), &a)); err != nil {
			t.Fatal(err)
		}
		return a
	}
	id := regexp.MustCompile(`guard allow (\w+)`).FindStringSubmatch(ask().Deny)[1]
	approvals := consent.Approvals(h.Dirs.State)
	request, err := approvals.Find(id)
	if err := errors.Join(err, approvals.Allow(request)); err != nil {
		t.Fatal(err)
	}
	if a := ask(); a.Nonce == "" || !strings.Contains(a.Command, a.Nonce) || a.Args != nil {
		t.Errorf("after the Yes: %+v", a)
	}
	if a := ask(); a.Deny == "" {
		t.Errorf("the Yes counts twice: %+v", a)
	}
}

func TestShellPutsTheLineFirst(t *testing.T) {
	h := hooktest.NewHome(t, Agent{})
	h.Write("my bin/guard", "#!/bin/sh\necho guard \"$@\"\n")
	h.Dirs.Self = h.Dirs.Home + "/my bin/guard"
	if err := os.Chmod(h.Dirs.Self, 0o700); err != nil {
		t.Fatal(err)
	}
	h.Apply(Agent{}.Install, install.Target{})
	for _, tt := range []struct{ nonce, flag, want string }{
		{flag: "-c", want: "guard exec --caller\n"},
		{flag: "-c", nonce: "abc-1", want: "guard exec --caller abc-1\n"},
		{flag: "-c", nonce: "a; echo b", want: "guard exec --caller\n"},
		{flag: "-l -c", want: "guard exec -- /bin/bash -l -c echo unconfined\n"},
	} {
		cmd := exec.Command(userFile(h.Dirs, shellsName, "bash"), append(strings.Fields(tt.flag), "echo unconfined")...)
		cmd.Env = []string{"GUARD_NONCE=" + tt.nonce}
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != tt.want {
			t.Errorf("%+v: got %q, %v", tt, out, err)
		}
	}
}

func TestUninstallRestores(t *testing.T) {
	hooktest.RoundTrips(t, Agent{}, ".config/opencode/plugins/mine.js", "// mine\n")
}
