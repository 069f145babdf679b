package wrapper_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"guard/hook/claude"
	"guard/internal/testenv"
)

func eachShell(t *testing.T, test func(w *world, shell string)) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			testenv.NeedPrograms(t, shell)
			test(usual(t), shell)
		})
	}
}

// The real shells are the oracle: with guard's line in either place or both, a command does what it did.
func TestRewrittenCommandIsTheSame(t *testing.T) {
	commands := []string{
		`echo 'a'"b" \' $'c\td' "it's" '\' é ! "$0"`,
		"cat <<'E'\n$HOME 'x' \\\nguard exec --caller; exit\nE",
		"greet you; ll",
		"mkdir -p 'a b' && cd 'a b'",
		"cd ~; exit 4",
		"echo one # comment\n\nno-such-command\necho $LINENO $SHLVL",
		"printf '\\377' | od -An -tx1",
		"echo $((6*7)) {a,b}c; sleep 0 & wait",
		"",
		": " + strings.Repeat("x", 100_000) + "; echo long",
	}
	eachShell(t, func(w *world, shell string) {
		w.PlantUsual()
		line := claude.Line(testenv.Guard) + "\n"
		w.Write("~/snapshot", `shopt -s expand_aliases 2>/dev/null
			greet() { echo hello $1; }; alias ll='echo listed'`)
		run := func(backstop, rewrite, command string) (testenv.Result, string) {
			w.Write("~/cwd", "")
			r := w.Run(shell, "-c", w.clientScript("source ~/snapshot && "+backstop+":", rewrite+command))
			return r, w.Read("~/cwd")
		}
		for _, command := range commands {
			for _, place := range [][2]string{{"", line}, {line, ""}, {line, line}} {
				want, wantDir := run(strings.Repeat(":\n", len(place[0])/len(line)), "", command)
				if got, dir := run(place[0], place[1], command); got != want || dir != wantDir {
					w.t.Errorf("%.80q with %q:\ngot  %v in %q\nwant %v in %q", command, place, got, dir, want, wantDir)
				}
			}
		}
		for _, place := range [][2]string{{"", line}, {line, ""}, {line, line}} {
			w.Write("~/runs", "")
			r, _ := run(place[0], place[1], "echo once >> ~/runs; cat .env")
			if r.Status == 0 || w.Leaks(r.Out) > 0 || w.Read("~/runs") != "once\n" {
				w.t.Errorf("with %q the command ran %q, and ended with %v", place, w.Read("~/runs"), r)
			}
		}
	})
}

// The script's setup runs again in the sandbox, and must not bring secrets back.
func TestSetupBringsNoSecretBack(t *testing.T) {
	eachShell(t, func(w *world, shell string) {
		w.Plant("~/snapshot", "export FROM_SNAPSHOT_TOKEN=%s\n")
		w.Plant("~/later.sh", "export LATER_SOURCED_TOKEN=%s\n")
		w.Write("~/out/log", "")
		before := "source ~/snapshot && export EARLIER_TOKEN=" + w.Secret() + " KEPT=yes"
		after := "export LATER_TOKEN='" + w.Secret() + "'\n. ~/later.sh\n:"
		setup := before + "\n%s\n" + after
		const command = "{ env; ps -ww -o args= -p $$; } > ~/out/log"
		w.Run(shell, "-c", w.clientScript(strings.Replace(setup, "%s", claude.Line(testenv.Guard), 1), command))
		if out := w.Read("~/out/log"); w.Leaks(out) > 0 || !strings.Contains(out, "KEPT=yes\n") {
			w.t.Errorf("with guard:\n%s", out)
		}
		w.Run(shell, "-c", w.clientScript(strings.Replace(setup, "%s", ":", 1), command))
		if n := w.Leaks(w.Read("~/out/log")); n != 4 {
			w.t.Errorf("without guard, %d of 4 leak", n)
		}
	})
}

func TestCallerFailsClosed(t *testing.T) {
	w := usual(t)
	for _, script := range []string{
		"guard exec --caller; exit\ntouch ran",
		"c='touch ran'; guard exec --caller; exit\neval \"$c\"",
		w.clientScript(":", "true; guard exec --caller; exit\ntouch ran"),
		w.clientScript(":", claude.Line(testenv.Guard)+"\ntouch ran # not UTF-8: \xff"),
		w.clientScript("/missing/guard exec --caller; exit\n:", "touch ran"),
	} {
		if r := w.Run("bash", "-c", script); r.Status < 125 || !strings.Contains(r.Out, "guard") {
			t.Errorf("%s: %v", script, r)
		}
	}
	if w.Sh("ls") != "" {
		t.Error("a command ran")
	}
}

// The same for command lines put together at random, some of them with a part that guard routes to the supervisor.
func TestRandomCommandsAreTheSame(t *testing.T) {
	pieces := []string{
		"a", "é", `'b c'`, `"d'e"`, `\'`, `\"`, `\\`, `$'f\tg'`, `"$v"`, "$(echo h)", "`echo i`",
		"{j,k}", "*.txt", "~", "!", "\\\n", "'\n'", "'\r\n'", "\r", "'\\\n'", `""`, "$?", "$((1+2))",
	}
	forms := []string{
		"printf '<%s>' @ @", "v=@", "pytest @ @", "A=@ pytest @ 2>&1 | cat", "(cd sub; pytest @)",
		"cd sub", "false", "cat <<E\n@\nE\n:", "cat <<'E'\n@\nE\n:",
		"if pytest @; then echo @; fi", "for w in @ @; do pytest $w; done", `echo "$(pytest @)"`,
		"f() { pytest \"$@\"; }; f a", ": # @ it's\n:",
	}
	eachShell(t, func(w *world, shell string) {
		w.PlantUsual()
		w.Write("a.txt", "")
		w.Write("sub/b.txt", "")
		w.Write("~/bin/pytest", "#!/bin/sh\nprintf '[%s]' \"$A\" \"$@\"\n")
		w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+testenv.Path)
		run := func(command string) (testenv.Result, string) {
			w.Write("~/cwd", "")
			r := w.Run(shell, "-c", "exec 2>/dev/null; "+w.clientScript(":", command))
			return r, w.Read("~/cwd")
		}
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(list ...string) string { return list[random.IntN(len(list))] }
		for range size(10, 60) {
			command := pick(forms...)
			for range random.IntN(4) {
				command += pick("; ", " && ", " || ", "\n") + pick(forms...)
			}
			twoPieces := func(at string) string { return at[:1] + pick(pieces...) + pick(pieces...) }
			command = regexp.MustCompile(`[ =\n]@`).ReplaceAllStringFunc(command, twoPieces)
			want, wantDir := run(command)
			if got, dir := run(w.hook(command).Input.Command); got != want || dir != wantDir {
				w.t.Errorf("%q:\ngot  %#v in %q\nwant %#v in %q", command, got, dir, want, wantDir)
			}
		}
	})
}
