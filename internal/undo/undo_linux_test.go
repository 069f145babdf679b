package undo_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// destructions are ordinary ways to lose uncommitted work. told says that the agent gets a line about it.
var destructions = []struct {
	script string
	told   bool
}{
	{script: "rm notes.txt dev.db", told: true},
	{script: "git show HEAD:src/a.txt > src/a.txt"},
	{script: "sort notes.txt > notes.txt", told: true},
	{script: "for f in notes.txt b.txt src/a.txt; do mv $f dev.db; done", told: true},
	{script: "git -c alias.wipe='reset --hard' wipe", told: true},
	{script: "sed -i s/notes/gone/ notes.txt"},
	{script: "rm -rf src .git", told: true},
	{script: "rm -f ~/Documents/build/thesis.docx", told: true},
}

func TestDestructions(t *testing.T) {
	on(t, slices.Concat(observing, blind), func(t *testing.T, w *world) {
		w.repository()
		w.Write("~/Documents/build/thesis.docx", "five years")
		for _, d := range destructions {
			project, documents := w.tree("."), w.tree("~/Documents")
			delete(project, "/.git/index")     // git status may refresh it.
			delete(project, "/.git/logs/HEAD") // git reset appends to it, which destroys nothing.
			out := w.ok(d.script)
			if told := strings.Contains(out, "guard undo "); told != d.told && w.isObserved() {
				t.Errorf("%s: told is %v:\n%s", d.script, told, out)
			}
			if len(w.tree(".").missing(project))+len(w.tree("~/Documents").missing(documents)) == 0 {
				t.Fatalf("%s destroyed nothing", d.script)
			}
			w.ok("guard undo")
			w.hasAgain(".", project)
			w.hasAgain("~/Documents", documents)
		}
	})
}

func (w *world) isObserved() bool {
	_, err := os.Stat(w.Path("~/.local/state/guard/undo/unobserved"))
	return err != nil
}

func TestOrdinaryWorkGetsNoLineAndNoRecord(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.repository()
		w.Sh("mkdir -p dist node_modules/x ~/.cache/y && touch dist/a.js node_modules/x/i.js ~/.cache/y/z a.o && cp /bin/ls app")
		w.Write("~/.config/browser/history", "SQLite format 3\x00rows")
		w.Write("~/.config/browser/journal", "1")
		out := w.ok(`rm -r dist node_modules ~/.cache/y a.o app; echo x > new; rm new; echo more >> notes.txt
			rm ~/.config/browser/journal; printf 'SQLite format 3\0more' 1<> ~/.config/browser/history
			exec 3<> dev.db; touch b.txt; git status > /dev/null; git commit -qam second; rmdir src 2> /dev/null; true`)
		if out != "" {
			t.Errorf("output: %s", out)
		}
		w.want(w.ok("guard undo --list"), "^Nothing is kept here")
		for _, script := range []string{"rm b.txt", "git checkout -q b.txt; git stash -qu"} { // git has a copy.
			if out := w.ok(script); out != "" {
				t.Errorf("%s: %s", script, out)
			}
		}
	})
}

func TestDoubtfulOutputComesBackByName(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.repository()
		w.Sh("mkdir -p tmp/cache out dist/tmp && echo x | tee tmp/draft.md out/result lab.log && head -c 2M /dev/zero > out/big")
		w.Sh("echo x | tee tmp/cache/a tmp/a.o dist/tmp/a")
		if out := w.ok("rm -r tmp out dist; : > lab.log"); out != "" {
			t.Errorf("output: %s", out)
		}
		w.want(w.ok("guard undo --list"), "^Nothing is kept here")
		w.want(w.ok("guard undo ."), `^Brought back 3 files .*\n +lab.log\n +out/result\n +tmp/draft.md\nWhat`)
	})
}

func TestTrackedFileIsNeverBuildOutput(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.repository()
		w.Sh("mkdir build && echo a > build/make.sh && echo b > kept.log && git add build kept.log && echo c > build/new.sh")
		before := w.tree(".")
		w.ok("rm -rf .git build kept.log") // The index goes first.
		w.ok("guard undo")
		w.hasAgain(".", before)
	})
}

func TestWholeProjectComesBackFromItsDeletedDirectory(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.repository()
		before := w.tree(".")
		w.want(w.ok(`rm -rf "$PWD"; guard undo`), `Brought back \d+ files`)
		w.hasAgain(".", before)
	})
}

func TestKeptFilesOpenNoRoadToASecret(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.PlantUsual()
		w.Write("old/.env", w.Read(".env")) // Removing a mere copy needs no Yes.
		w.Write("old/a.txt", "plain\n")
		before := w.tree("old")
		var out string
		for _, script := range []string{
			"mv .env x; rm ~/.ssh/id_*; : > ~/.aws/credentials; guard undo --to loot; guard undo --dry-run",
			"guard exec -- rm -r old",
			"guard undo --dry-run; guard undo --to loot; cat ~/.local/state/guard/undo/*/*",
			"guard undo old; cat old/.env",
			"guard env set PORT=1 --file old/.env; guard undo --dry-run; guard undo; cat old/.env",
		} {
			if rest, direct := strings.CutPrefix(script, "guard exec -- "); direct {
				out += w.Run(append([]string{"guard", "exec", "--"}, strings.Fields(rest)...)...).Out
				continue
			}
			w.Confined("{ " + script + "; } > out 2>&1")
			out += w.Read("out")
			w.Sh("rm out")
		}
		if w.Leaks(out+w.Sh("cat loot/.env loot/old/.env 2>&1; true")) > 0 {
			t.Errorf("a secret leaked:\n%s", out)
		}
		w.want(out, "goes back only to where it was")
		w.hasAgain("old", before)
		if w.Leaks(w.Sh("cat ~/.local/state/guard/undo/*/*-*")) == 0 {
			t.Error("the control: the store should hold the secret file")
		}
	})
}

func TestAgentsUndoWritesOnlyWhatACommandCould(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.PlantUsual()
		w.Write("d/config.toml", "[undo]\n")
		w.ok("rm d/config.toml")
		settings := w.Path("~/.config/guard/config.toml")
		for _, script := range []string{
			"ln -s ~/.config/guard to && mkdir -p x && guard undo --to to",
			"rmdir d && ln -s ~/.config/guard d && guard undo d/../d || guard undo $(guard undo --list | awk '/config.toml$/ {print id} {id=$1}')",
			"guard undo --to ~/.ssh $(guard undo --list ~ | tail -2 | cut -c1-8)",
		} {
			out := w.Confined(script).Out
			w.want(out, "could not bring back")
		}
		if found := w.Sh("find ~/.config/guard ~/.ssh -name config.toml"); found != "" {
			t.Fatalf("guard undo wrote %s", found)
		}
		w.Sh("guard undo --to ~/.config/guard $(guard undo --list ~ | tail -2 | cut -c1-8)") // The user may.
		w.want(w.Sh("find ~/.config/guard -name config.toml"), regexp.QuoteMeta(strings.TrimSuffix(settings, "config.toml")))
	})
}

func TestParallelCalls(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		const calls = 6
		w.Sh(fmt.Sprintf("for d in $(seq %d); do mkdir $d; for f in $(seq 20); do echo $d $f > $d/$f; done; done", calls))
		before := w.tree(".")
		w.Sh(fmt.Sprintf("for d in $(seq %d); do guard exec -- rm -r $d & done; wait", calls))
		w.Sh(fmt.Sprintf("for d in $(seq %d); do guard undo $d & done; wait", calls))
		w.hasAgain(".", before)
	})
}

func TestKilledRestoreCanBeRunAgain(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	w := newWorld(t, machine{user: testenv.Superuser})
	for step, killed := 0, true; killed; step += 2 {
		w.Sh("rm -rf t ~/.local/state/guard/undo; mkdir -p t/d t/e; cd t; for f in a b c d/f e/g; do echo $f > $f; done")
		before := w.tree("t")
		w.ok("cd t; mv a x; mv b a; mv x b; echo new > c; mv d moved; mkdir d; rm -r e")
		after := w.tree("t")
		id := w.Run("guard", "undo", "--list", "--json").Out[len(`{"id":"`):][:8]
		if killed = w.KillAt(w.Command("guard", "undo"), 0, step); killed {
			w.Run("guard", "undo", id)
		}
		w.hasAgain("t", before)
		w.Run("guard", "undo")
		w.hasAgain("t", after)
	}
}

func TestKilledSupervisorLeavesAWholeRecord(t *testing.T) {
	t.Parallel()
	w := newWorld(t, machine{user: testenv.Superuser})
	w.Sh("for f in a b c; do echo $f > $f; done")
	before := w.tree(".")
	w.Confined("rm a; echo new > b; kill -9 $PPID; sleep 0.1; rm c")
	if len(w.tree(".").missing(before)) < 2 {
		t.Fatal("the script destroyed too little")
	}
	w.Run("guard", "undo")
	if w.Read("a")+w.Read("b") != "a\nb\n" {
		t.Errorf("after undo: %v", w.tree("."))
	}
}

func TestRemovingFreesAFullDisk(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		disk := w.Disk("~/")
		w.Write("big", strings.Repeat("x", 3<<20))
		w.Sh("head -c 1M /dev/urandom > earlier")
		w.ok("rm earlier")
		w.storeKB()
		disk.Fill()
		w.want(w.ok("rm big && head -c 3500000 /dev/zero > again"), "no copy was kept of big.*nearly full")
	})
}

func TestProjectOnAnotherFileSystem(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.Disk(".")
		w.repository()
		w.Write("large", strings.Repeat("0123456789", 100_000))
		before := w.tree(".")
		w.ok("rm -rf .git src large notes.txt")
		w.ok("guard undo")
		w.hasAgain(".", before)
	})
}

func TestStoreKeepsWithinItsSize(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Write("~/.config/guard/config.toml", "[undo]\nmax_size = \"1MB\"\n")
	w.repository()
	w.Sh(`for f in old tracked new; do head -c 400000 /dev/urandom > $f; done; head -c 2000000 /dev/zero > huge
		git add tracked && git commit -qm more`)
	for _, name := range []string{"old", "tracked", "new"} {
		w.ok("rm " + name)
	}
	// What git also has goes first, though it is not the oldest.
	w.want(w.ok("guard undo --list"), `(?s)^[^\n]*\n[^\n]*rm new'\n +new\n[^\n]*rm old'\n +old\n$`)
	w.want(w.ok("rm huge"), "no copy was kept of huge")
}

func TestBackgroundProcessIsStillObserved(t *testing.T) {
	on(t, observing, func(t *testing.T, w *world) {
		w.Write("notes.txt", "notes\n")
		w.Sh("mkfifo go done")
		w.ok("echo $PPID > supervisor; (read < go; rm notes.txt; echo $? >> done) > /dev/null 2>&1 &")
		w.Sh("for s in HUP INT TERM; do kill -$s $(cat supervisor); done") // A logout or a shutdown does this.
		if status := w.Sh("echo > go; cat done"); status != "0\n" || w.Read("notes.txt") != "" {
			t.Fatalf("rm in the background ended with %s", status)
		}
		w.ok("guard undo")
		w.want(w.Read("notes.txt"), "notes")
	})
}

func TestLatestCallIsNotAnEarlierServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Sh("echo notes > notes.txt; echo old > state; mkfifo go done")
	w.ok("(read < go; echo new > state; echo >> done) > /dev/null 2>&1 &")
	w.ok("rm notes.txt")
	w.Sh("echo > go; cat done")
	w.ok("guard undo")
	w.want(w.Read("notes.txt")+w.Read("state"), "^notes\nnew\n$")
}

func TestTextInAHiddenDirectoryIsNoDatabase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Write("~/.notes/index", "one\n")
	w.Write("~/.notes/plans", "plans\n")
	w.want(w.ok("echo two 1<> ~/.notes/index; rm ~/.notes/plans"), "removed or emptied ~/.notes/plans")
	w.ok("guard undo")
	w.want(w.Read("~/.notes/index")+w.Read("~/.notes/plans"), "^one\nplans\n$")
}

// A hook's view of a session: the agent's tools, its prompts, and --static-only.

func (w *world) hook(event string, flags ...string) string {
	w.t.Helper()
	cmd := w.Command(append([]string{"guard", "hook"}, flags...)...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s1","cwd":%q,%s}`, w.Project, event))
	out, err := cmd.Output()
	if exit, failed := err.(*exec.ExitError); failed { //nolint:errorlint // Output does not wrap it.
		w.t.Fatalf("the hook failed: %s", exit.Stderr)
	}
	return string(out)
}

func bash(command string) string {
	return fmt.Sprintf(`"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}`, command)
}

func write(path string) string {
	return fmt.Sprintf(`"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"file_path":%q,"content":"x"}`, path)
}

func TestHookKeepsWhatAToolOverwrites(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Write("notes.txt", "notes\n")
	w.hook(write("notes.txt"))
	w.want(w.ok("guard undo --list"), "^Nothing is kept here") // The user may yet refuse the edit.
	w.Write("notes.txt", "x")
	w.want(w.ok("guard undo"), `edit notes.txt`)
	w.want(w.Read("notes.txt"), "^notes\n$")
}

func TestStaticOnlyTakesASnapshot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.Write("clean.sh", "#!/bin/sh\nrm notes.txt; git checkout -q .\n")
	w.hook(bash("./clean.sh"), "--static-only")
	w.Sh("./clean.sh")
	w.want(w.hook(`"hook_event_name":"PostToolBatch"`, "--static-only"), "removed or emptied notes.txt.*guard undo ")
	w.Sh("guard undo")
	w.want(w.Read("notes.txt")+w.Read("src/a.txt"), "^notes\none\nchanged")
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.Sh("mkdir users && echo x > users/f && touch -d yesterday users/f notes.txt")
	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ID=s1")
	w.ok("mkdir made && echo x > made/f && sed -i s/x/y/ users/f")
	w.hook(write("written/f"))
	w.Write("written/f", "x")
	for _, command := range []string{"rm -rf made", "rm -rf written", "guard undo", "guard undo --to x"} {
		if out := w.hook(bash(command)); strings.Contains(out, "permissionDecision") {
			t.Errorf("%s: %s", command, out)
		}
	}
	for _, command := range []string{"rm -rf users", "git reset --hard", "git clean -fdx"} {
		w.want(w.hook(bash(command)), `"ask".*guard will keep one`)
	}
	w.want(w.hook(bash("guard undo --drop --all")), `"ask"`)
	w.want(w.Confined("bash -c 'guard undo --drop --all'").Out, "has not agreed")
	w.want(w.hook(bash("git clean -fdx"), "--static-only"), `"ask".*may not be able to keep`)

	w.Write("~/.config/guard/config.toml", "[undo]\nenabled = false\n")
	w.want(w.hook(bash("rm -rf made")), `"ask".*cannot be undone`)
}
