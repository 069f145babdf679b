package wrapper_test

import (
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// eachKill calls try with each step in turn, until the process has no such step and runs to its end.
func (w *world) eachKill(try func(step int) (killed bool)) {
	w.t.Helper()
	step := 0
	for try(step) && !w.t.Failed() {
		if full || step < 2 {
			step++
		} else {
			step *= 2
		}
	}
	if w.t.Failed() || step < 2 {
		w.t.Fatalf("that was a kill at step %d", step)
	}
}

// leftovers lists guard's temporary files.
func (w *world) leftovers() []string {
	return strings.Fields(w.Sh(`find ~ -name '.env.guard-*'`))
}

// KillAt returns only when no process is left.
func TestKillOfExecAtEachStep(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for name, victim := range map[string]int{"caller": theCaller, "supervisor": theSupervisor, "command": theCommand} {
		t.Run(name, func(t *testing.T) {
			w := usual(t)
			w.PlantUsual()
			w.Write("~/out/loot", "")
			const script = `echo .env ~/.aws/credentials | xargs cat >> ~/out/loot; echo ran >> ~/out/loot`
			w.eachKill(func(step int) bool {
				_, terminal := bareTerminal(t)
				before := termios(t, terminal)
				cmd := w.Command("guard", "exec", "--", "sh", "-c", script)
				cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
				killed := w.KillAt(cmd, victim, step)
				if after := termios(t, terminal); after != before {
					t.Errorf("the terminal went from %v to %v", before, after)
				}
				return killed
			})
			w.expect(testenv.Result{Out: w.Read("~/out/loot")}, 0, "^(ran\n)+$")
			w.lootWithoutGuard(script)
			w.expect(w.Confined("guard env; git --version"), 0, "API_KEY=<guard-masked>\ngit version")
		})
	}
}

// A file is as it was or as it should be.
// Only a kill just before the rename leaves a temporary file, which the next write removes.
func TestKillOfAWriterAtEachStep(t *testing.T) {
	t.Parallel()
	for file, argv := range map[string][]string{
		".env":                             {"guard", "env", "set", "PORT=3001"},
		"~/.local/state/guard/trust.json":  {"guard", "trust", "npm start"},
		"~/.config/guard/allowed-findings": {"guard", "scan", "--allow", "0123456789ab"},
	} {
		t.Run(argv[1], func(t *testing.T) {
			w := usual(t)
			w.PlantUsual()
			w.Sh("guard trust 'npm run dev'; guard scan --allow ba9876543210")
			before := w.Read(file)
			w.expect(w.Run(argv...), 0, "")
			after, littered := w.Read(file), 0
			w.eachKill(func(step int) bool {
				w.Write(file, before)
				killed := w.KillAt(w.Command(argv...), 0, step)
				if got := w.Read(file); got != after && (got != before || !killed) {
					t.Errorf("the file holds %q", got)
				}
				if len(w.Sh("find $(dirname "+file+") -maxdepth 1 -name '.env.guard-*'")) > 0 {
					littered++
					leftover := w.unfiltered("cat $(dirname "+file+")/.env.guard-*", confined...)
					w.expect(testenv.Result{Out: leftover}, 0, "")
				}
				w.expect(w.Run(argv...), 0, "")
				left := w.Sh("find $(dirname " + file + ") -maxdepth 1 -name '.env.guard-*'")
				if left != "" || w.Read(file) != after {
					t.Errorf("after the next run there is %q, and the file holds %q", left, w.Read(file))
				}
				return killed
			})
			if littered > 1 {
				t.Errorf("%d kills left a temporary file", littered)
			}
		})
	}
}

func TestKillOfInstallAtEachStep(t *testing.T) {
	t.Parallel()
	const settings = "~/.claude/settings.json"
	// With --static-only the settings are written in the same steps, without the many of the self-test before them.
	for verb, command := range map[string]string{"install": "install --static-only", "uninstall": "uninstall"} {
		t.Run(verb, func(t *testing.T) {
			w := usual(t)
			w.Write(settings, ownSettings)
			w.Sh("guard install --static-only")
			wired := w.Read(settings)
			w.eachKill(func(step int) bool {
				w.Write(settings, ownSettings)
				w.Sh("rm -r ~/.local/state/guard; mkdir ~/.local/state/guard")
				if verb == "uninstall" {
					w.Sh("guard install --static-only")
				}
				killed := w.KillAt(w.Command(strings.Fields("guard "+command)...), 0, step)
				if got := w.Read(settings); got != ownSettings && got != wired {
					t.Errorf("the settings are %q", got)
				}
				w.Sh("guard install --static-only && guard uninstall")
				if w.Read(settings) != ownSettings || len(w.leftovers()) > 0 {
					t.Errorf("the settings come back as %q, beside %q", w.Read(settings), w.leftovers())
				}
				return killed
			})
		})
	}
}

func TestKillOfTheHookAtEachStep(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.Write("count.sh", "grep -c API_KEY .env")
	w.eachKill(func(step int) bool {
		cmd := w.hookCommand(bashEvent("guard exec --with .env -- true"))
		killed := w.KillAt(cmd, 0, step)
		w.expect(w.approve("guard exec --with .env -- sh count.sh", `\.env`), 0, "^1\n$")
		return killed
	})
	if log := w.Sh("guard log --json"); !regexp.MustCompile(`^(\{.*\}\n)+$`).MatchString(log) {
		t.Errorf("the log:\n%s", log)
	}
}
