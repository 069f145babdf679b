package wrapper_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"guard/internal/discover"
	"guard/internal/testenv"
)

// eachDiskFault runs a test with a way to spoil a disk, and what a write then fails with.
func eachDiskFault(t *testing.T, test func(w *world, spoil func(testenv.Disk), cause string)) {
	t.Parallel()
	t.Run("full", func(t *testing.T) { test(usual(t), testenv.Disk.Fill, "no space left") })
	t.Run("read-only", func(t *testing.T) { test(usual(t), testenv.Disk.Freeze, "read-only file system") })
}

// protects checks the main job, in a project with the usual secrets, without writing a file.
func (w *world) protects() {
	w.t.Helper()
	// A count passes the redactor, so only the kernel can keep it at 0.
	const count = "echo .env ~/.aws/credentials | xargs cat 2>/dev/null | grep -ci key; true"
	w.expect(w.Run("bash", "-c", count), 0, "^2\n$")
	w.expect(withoutNotes(w.Confined(count)), 0, "^0\n$")
	w.expect(w.Confined("guard env"), 0, "^PORT=3000\nAPI_KEY=<guard-masked>\n$")
	w.expect(w.Run("bash", "-c", "guard exec -- cat < .env"), 0, `API_KEY=\[guard-redacted`)
	w.expect(w.Run("guard", "scan", ".env"), 1, "protected|API_KEY")
	denied, allowed := w.hook("cat .env"), w.hook("ls")
	if denied.Verdict != "deny" || allowed.Verdict != "" || allowed.Input.Command == "" {
		w.t.Errorf("the hook answers %+v and %+v", denied, allowed)
	}
}

func TestSpoiltState(t *testing.T) {
	testenv.Slow(t)
	eachDiskFault(t, func(w *world, spoil func(testenv.Disk), cause string) {
		disk := w.Disk("~/.local/state")
		w.PlantUsual()
		w.Write("~/.claude/settings.json", ownSettings)
		w.Sh("guard trust 'grep -c'; guard exec -- true")
		w.hook("cat ~/.aws/credentials")
		spoil(disk)

		w.protects()
		for range 30 { // more than the log's last block has room for
			w.hook("cat .env")
		}
		w.expect(w.Run("guard", "log", "--json"), 0, `^\{.*credentials.*\}\n(\{.*\}\n)*$`)
		w.expect(w.Run("guard", "trust", "npm start"), 1, "trust.json: "+cause)
		w.expect(w.Run("guard", "trust", "--list"), 0, "^.*grep -c.*\n$")
		needsYes := w.hookCommand(bashEvent("guard exec --with .env -- true"))
		w.expect(w.Finish(needsYes), 2, "cannot record an approval.*"+cause)
		w.expect(w.Run("guard", "env", "set", "PORT=3001"), 0, "set PORT")
		w.expect(w.Run("guard", "install"), 1, cause)
		if got := w.Read("~/.claude/settings.json"); got != ownSettings || len(w.leftovers()) > 0 {
			w.t.Errorf("the settings are %q, beside %q", got, w.leftovers())
		}
	})
}

func TestSpoiltProject(t *testing.T) {
	eachDiskFault(t, func(w *world, spoil func(testenv.Disk), cause string) {
		disk := w.Disk(".")
		w.PlantUsual()
		before := w.Read(".env")
		spoil(disk)

		w.protects()
		w.expect(w.call("echo hi"), 0, "^hi\n$")
		writers := []string{"guard env set PORT=3001", "guard env copy .env .env.local", "guard install --project"}
		for _, command := range writers {
			w.expect(w.Run("bash", "-c", command), 1, "^guard: .*"+cause+".*\n$")
		}
		w.expect(w.Confined("guard env set PORT=3001"), 1, "^guard: .*.env: "+cause)
		if got := w.Sh("ls -A | grep -v filler"); got != ".env\n" || w.Read(".env") != before {
			w.t.Errorf("the project has %q, and its .env %q", got, w.Read(".env"))
		}
	})
}

// With room for a new file but not for its content, the write fails half way.
func TestDiskFillsDuringAWrite(t *testing.T) {
	w := usual(t)
	disk := w.Disk("~/")
	w.PlantUsual()
	w.Write("~/.claude/settings.json", ownSettings)
	w.Sh("guard trust 'npm start'; guard exec -- true")
	const all = "cat .env ~/.claude/settings.json ~/.local/state/guard/*.json"
	before := w.Sh(all)
	disk.Fill()
	w.Sh("find ~/filler -empty -delete")
	for _, command := range []string{
		"guard env set PORT=3001", "guard exec -- guard env set PORT=3001", "guard trust 'npm test'", "guard install",
	} {
		w.expect(w.Run("bash", "-c", command), 1, "^guard: cannot write .*no space left on device\n$")
	}
	if after := w.Sh(all); after != before || len(w.leftovers()) > 0 {
		t.Errorf("the files went from\n%s\nto\n%s\nbeside %q", before, after, w.leftovers())
	}
	// The agent can make room.
	w.expect(w.Confined("rm -r ~/filler && guard env set PORT=3001"), 0, "set PORT")
}

func TestSpoiltTemporaryDirectory(t *testing.T) {
	testenv.Slow(t)
	eachDiskFault(t, func(w *world, spoil func(testenv.Disk), _ string) {
		spoil(w.Disk("~/tmp"))
		w.Env = append(w.Env, "TMPDIR="+w.Path("~/tmp"))
		w.PlantUsual()
		w.protects()
		w.Write(".gitignore", ".env\n") // Outside a repository, the scan makes a temporary one.
		w.Write("a.js", w.key())
		w.expect(w.Run("guard", "scan"), 1, "a.js:1: GitHub token")
		w.expect(w.Run("bash", "-c", "guard install && guard trust 'npm start' && guard env set A=b"), 0, "set A")
	})
}

// guard has never run here, and cannot keep its shims in the home directory. A push is scanned all the same.
func TestSpoiltHome(t *testing.T) {
	testenv.Slow(t)
	eachDiskFault(t, func(w *world, spoil func(testenv.Disk), cause string) {
		home, shm := w.Disk("~/"), w.Disk("/dev/shm")
		w.Disk(".")
		w.Disk("~/remote.git")
		w.pushable()
		w.Sh(leak + "; mkdir -p ~/.config/guard ~/.local/{state,share}/guard")
		w.PlantUsual()
		spoil(home)

		w.protects()
		w.expect(w.Run("guard", "log"), 0, "Nothing was stopped")
		w.expect(w.Run("guard", "install"), 1, cause)
		w.expect(w.Confined("git push"), 1, atLeak)
		w.expect(w.Confined(`ln -sf /bin/sh "${PATH%%:*}/back/git"`), 1, "Read-only|denied")
		testenv.Eventually(w.t, "the shims to go", func() bool {
			left, _ := os.ReadDir("/dev/shm")
			return len(left) == 0
		})

		// With no place at all for them, nothing runs.
		spoil(shm)
		spoil(w.Disk("/tmp"))
		w.expect(w.Confined("git push"), 125, "cannot write to .*\n.*TMPDIR")
		w.control("git push")
	})
}

// A command could make room, and then write guard's settings and trust for the next one.
func TestFullDiskAtTheFirstRun(t *testing.T) {
	w := usual(t)
	disk := w.Disk("~/")
	w.PlantUsual()
	disk.Fill()
	const plant = "rm -r ~/filler && mkdir -p ~/.config/guard && echo '# mine' > ~/.config/guard/config.toml"
	w.expect(w.Confined(plant), 125, "too full.*\n.*free some space")
	w.Sh(plant)
}

func TestNoHome(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	id := strings.TrimSpace(w.Sh("id -u"))
	w.Replace("/etc/passwd", fmt.Sprintf("test:x:%s:%[1]s::%s:/bin/sh\n", id, w.Home))
	env := slices.DeleteFunc(slices.Clone(w.Env), func(pair string) bool { return strings.HasPrefix(pair, "HOME=") })

	// The password file says where it is.
	for _, w.Env = range [][]string{append(env, "HOME="), append(env[:len(env):len(env)], "HOME=relative"), env} {
		const count = "echo .env ../.aws/credentials | xargs cat 2>/dev/null | grep -ci key; true"
		w.expect(w.Run("bash", "-c", count), 0, "^2\n$")
		w.expect(withoutNotes(w.Confined(count)), 0, "^0\n$")
		if d := w.hook("cat ../.aws/credentials"); d.Verdict != "deny" {
			t.Errorf("the hook answers %+v", d)
		}
	}
	w.expect(w.Run("bash", "-c", "guard install && guard trust 'npm start' && guard env && guard log"), 0,
		`(?s)~/.claude/settings.json.*API_KEY=<.*deny`)

	// Without that too, guard cannot know what to protect.
	w.Replace("/etc/passwd", "")
	for command, status := range map[string]int{
		"exec -- touch ran": 125, "hook": 2, "env": 1, "scan": 2, "log": 1, "trust --list": 1, "install": 1,
	} {
		w.expect(w.Run("bash", "-c", "guard "+command), status, "^guard: .*set HOME")
	}
	if got := w.Sh("ls -A"); got != ".env\n" {
		t.Errorf("the project has %q", got)
	}
}

func TestLimitOfDirectories(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	w.DiskFor("many", 2*discover.MaxProjectDirs)
	for i := range discover.MaxProjectDirs {
		if err := os.Mkdir(fmt.Sprint(w.Path("many"), "/", i), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	w.expect(w.Confined("echo ran"), 125, "^guard: .* more than 500000 directories.*\n.*exempt")
	w.Write("~/.config/guard/config.toml", fmt.Sprintf("[protect]\nexempt = [%q]\n", w.Path("many")))
	w.expect(w.Confined("echo ran"), 0, "^ran\n$")
}
