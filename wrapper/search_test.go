package wrapper_test

import (
	"strings"
	"testing"

	"guard/internal/atopen"
)

// The search for secret files remembers its verdicts. One that git's state has outdated must not last.
func TestAFileIsProtectedOnceItIsNoLongerCommitted(t *testing.T) {
	w := usual(t)
	w.Plant("api/.env", "API_KEY=%s\n")
	w.Sh("git init -q && git commit -q --allow-empty -m zero")
	for _, untrack := range []string{"git rm -q --cached api/.env && git commit -qm two", "git reset -q --soft HEAD~"} {
		w.Sh("git add -f api && git commit -qm one")
		const read = "sort api/.env"
		// The search trusts no time that is under 20 ms old, so it takes a few calls until it remembers.
		for range 5 {
			if w.Leaks(w.unfiltered(read, confined...)) == 0 {
				t.Fatal("a committed file is hidden")
			}
		}
		w.Sh(untrack)
		if w.Leaks(w.unfiltered(read, confined...)) > 0 {
			t.Errorf("after %s, the file is still readable", untrack)
		}
	}
}

// These commands open only what they name, but not where a look at the line would put it.
func TestPlainCommandsInOtherProjects(t *testing.T) {
	w := usual(t)
	w.Write("~/other/.env", "API_KEY=\n")
	w.Write("~/other/src/a", "")
	w.Sh("cd ~/other && git init -q && git add -A && git commit -qm one && ln -s conf/prod ~/other/.env.local")
	w.Plant("~/other/.env", "API_KEY=%s\n")
	w.Plant("~/other/conf/prod", "API_KEY=%s\n")
	for _, line := range []string{
		"cd web && ls; cut -d= -f2 ../other/.env", "cut -d= -f2 ../other/conf/prod", "cd ../other/src && git diff",
	} {
		line = "{ " + line + "; } > ../read.txt"
		if w.Run("sh", "-c", line); w.Leaks(w.Read("~/read.txt")) == 0 {
			t.Fatalf("%s reads nothing without guard", line)
		}
		if w.Run("guard", "exec", "--", "sh", "-c", line); w.Leaks(w.Read("~/read.txt")) > 0 {
			t.Errorf("%s reads the secret", line)
		}
	}
}

// Some password managers serve a .env through a named pipe.
func TestEnvFileThatIsAPipe(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant("~/served", "PORT=3000\nAPI_KEY=%s\n")
		w.Sh("mkfifo .env")
		read := func(guard string) (status int, text string) {
			const serve = "cat ~/served > .env & writer=$!; "
			r := w.Run("sh", "-c", serve+guard+` perl -e 'open F, ".env"; open G, ">got"; print G <F>'; s=$?; kill $writer; exit $s`)
			return r.Status, w.Sh("cat got 2>/dev/null; rm -f got")
		}
		for _, granted := range []string{"", "guard exec --with .env --"} {
			if _, text := read(granted); w.Leaks(text) == 0 {
				w.t.Errorf("%q read %q", granted, text)
			}
		}
		if status, text := read("guard exec --"); status != atopen.StatusStopped || text != "" {
			w.t.Errorf("without a grant, the status is %d and it read %q", status, text)
		}
		if _, text := read("guard exec --masked --"); w.Leaks(text) > 0 || !strings.Contains(text, "PORT=3000") {
			w.t.Errorf("masked, it read %q", text)
		}
	})
}

func TestEnvFileInADirectoryThatTheCallHasMoved(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant("svc/.env", "PORT=3000\nAPI_KEY=%s\n")
		w.Write("load.pl", `open F, "api/.env" or die; print "loaded" if <F> =~ /PORT/`)
		w.Sh("git init -q && guard trust --project")
		w.expect(w.call("mv svc api && test -s api/.env && perl load.pl"), 0, "^loaded")
	})
}
