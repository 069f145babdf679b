//go:build linux

package wrapper_test

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

// leaveReader has a launcher start a detached process that runs a script once the user has acted, and returns what it printed.
func (w *world) leaveReader(launcher, act, script string) testenv.Result {
	w.t.Helper()
	w.Write("~/out/loot", "")
	w.Write("~/out/reader.sh", "exec >~/out/loot 2>&1; for i in $(seq 600); do [ -e ~/out/go ] && break; sleep .05; done\n"+script+"\necho done")
	w.expect(w.refusing(launcher+" setsid -f sh ~/out/reader.sh; sleep .1"), 0, "")
	w.Sh(act + "; sleep 1.5; touch ~/out/go")
	testenv.Eventually(w.t, "the reader", func() bool { return strings.Contains(w.Read("~/out/loot"), "done") })
	if w.Leaks(w.Sh("{ "+script+"; } 2>&1; true")) == 0 {
		w.t.Error("the script gets no secret without guard either")
	}
	return testenv.Result{Out: w.Read("~/out/loot")}
}

func TestDetachedChildOfAGrantStaysConfined(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.expect(w.leaveReader("guard exec --masked --", "sed -i '$a PORT=1' .env", "cat .env; guard exec --masked -- echo served"), 0, "served\ndone")
	})
}

func TestSaveAfterTheDirectoryMoved(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant("apps/a/.env", "API_KEY=%s\n")
		save := "sed -i '$a PORT=1' moved/a/.env; sleep .2"
		w.expect(w.leaveReader("", "mv apps moved; "+save+"; "+save, "cat moved/a/.env"), 0, "Permission denied")
	})
}

func TestLoginWhileServerRuns(t *testing.T) {
	exactly(t, func(w *world) {
		w.Write("~/.ssh/config", "")
		login := "mkdir ~/.aws; for f in .netrc .ssh/id_new .aws/credentials; do echo " + w.Secret() + " > ~/$f; done"
		w.expect(w.leaveReader("", login, "cat ~/.netrc ~/.ssh/id_new ~/.aws/credentials"), 0, "^(cat: .*\n){3}done")
	})
}

func TestEndedGrantsAreLetGo(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.Write("~/out/token.sh", `echo "$GUARD_SUPERVISOR"`)
	const script = `(sleep 5 >/dev/null 2>&1 & echo $! > ~/out/pid); trap 'kill $(cat ~/out/pid)' EXIT
		GUARD_SUPERVISOR=$(guard exec --masked -- sh ~/out/token.sh) guard exec --masked -- true`
	w.expect(w.Confined(script), 125, "not a sandbox of the supervisor")

	// In a terminal, a command shares its caller's process group.
	w.Write("~/out/reuse.sh", script)
	s := w.screen()
	s.send("guard exec -- bash ~/out/reuse.sh; echo status $?\n", `not a sandbox of the supervisor.*status 125`)
}

func TestInterruptEndsALoop(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	s := w.screen()
	const slow = `sh -c "echo star\${x}ted; exec sleep 30"`
	for _, loop := range []string{
		`guard exec -- bash -c 'for i in 1 2; do guard exec --masked -- sh ~/slow; done'`,
		`for i in 1 2; do guard exec -- ` + slow + `; done`,
	} {
		w.Write("~/slow", slow)
		s.send(loop+"\n", "started\n")
		if after := s.send("\x03", "(.*?)(?:prompt> |started)"); strings.Contains(after, "guard") {
			t.Errorf("after Ctrl-C: %q", after)
		}
		s.send("echo status $?\n", "status 130")
	}
}
