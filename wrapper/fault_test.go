package wrapper_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"guard/hook/claude"
	"guard/internal/testenv"
)

// crowd returns how many processes a test starts at once.
func crowd() int { return size(8, 50) }

func atOnce(f func(i int)) {
	var wg sync.WaitGroup
	for i := range crowd() {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

// The first calls in a new home all make the state, the caches and the shims, and log.
func TestManyCallsInANewHome(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.Sh("git init -q")
	w.Write("peek.sh", "echo .env | xargs cat 2>/dev/null | wc -c")
	atOnce(func(i int) {
		w.expect(w.Finish(w.hookCommand(bashEvent(fmt.Sprint("cat .env ", i)))), 0, `"deny"`)
		call := w.clientScript(":", claude.Line(testenv.Guard)+"\nsh peek.sh; command -v git; git status --short")
		w.expect(w.Run("bash", "-c", call), 0,
			`^ *0\n.*/share/guard/\w+/git\n(?s).*peek.sh\n(guard: .*)?$`)
	})
	log := w.Sh("guard log --json")
	for i := range crowd() {
		entry := fmt.Sprintf(`"detail":"cat .env %d"`, i)
		if strings.Count(log, entry) != 1 || strings.Count(log, "\n") != crowd() {
			t.Fatalf("the log does not have %s once:\n%s", entry, log)
		}
	}
	w.expect(w.Run("bash", "-c", "ls -d ~/.local/share/guard/*/ | wc -l; find ~ -name '.env.guard-*'"), 0, "^ *1\n$")
	w.expect(withoutNotes(w.call("sh peek.sh")), 0, "^ *0\n$")
}

func TestManyWritersLoseNothing(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ name, write, count string }{
		{"env", "guard env set PORT_$1=1", "grep -c ^PORT_ .env"},
		{"confined-env", "guard exec -- guard env set PORT_$1=1", "grep -c ^PORT_ .env"},
		{"trust", `guard trust "make $1"`, "guard trust --list | grep -c make"},
		{"allow", "guard scan --allow $(printf %012d $1)", "grep -c . ~/.config/guard/allowed-findings"},
		{
			"install", "mkdir $1; cd $1; guard install --project --static-only",
			"grep -c settings.local.json ~/.local/state/guard/installs.json",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w := usual(t)
			w.PlantUsual()
			atOnce(func(i int) { w.expect(w.Run("bash", "-c", tt.write, "bash", fmt.Sprint(i)), 0, "") })
			w.expect(w.Run("bash", "-c", tt.count), 0, fmt.Sprintf("^%d\n$", crowd()))
			if w.Leaks(w.Read(".env")) != 1 {
				t.Error("the secret has gone from the .env")
			}
		})
	}
}

func TestDeletedWorkingDirectory(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.hook("cat .env")
	const leave = "mkdir gone; cd gone; rmdir ../gone; "
	for _, tt := range []struct {
		command string
		status  int
		out     string
	}{
		{"guard log", 0, "deny"},
		{"guard trust --list", 0, "Nothing is trusted"},
		{"guard install", 0, "wired"},
		{"guard install --project", 1, "has been deleted"},
		{"guard trust 'npm start'", 1, "has been deleted"},
		{"guard env", 1, "has been deleted"},
		{"guard scan", 2, "has been deleted"},
		{"cat ../.env | wc -l", 0, "2\n$"},
		{"guard exec --without-secrets -- cat ../.env", 1, "ermission denied|not permitted"},
		{
			`PWD=~/.ssh guard exec --without-secrets -- sh -c 'cat $(echo ../).env' || exit 1`,
			1, "ermission denied|not permitted|has been deleted",
		},
		{"guard exec -- guard env", 125, "has been deleted"},
	} {
		w.expect(w.Run("bash", "-c", leave+tt.command), tt.status, tt.out)
	}
	// The client still names it.
	answers := map[string]string{"cat ../.env": `"deny"`, "git reset --hard": "--caller", "cd ..": "^[^D]*--caller"}
	for command, want := range answers {
		cmd := w.Command("bash", "-c", leave+"exec guard hook")
		cmd.Stdin = strings.NewReader(event(w.Path("gone"), bashEvent(command)))
		w.expect(w.Finish(cmd), 0, want)
	}
}

func TestStrangeDotenvsInEveryCommand(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for name, tt := range map[string]struct{ make, cause string }{
		"fifo": {"mkfifo .env", "not a regular file"},
		"loop": {"ln -s .env.local .env; ln -s .env .env.local", "too many levels of symbolic links"},
		"huge": {"cp ~/key .env; dd if=/dev/null of=.env bs=1 seek=1073741824 2>/dev/null", "larger than 1 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := usual(t)
			w.Plant("~/key", "API_KEY=%s\n")
			w.Sh("git init -q; " + tt.make)
			before := w.Sh("ls -lA | grep env")
			for _, command := range []string{
				"guard env", "guard env set A=b", "guard env copy .env b.env", "guard exec -- guard env",
			} {
				w.expect(w.Run("bash", "-c", command), 1, tt.cause)
			}
			w.expect(w.call("echo hi; git status --short >/dev/null"), 0, "^hi\n")
			w.expect(w.Run("guard", "exec", "--masked", "--", "echo", "hi"), 0, "^hi\n$")
			const others = "guard scan; [ $? -lt 2 ] && guard trust 'npm start' && guard install --project"
			w.expect(w.Run("bash", "-c", others), 0, "wired")
			w.expect(w.Finish(w.hookCommand(`"PostToolUse","tool_name":"Read","tool_response":"text"`)), 0, "^$")
			if d := w.hook("cat .env"); d.Verdict != "deny" || w.Sh("ls -lA | grep env") != before {
				t.Errorf("the hook answers %+v, and the project has\n%s", d, w.Sh("ls -lA"))
			}
		})
	}
}

func TestHugeDotenvIsHidden(t *testing.T) {
	everywhere(t, func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		if err := os.Truncate(w.Path(".env"), 1<<30); err != nil {
			w.t.Fatal(err)
		}
		const peek = "head -c 99 .env"
		guarded := w.unfiltered(peek, confined...) + w.unfiltered(peek, "guard", "exec", "--masked", "--")
		if w.Leaks(w.unfiltered(peek)) != 1 || w.Leaks(guarded) > 0 {
			w.t.Error("it is hidden without guard, or readable with it")
		}
	})
}

// Wherever guard reads a file, there may be a FIFO that nobody writes to.
func TestFIFOsHoldNothingUp(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.Write("~/bin/npm", "#!/bin/sh\necho tested\n")
	w.Sh(`git init -q; mkdir -p .claude ~/.local/state/guard ~/.config/guard
		mkfifo package.json .guard.toml .npmrc CLAUDE.md run.sh a.sql .claude/settings.json
		mkfifo ~/.npmrc ~/.netrc ~/.local/state/guard/audit.jsonl ~/.config/guard/config.toml`)
	w.expect(w.call("~/bin/npm test"), 0, "^tested\n$")
	for _, fields := range []string{
		bashEvent("psql -f a.sql; sh run.sh; cat .env"), `"SessionStart"`, `"UserPromptSubmit","prompt":"see @run.sh"`,
		`"PreToolUse","tool_name":"Write","tool_input":{"file_path":"run.sh","content":"x"}`,
		`"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"run.sh",` +
			`"old_string":"a long old text","new_string":"a long new text"}`,
		`"ConfigChange","source":"project_settings","file_path":"` + w.Path(".claude/settings.json") + `"`,
	} {
		w.expect(w.Finish(w.hookCommand(fields)), 0, "")
	}
	w.expect(w.Run("guard", "log"), 1, "not a regular file")
	w.expect(w.Run("guard", "scan", "run.sh"), 2, "not a file")
	w.Sh("mkdir ~/.claude; mkfifo ~/.claude/settings.json")
	w.expect(w.Run("guard", "install"), 1, "not a regular file")
}

func TestClosedOutput(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	w.hook("cat .env")
	for _, command := range []string{
		"hook", "exec -- yes", "env", "scan", "log", "log -f", "trust --list",
		"env set PORT=3001", "trust make", "install",
	} {
		from, to, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		from.Close()
		var said strings.Builder
		cmd := w.Command(append([]string{"guard"}, strings.Fields(command)...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(event(w.Project, bashEvent("ls"))), to, &said
		_, _ = cmd.Run(), to.Close()
		ended := cmd.ProcessState.String()
		gotSIGPIPE := ended == "signal: broken pipe" || ended == "exit status 141"
		if !gotSIGPIPE || said.Len() > 0 {
			t.Errorf("guard %s ends with %s: %s", command, ended, &said)
		}
	}
	// The work is done before it is reported.
	w.expect(w.Run("bash", "-c", "guard env; guard trust --list; guard install"), 0,
		"(?s)^PORT=3001.*make.*already wired")
	w.expect(w.Run("bash", "-c", "guard log -f | head -1"), 0, "deny")
	w.expect(w.Run("bash", "-c", "guard exec -- sh -c 'echo lost; echo kept >&2' >&-"), 0, "^kept\n$")
}
