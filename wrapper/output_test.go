package wrapper_test

import (
	"slices"
	"strings"
	"testing"
)

func TestATerminalIsFilteredBesideAFile(t *testing.T) {
	w := usual(t)
	w.Env = slices.DeleteFunc(w.Env, func(pair string) bool { return strings.HasPrefix(pair, "AI_AGENT=") })
	w.PlantUsual()
	w.Write("both.sh", "cat .env; cat .env >&2; test -t 2 && echo terminal >&2")
	s := w.screen()
	s.send("guard exec --with .env -- sh both.sh > out; echo status $?\n",
		`API_KEY=\[guard-redacted.*terminal.*status 0`)
	s.send("guard exec --with .env -- sh both.sh 2> err; echo status $?\n", `API_KEY=\[guard-redacted.*status 1`)
	if want := w.Read(".env"); w.Read("out") != want || w.Read("err") != want {
		t.Errorf("the files hold %q and %q", w.Read("out"), w.Read("err"))
	}
}
