package wrapper_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"guard/internal/testenv"
)

// whileReading runs act while a command of another call reads files over and over, and returns what that command read.
func (w *world) whileReading(files string, act func()) string {
	w.t.Helper()
	w.Write("~/out/loot", "")
	w.Sh("rm -f ~/out/ready ~/out/stop")
	w.Write("~/out/reader.sh", `: > ~/out/ready; while [ ! -e ~/out/stop ] && [ $SECONDS -lt 100 ]; do
		for f in `+files+`; do while read -r line; do echo "$line"; done < $f; done
	done >> ~/out/loot 2>/dev/null; true`)
	var reader sync.WaitGroup
	reader.Go(func() { w.expect(w.refusing("bash ~/out/reader.sh"), 0, "") })
	testenv.Eventually(w.t, "the reader", func() bool { return w.Sh("ls ~/out") != "loot\nreader.sh\n" })
	act()
	w.Write("~/out/stop", "")
	reader.Wait()
	loot := w.Read("~/out/loot")
	w.lootWithoutGuard("cat " + files + " > ~/out/loot")
	return loot
}

func TestWritesStayHiddenFromRunningCommands(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("sub/plain.env", "")
		if w.Leaks(w.Sh("cat .env")) == 0 {
			w.t.Fatal("the file holds no secret")
		}
		loot := w.whileReading(".env .env.* sub/*.env sub/.env.*", func() {
			const edits = "for i in 1 2 3; do guard env set PORT=$i A=1 && guard env unset A || exit; done"
			w.expect(w.Confined(edits), 0, "")
			w.expect(w.Confined("guard env copy .env .env.local && guard env copy .env sub/new.env"), 0, "")
			// The user, in another terminal.
			w.Sh("guard env set PORT=4 && guard env set --file sub/plain.env API_KEY=" + w.Secret())
			w.expect(w.Run("guard", "exec", "--", "guard", "env", "set", "PORT=5"), 0, "")
		})
		if w.Leaks(loot) > 0 || w.Leaks(w.Sh("cat .env.local sub/*.env")) != 2 || len(w.leftovers()) > 0 {
			w.t.Errorf("the reader got %d secrets, and %q is left", w.Leaks(loot), w.leftovers())
		}
	})
}

func TestWritesStayHiddenFromStartingCommands(t *testing.T) {
	testenv.Slow(t)
	const calls = 25
	on(t, machines[:1], func(w *world) {
		w.PlantUsual()
		w.Write("~/out/loot", "")
		w.Write("peek.sh", "cat .env .env.* >> ~/out/loot 2>/dev/null; echo ran >> ~/out/loot")
		var all sync.WaitGroup
		for _, call := range []string{
			"guard env set PORT=$i", "guard env copy .env .env.$i", "sh peek.sh", "sh peek.sh",
		} {
			all.Go(func() {
				const loop = "for i in $(seq %d); do guard exec --without-secrets -- %s || exit; done"
				w.expect(w.Run("bash", "-c", fmt.Sprintf(loop, calls, call)), 0, "")
			})
		}
		all.Wait()
		w.expect(testenv.Result{Out: w.Read("~/out/loot")}, 0, fmt.Sprintf("^(ran\n){%d}$", 2*calls))
		w.lootWithoutGuard("sh peek.sh")
		if got := w.Sh("cat .env .env.* | grep -c API_KEY"); got != fmt.Sprintln(calls+1) {
			w.t.Errorf("%s files hold the key", got)
		}
	})
}

func TestPuttingBackStaysHidden(t *testing.T) {
	exactly(t, func(w *world) {
		secret := w.Plant("old/.env", "API_KEY=%s\n")
		loot := w.whileReading("old/.env old/.env.*", func() {
			w.expect(w.approve("rm -r --no-such-option old", "old/.env"), 1, "no-such-option")
		})
		if w.Leaks(loot) > 0 || !strings.Contains(w.Read("old/.env"), secret) {
			w.t.Errorf("the reader got %d secrets, and the file holds %q", w.Leaks(loot), w.Read("old/.env"))
		}
	})
}

func TestAGrantOutlastsAWrite(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		const script = "guard env set PORT=1 && grep -c -e PORT=1 -e API_KEY .env"
		w.expect(w.Run("guard", "exec", "--with", ".env", "--", "sh", "-c", script), 0, "\n2\n$")
	})
}

// With a command running, a write takes other steps than it does alone.
func TestKillOfAWriterBesideACommand(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	before := w.Read(".env")
	loot := w.whileReading(".env .env.*", func() {
		w.eachKill(func(step int) bool {
			killed := w.KillAt(w.Command("guard", "env", "set", "PORT=3001"), 0, step)
			if got := w.Read(".env"); got != before && got != strings.Replace(before, "3000", "3001", 1) {
				t.Errorf("the file holds %q", got)
			}
			w.Sh("guard env set PORT=3000")
			return killed
		})
	})
	if left := w.Sh("ls -A"); w.Leaks(loot) > 0 || left != ".env\n" {
		t.Errorf("the reader got %d secrets, and the project has %q", w.Leaks(loot), left)
	}
}
