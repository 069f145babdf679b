package main

import (
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestASharedListHoldsOnlyAsAccepted(t *testing.T) {
	t.Parallel()
	testenv.NeedPrograms(t, "make")
	w := testenv.NewWorld(t, testenv.Ordinary)
	w.Plant(".env", "API_KEY=%s\n")
	w.Write("Makefile", "include .env\ndev:\n\t@echo $(API_KEY) | wc -c\n")
	w.Write("src/key.js", `key = "ghp`+`_Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4"`)
	w.Sh(`git init -qb main; git init -q --bare ~/remote.git; git remote add origin ~/remote.git
		git add src Makefile; git commit -qm one`)
	id := regexp.MustCompile(`\[([0-9a-f]{12})\]`).FindStringSubmatch(w.Run("guard", "scan", "src").Out)[1]
	list := "env make dev\nfinding " + id + " a test key\n"
	w.Write(".guard-trust", list)

	const hint = ".guard-trust lists it"
	givesNothing := func(when string) {
		t.Helper()
		for _, r := range []testenv.Result{
			w.Run("guard", "check", "make dev"),
			w.Confined("guard scan src"),
			w.Confined("git push origin main:" + when),
		} {
			if r.Status == 0 || !strings.Contains(r.Out, hint) {
				t.Errorf("%s: %v", when, r)
			}
		}
		if r := w.Run("guard", "exec", "--", "make", "dev"); strings.Contains(r.Out, "30\n") {
			t.Errorf("%s, the command gets its file: %v", when, r)
		}
		w.Sh("git -C ~/remote.git for-each-ref | grep -c . | grep -x 0")
	}
	givesNothing("unseen")
	stopped := w.Confined("git push origin main").Out
	for _, step := range []string{"how to accept it: guard trust\n", "of its own: guard scan --allow " + id + "\n"} {
		if !strings.Contains(stopped, step) {
			t.Errorf("no hint ends in %q: %s", step, stopped)
		}
	}
	shown := w.Sh("cd src; guard trust")
	accept := regexp.MustCompile(`guard trust --accept \w+`).FindString(shown)
	if !strings.Contains(shown, "make dev: the env files (now ../.env)") || !strings.Contains(shown, "a test key") {
		t.Errorf("the user is shown: %s", shown)
	}
	if r := w.Run("guard", "check", accept); !strings.Contains(r.Out, "ask") || !strings.Contains(r.Out, "make dev") {
		t.Errorf("the agent's call is not asked about: %v", r)
	}
	if r := w.Confined("guard trust && ! " + accept); r.Status != 0 {
		t.Errorf("a script cannot see the list, or can accept it: %v", r)
	}
	givesNothing("shown")

	w.Sh("cd src; " + accept)
	w.Write(".guard-trust", list+"env sh\n")
	givesNothing("changed")
	if r := w.Run("sh", "-c", accept); r.Status == 0 {
		t.Errorf("the old ID accepts the new list: %v", r)
	}
	w.Write(".guard-trust", list)
	w.Sh("guard trust --remove")
	givesNothing("removed")

	w.Sh(accept + "; git clone -q . ~/other; cp .guard-trust ~/other")
	if out := w.Sh("guard check 'make dev' >/dev/null && guard exec -- make dev"); strings.TrimSpace(out) != "30" {
		t.Errorf("the command prints: %s", out)
	}
	if r := w.Confined("guard scan src && git push -q origin main"); r.Status != 0 {
		t.Errorf("the false alarm still stops: %v", r)
	}
	if r := w.Run("sh", "-c", "cd ~/other; guard scan src"); r.Status != 1 {
		t.Errorf("the list holds in another repository: %v", r)
	}
}
