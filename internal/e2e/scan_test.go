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
