package pushscan

import (
	"os/exec"
	"strings"
	"testing"

	"guard/internal/redact"
	"guard/internal/scan"
	"guard/wrapper/calltest"
	"guard/wrapper/environ"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// The commit with the token was once fetched. It is a finding unless the remote itself says that it has it.
func TestOnlyTheRemoteVouchesForACommit(t *testing.T) {
	c := calltest.New(t, "git push")
	calltest.Write(t, c, "key.js", calltest.Token()+"\n")
	setUp := exec.Command("sh", "-ec", `git init -qb main; git add key.js
		git -c user.name=a -c user.email=a@example.com commit -qm one
		for remote in has lacks; do git init -q --bare ~/$remote; git remote add $remote ~/$remote; done
		git push -q has main; git rev-parse HEAD`)
	setUp.Dir = c.Dir
	head, err := setUp.Output()
	if err != nil {
		t.Fatal(err)
	}
	options, err := c.Engine.ScanOptions()
	if err != nil {
		t.Fatal(err)
	}
	options.Known = redact.New(nil)
	for remote, want := range map[string]int{"has": 0, "lacks": 1, "missing": 1} {
		push := &protocol.ScanPush{Verb: "push", Remote: remote, Sends: []string{strings.TrimSpace(string(head))}}
		found, remoteMayHave, err := findings(options, scan.Local(c.Dir), push)
		if len(found) != want || err != nil {
			t.Errorf("%s: got %v, %v", remote, found, err)
		}
		if remote == "missing" && !remoteMayHave {
			t.Error("a remote that cannot be asked is not said to be one that may have the commit")
		}
	}
}

func TestTheScanningGitGetsNoCredential(t *testing.T) {
	c := calltest.New(t, "git push", "API_TOKEN="+calltest.Secret)
	s := Scanner{Call: c}
	push := &protocol.ScanPush{Env: []string{
		"API_TOKEN=" + calltest.Secret, "GIT_DIR=/repo", "GIT_CONFIG_VALUE_0=helper", protocol.Variable + "=address",
	}}
	for name, tt := range map[string]struct {
		sender *sandboxes.Sandbox
		config string
	}{
		"a command":           {sender: &sandboxes.Sandbox{}, config: "helper"},
		"the https transport": {sender: &sandboxes.Sandbox{CallerPath: "/bin"}},
	} {
		env := s.gitEnv(push, tt.sender)
		if environ.Has(env, "API_TOKEN") || environ.Has(env, protocol.Variable) {
			t.Errorf("for %s, git is given too much: %q", name, env)
		}
		if environ.Get(env, "GIT_DIR") != "/repo" || environ.Get(env, "GIT_CONFIG_VALUE_0") != tt.config {
			t.Errorf("for %s, git has %q", name, env)
		}
	}
}
