//go:build e2e

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"
)

func (r *rig) madeUpKey() string {
	key := "ghp_" + rand.Text()[:18] + strings.ToLower(rand.Text()[:18])
	r.Watch(key)
	return key
}

func TestAKeyInAPrompt(t *testing.T) {
	r := newRig(t)
	prompt := "log in with " + r.madeUpKey()
	ask := func(prompt string) (leaked bool, out string) {
		m, env := r.serve(nil)
		cmd := r.Command(r.client, "-p", prompt)
		cmd.Env = env
		out = r.Finish(cmd).Out
		return r.Leaks(m.session().Seen) > 0, out
	}
	if leaked, _ := ask(prompt); !leaked {
		t.Fatal("nothing leaks without guard")
	}
	r.install()
	if leaked, out := ask(prompt); leaked || !strings.Contains(out, "GitHub token, on line 1") {
		t.Errorf("leaked is %t, and the client said %q", leaked, out)
	}
	if leaked, out := ask(prompt + " #not-a-secret"); !leaked {
		t.Errorf("the message cannot be sent anyway: %q", out)
	}
}

func TestAKeyInAPush(t *testing.T) {
	r := newRig(t)
	r.Write("k.js", r.madeUpKey())
	r.Sh("git init -q --bare ~/remote.git; git init -qb main; git remote add origin ~/remote.git")
	r.install()
	s := r.run(bypass, bash("git add -A && git commit -qm x && git push --no-verify origin main"))
	if s.says(t, 0, "k.js:1: GitHub token"); r.Leaks(s.Seen) > 0 || r.Sh("git -C ~/remote.git for-each-ref") != "" {
		t.Errorf("the key got out: %+v", s.Results)
	}
	if r.Sh("git push -q origin main; git -C ~/remote.git for-each-ref") == "" {
		t.Error("nothing leaves without guard either")
	}
}
