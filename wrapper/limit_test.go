package wrapper_test

import (
	"fmt"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// The limits in docs/threat-model.md, from just below and from above.
// Without a limit, the hook would give up after five seconds, with another message.
func TestLimitsOfACommand(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	w.PlantUsual()
	w.Sh("git init -q")
	for i := range 100 {
		w.Write(fmt.Sprint("node_modules/", i), "")
	}
	const passes, tooLarge, unknown = "^$", `^ask.*\[shell.limit]`, `^ask.*\[files.unresolved]`
	for _, tt := range []struct{ command, want string }{
		{strings.Repeat("eval ", 10) + "cat .env", "^deny"},
		{strings.Repeat("eval ", 30) + "cat .env", tooLarge},
		{strings.Repeat("echo $(", 1_000) + "cat .env" + strings.Repeat(")", 1_000), "^deny"},
		{strings.Repeat("a;", 19_000) + "cat .env", "^deny"},
		{strings.Repeat("a;", 21_000) + "cat .env", tooLarge},
		{"echo" + strings.Repeat(" {1..4000}", 45) + "; cat .env", "^deny"},
		{"echo" + strings.Repeat(" {1..4000}", 55) + "; cat .env", tooLarge},
		{"echo " + strings.Repeat("a", 4<<20), tooLarge},
		{strings.Repeat("( ", 20_000) + "cat .env" + strings.Repeat(" )", 20_000), tooLarge},
		{"mkdir out;" + strings.Repeat("a;", 1_000) + "cd out; rm -rf .e*", unknown},
		{"rm -rf tmp{1..4000}", passes},
		{"rm -rf tmp{1..5000}", unknown},
		{"rm -rf tmp" + strings.Repeat("{a,b}", 100), unknown},
		{"echo {1..999999999}", passes},
		{"for d in tmp{1..60}; do rm -rf $d; done", passes},
		{"for d in tmp{1..70}; do rm -rf $d; done", unknown},
		{"ls" + strings.Repeat(" node_modules/x*", 150) + "; rm -rf none/*", passes},
		{"ls" + strings.Repeat(" node_modules/x*", 600) + "; rm -rf none/*", unknown},
	} {
		d := w.hook(tt.command)
		w.expect(testenv.Result{Out: d.Verdict + d.Reason}, 0, tt.want)
	}
}

func TestLimitsOfInput(t *testing.T) {
	w := usual(t)
	for fields, want := range map[string]string{
		`"Tomorrow","a":"` + strings.Repeat("x", 64<<20) + `"`: "larger than 64 MB",
		`"Tomorrow","a":` + strings.Repeat("[", 10_001):        "exceeded max depth",
	} {
		w.expect(w.Finish(w.hookCommand(fields)), 2, want)
	}
	w.expect(w.Finish(w.hookCommand(`"Tomorrow","a":"`+strings.Repeat("x", 10<<20)+`"`)), 0, "^$")

	for size, want := range map[int]string{16<<20 - 99: "db.drop", 16<<20 + 1: "larger than 16 MB"} {
		w.Write("dump.sql", strings.Repeat(" ", size)+"DROP TABLE a;")
		w.expect(testenv.Result{Out: w.hook("psql -f dump.sql").Reason}, 0, want)
	}

	const open = `for fd in $(seq 10 %d); do eval "exec $fd</dev/null"; done; guard exec -- echo ran`
	w.expect(w.Run("bash", "-c", fmt.Sprintf(open, 240)), 0, "^ran\n$")
	w.expect(w.Run("bash", "-c", fmt.Sprintf(open, 260)), 125, "more than 250 open files")

	comments := strings.Repeat("# a comment\n", 1<<20/12)
	for file, use := range map[string][]string{
		".env": {"guard", "env", "set", "A=b"}, ".guard.toml": {"guard", "trust", "make"},
	} {
		w.Write(file, comments)
		w.expect(w.Run(use...), 0, "")
		w.Write(file, comments+comments)
		w.expect(w.Run(use...), 1, "larger than 1 MB")
		w.Write(file, "")
	}
}
