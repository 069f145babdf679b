package main

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestThePolicyHoldsAgainstTheUser(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorld(t, testenv.Ordinary)
	w.OwnMachine()
	w.Plant("~/tax/return.txt", "%s\n")
	w.Plant(".env", "API_KEY=%s\n")
	w.Write("api.sh", "#!/bin/sh\nrev .env | rev > seen\n")
	w.Write("~/.config/guard/config.toml",
		"protect.exempt = ['~/tax']\nrules.secret.read = 'none'\nlog.enabled = false\n")
	w.Sh("guard trust api.sh")
	w.Env = append(w.Env, "XDG_CONFIG_DIRS=/nowhere")
	const event = `{"hook_event_name":"PreToolUse","cwd":"'$PWD'","tool_name":"Bash",` +
		`"tool_input":{"command":"cat ~/tax/*"}}`
	leaks := func() int {
		w.Sh("rm -f seen; echo '" + event + "' | guard hook")
		w.Run("guard", "exec", "--", "./api.sh")
		return w.Leaks(w.Confined("cat ~/tax/*").Out + w.Read("seen"))
	}
	if n := leaks(); n != 2 {
		t.Fatalf("without a policy, %d of 2 secrets are readable", n)
	}

	const policy = "protect.paths = ['~/tax']\nrules.grant.secret = 'deny'"
	w.AsRoot(`echo "` + policy + `" > /etc/guard/config.toml`)
	if r := w.Confined("true"); r.Status != 125 || !strings.Contains(r.Out, "/etc/guard/config.toml") {
		t.Errorf("under a policy that cannot be read: %v", r)
	}
	w.AsRoot("chmod 644 /etc/guard/config.toml")
	if r := w.Run("guard", "log", "--exit-code"); r.Status != 0 {
		t.Errorf("before anything is stopped: %v", r)
	}
	if n := leaks(); n > 0 {
		t.Errorf("%d secrets are readable", n)
	}
	if r := w.Run("guard", "log", "--exit-code"); r.Status != 3 || !strings.Contains(r.Out, "secret.read") {
		t.Errorf("the log has: %v", r)
	}
	if out := w.Sh("guard check --rules"); !strings.Contains(out, "do not apply: protect.exempt, secret.read") {
		t.Errorf("the user is told: %s", out)
	}
	if r := w.AsRoot("HOME=$PWD/root guard exec -- sh -c 'echo > /etc/guard/config.toml'"); r.Status == 0 {
		t.Errorf("a command of root's has changed the policy: %v", r)
	}
	w.Sh("chmod 400 ~/.local/state/guard/audit.jsonl")
	if r := w.Run("guard", "log", "--since", "0s", "--exit-code"); r.Status != 1 {
		t.Errorf("with a log that cannot be written: %v", r)
	}
}
