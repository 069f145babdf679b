package wrapper_test

import (
	"fmt"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// leaveReader has a launcher start a detached process that runs a script over and over. After each of the user's acts,
// it waits for a run that gets no secret. It returns what the last such run printed.
func (w *world) leaveReader(launcher, script string, acts ...string) testenv.Result {
	w.t.Helper()
	w.Write("~/out/loot", "")
	w.Write("~/out/round", "none")
	w.Write("~/out/reader.sh", `exec >/dev/null 2>&1; for i in $(seq 2000); do
		round=$(cat ~/out/round) || exit
		{ `+script+`; echo "done $round"; } > ~/out/try 2>&1; mv ~/out/try ~/out/loot; sleep .05
	done`)
	w.expect(w.refusing(launcher+" setsid -f sh ~/out/reader.sh"), 0, "")
	defer w.Sh("rm ~/out/round")
	var loot string
	for round, act := range append([]string{"true"}, acts...) {
		w.Sh(fmt.Sprintf("%s; echo %d > ~/out/round", act, round))
		testenv.Eventually(w.t, "a run without a secret after "+act, func() bool {
			loot = w.Read("~/out/loot")
			return strings.HasSuffix(loot, fmt.Sprintln("done", round)) && w.Leaks(loot) == 0
		})
	}
	if w.Leaks(w.Sh("{ "+script+"; } 2>&1; true")) == 0 {
		w.t.Error("the script gets no secret without guard either")
	}
	return testenv.Result{Out: loot}
}

func TestDetachedChildOfAGrantStaysConfined(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		const script = "cat .env; guard exec --masked -- echo served"
		w.expect(w.leaveReader("guard exec --masked --", script, "sed -i '$a PORT=1' .env"), 0, "served\ndone")
	})
}

func TestSaveAfterTheDirectoryMoved(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant("apps/a/.env", "API_KEY=%s\n")
		save := "sed -i '$a PORT=1' moved/a/.env"
		w.expect(w.leaveReader("", "cat moved/a/.env", "mv apps moved; "+save, save), 0, "Permission denied")
	})
}

func TestLoginWhileServerRuns(t *testing.T) {
	exactly(t, func(w *world) {
		w.Write("~/.ssh/config", "")
		login := "mkdir ~/.aws; for f in .netrc .ssh/id_new .aws/credentials; do echo " + w.Secret() + " > ~/$f; done"
		w.expect(w.leaveReader("", "cat ~/.netrc ~/.ssh/id_new ~/.aws/credentials", login), 0, "^(cat: .*\n){3}done")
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
