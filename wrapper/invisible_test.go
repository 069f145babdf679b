package wrapper_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"guard/hook/claude"
	"guard/internal/testenv"
)

func TestExitStatus(t *testing.T) {
	onEach(t, machines, func(w *world) {
		w.PlantUsual()
		w.Write("data.txt", "x")
		w.Sh("echo 'echo no interpreter line' > bare; chmod +x bare")
		w.expect(w.Confined("exit 3"), 3, "^$")
		w.expect(w.Confined("kill -TERM $$"), 143, "^$")
		w.expect(w.Confined("kill -KILL $$"), 137, "^$")
		w.expect(w.Run("guard", "exec", "--", "no-such-program"), 127, "no-such-program: command not found")
		w.expect(w.Run("guard", "exec", "--", "./missing"), 127, "no such file")
		w.expect(w.Run("guard", "exec", "--", "./data.txt"), 126, "permission denied")
		w.expect(w.Run("guard", "exec", "--", "./bare"), 0, "no interpreter line")
		w.expect(w.Run("guard", "exec", "--nonsense", "true"), 125, "nonsense")
		w.expect(w.Run("guard", "exec"), 125, "no command")
	})
}

// The same script prints the same with and without guard.
func TestSameAsWithout(t *testing.T) {
	scripts := []string{
		`for i in $(seq 500); do echo out $i; echo err $i >&2; done`,
		`umask; ulimit -Sn; id -u; id -g; pwd -P; grep -E '^Sig(Blk|Ign)' /proc/self/status`,
		`[ -t 0 ] || [ -t 1 ] || [ -t 2 ] || echo no terminal; ls /dev/fd/; cat <&7`,
		`printf '%s|' "$@"; env | grep -Ev '^(_|PATH|GUARD_SUPERVISOR|GIT_EXEC_PATH|APT_CONFIG)=' | sort`,
		`git status --porcelain --ignored; git diff; ls -A . ~/.ssh ~/.aws`,
	}
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/.ssh/known_hosts", "")
		w.Write("a.txt", "a\n")
		w.Sh("git init -q; git add a.txt; git commit -qm a; echo b >> a.txt")
		w.Env = append(w.Env, "TOKENIZERS_PARALLELISM=false", "SSH_AUTH_SOCK=/run/agent",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b", "GIT_CONFIG_VALUE_0=c")
		for _, script := range scripts {
			run := func(prefix ...string) testenv.Result {
				outer := []string{"bash", "-c", `umask 027; ulimit -Sn 500; trap '' HUP; "$@" 7<a.txt`, "outer"}
				return w.Run(append(append(outer, prefix...), "bash", "-c", script, "name", "", "a b", "\xff\n")...)
			}
			if got, want := run(confined...), run(); got != want {
				w.t.Errorf("%s\nwith guard:    %v\nwithout guard: %v", script, got, want)
			}
		}
	})
}

// The broker does these calls in the command's place, so each has to come out as the kernel's own would.
func TestFileCallsAreTheSame(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	script, err := os.ReadFile("../testdata/filecalls.py")
	if err != nil {
		t.Fatal(err)
	}
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/filecalls.py", string(script))
		want := w.Run("python3", w.Path("~/filecalls.py"), "plain")
		got := w.Run("guard", "exec", "--", "python3", w.Path("~/filecalls.py"), "confined")
		if want.Status != 0 || got.Status != 0 {
			w.t.Fatalf("without guard: %v\nwith guard: %v", want, got)
		}
		gotLines := strings.Split(got.Out, "\n")
		for i, line := range strings.Split(want.Out, "\n") {
			if gotLines[i] != line {
				w.t.Errorf("got  %s\nwant %s", gotLines[i], line)
			}
		}
	})
}

// First runs in an empty home directory, which make new directories beside the credential stores.
func TestRealWork(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "npm", "python3")
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("go.mod", "module app\n")
		w.Write("main.go", "package main\n\nfunc main() { println(\"from go\") }\n")
		w.Write("lib/package.json", `{"name": "lib", "version": "1.0.0", "bin": {"lib": "cli.js"}}`)
		w.Write("lib/cli.js", "#!/usr/bin/env node\nconsole.log('from npm')\n")
		w.Write("package.json", "{}")
		w.Env = append(w.Env, "GO="+strings.TrimSpace(string(goRoot))+"/bin/go",
			"npm_config_offline=true", "npm_config_audit=false")
		testenv.Need(w.t, w.Run("bash", "-c", `"$GO" version`).Status == 0, "a Go installation that any user can read")
		w.expect(w.call(`"$GO" build && ./app && "$GO" run .`), 0, "^from go\nfrom go\n$")
		w.expect(w.call("npm pack -s ./lib && npm install -s ./lib-1.0.0.tgz && npx lib"), 0, "from npm\n$")
		w.expect(w.call("python3 -m venv .venv && . .venv/bin/activate && pip --version"), 0, "/proj/.venv/")
	})
}

func TestStreams(t *testing.T) {
	testenv.NeedLinux(t, "/dev/full")
	w := usual(t)
	w.PlantUsual()
	data := make([]byte, 8<<20)
	rand.Read(data)
	var stdout, stderr bytes.Buffer
	cmd := w.Command("guard", "exec", "--", "sh", "-c", "cat; echo apart >&2")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(data), &stdout, &stderr
	if err := cmd.Run(); err != nil || !bytes.Equal(stdout.Bytes(), data) || stderr.String() != "apart\n" {
		t.Errorf("got %d of %d bytes, %q on standard error, and %v", stdout.Len(), len(data), &stderr, err)
	}
	w.expect(w.Run("bash", "-c", `guard exec -- yes | head -1; echo "${PIPESTATUS[0]}"`), 0, "^y\n141\n$")
	w.expect(w.Run("bash", "-c", `guard exec -- echo lost > /dev/full`), 125, "no space left")
	const leave = "mkdir gone; cd gone; rmdir ../gone; "
	w.expect(w.Run("bash", "-c", leave+`guard exec --without-secrets -- sh -c 'echo hi; cat ../.env' 2>&1`), 1,
		"(?s)hi\n.*Permission denied")
	w.expect(w.Run("bash", "-c", `guard exec -- sh -c 'cat /dev/fd/5/.env' 5<.`), 1, "No such file")
}

// started starts a command, and returns once it has printed its first line.
func (w *world) started(cmd *exec.Cmd) (first string, rest io.Reader) {
	w.t.Helper()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		w.t.Fatal(err)
	}
	lines := bufio.NewReader(out)
	first, _ = lines.ReadString('\n')
	return strings.TrimSpace(first), lines
}

// A signal arrives once, whether it is sent to guard or to its process group.
func TestSignals(t *testing.T) {
	// The program prints each signal that it gets. After the first it waits a moment, in case that comes again.
	const count = `perl -e '$|=1; $SIG{$_} = sub { print $got = "$_[0]\n" } for qw(INT TERM HUP USR1); print "ready\n";
		select undef, undef, undef, .01 until $got; select undef, undef, undef, .2; exit 7'`
	w := usual(t)
	for name, signal := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "USR1": syscall.SIGUSR1,
	} {
		for _, sign := range []int{1, -1} {
			cmd := w.Command("guard", "exec", "--", "bash", "-c", "exec "+count)
			_, out := w.started(cmd)
			_ = syscall.Kill(sign*cmd.Process.Pid, signal)
			got, _ := io.ReadAll(out)
			_ = cmd.Wait()
			if string(got) != name+"\n" || cmd.ProcessState.ExitCode() != 7 {
				t.Errorf("%s to %d: the command got %q and ended with %v", name, sign, got, cmd.ProcessState)
			}
		}
	}
	// The client signals its shell's group.
	cmd := w.Command("bash", "-c", w.clientScript(":", claude.Line(testenv.Guard)+"\n"+count))
	_, out := w.started(cmd)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	if got, _ := io.ReadAll(out); string(got) != "TERM\n" {
		t.Errorf("in a call, the command got %q", got)
	}
	_ = cmd.Wait()
}

func TestKillLeavesNothing(t *testing.T) {
	w := usual(t)
	cmd := w.Command("guard", "exec", "--", "bash", "-c", `sleep 600 & echo $$ $! $PPID; wait`)
	pids, _ := w.started(cmd)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	for pid := range strings.FieldsSeq(pids) {
		testenv.Eventually(t, "the end of "+pid, func() bool { return !alive(pid) })
	}
}

func TestBackgroundServer(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/out/go", "")
		secret := w.Plant("~/.vault-token", "%s")
		// The client gives a call a file for its output.
		w.Write("~/out/server.sh", `until [ -s ~/out/go ]; do sleep .01; done
			cat ~/out/go; echo .env | xargs cat; guard env; exec sleep 600`)
		w.Sh(`guard exec -- bash -c 'nohup bash ~/out/server.sh & echo $! $PPID > ~/out/pids' > ~/out/log 2>&1`)
		server, supervisor, _ := strings.Cut(strings.TrimSpace(w.Read("~/out/pids")), " ")

		// After the call it is still confined, filtered and served.
		w.Write("~/out/go", "later "+secret+"\n")
		var log testenv.Result
		testenv.Eventually(w.t, "the server's output", func() bool {
			log.Out = w.Read("~/out/log")
			return strings.Contains(log.Out, "API_KEY=")
		})
		w.expect(log, 0, `later \[guard-redacted:.vault-token]\n.*Permission denied\nPORT=3000`)

		// The next call can end it, and then the supervisor goes too.
		w.expect(withoutNotes(w.Confined("kill "+server)), 0, "^$")
		testenv.Eventually(w.t, "the supervisor's end", func() bool { return !alive(supervisor) })

		// A server with output of its own does not keep a pipe open.
		pid := strings.TrimSpace(w.Confined("sleep 600 >/dev/null 2>&1 & echo $!").Out)
		if n, err := strconv.Atoi(pid); err != nil || syscall.Kill(n, syscall.SIGKILL) != nil {
			w.t.Errorf("no server %q", pid)
		}
	})
}

func TestOrdinaryWork(t *testing.T) {
	testenv.NeedPrograms(t, "gcc")
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("a.c", "#include <stdio.h>\nint main() { puts(\"built\"); }\n")
		w.expect(w.Confined("gcc a.c && ./a.out"), 0, "^built\n$")
		w.expect(w.Confined(`set -e; mkdir node_modules ~/.cache
			echo x > node_modules/f; echo y > ~/.cache/f; cat node_modules/f ~/.cache/f
			ln a.c ~/.config/link; mv ~/.config/link ~/link; perl -e 'rename "$ENV{HOME}/link", "link" or die $!'
			rm -r link a.out node_modules`), 0, "^x\ny\n$")

		// A .env that is not ignored is left out, and git says so.
		const commit = "git init -q && mkdir sub && cd sub && git add -A && git commit -qm one"
		w.expect(w.Confined(commit+" && git ls-files :/"), 0, "leaves out .env.*\n.*gitignore\n../a.c\n$")
		const ignore = "echo .env > .gitignore && git add -A && git commit -qm two"
		w.expect(w.Confined(ignore+" && git status --short && git ls-files"), 0, "^.gitignore\na.c\n$")
		if w.Leaks(w.Sh("git log -p --all")) > 0 {
			w.t.Error("a secret was committed")
		}
	})
}

// Landlock alone cannot allow a file that does not exist yet beside one that it denies.
func TestLandlockAloneSaysWhy(t *testing.T) {
	on(t, backedBy("landlock"), func(w *world) {
		w.PlantUsual()
		w.Write("src/a", "")
		w.expect(w.Confined("cd src; mkdir d; echo x > d/f; mv d/f g; cat g; rm g"), 0, "^x\n$")
		w.expect(w.Confined("echo hi > out.txt && cat out.txt"), 1, "only Landlock.*\n.*again")
		w.expect(w.Confined("echo hi > out.txt && cat out.txt"), 0, "^hi\n$")
		w.expect(w.call("cd src"), 0, "^$")
		if got := w.Read("~/cwd"); got != w.Path("src")+"\n" {
			w.t.Errorf("the working directory is %q", got)
		}
	})
}

func TestManyAtOnce(t *testing.T) {
	w := usual(t)
	w.PlantUsual()
	var wg sync.WaitGroup
	for range crowd() {
		wg.Go(func() {
			w.expect(withoutNotes(w.refusing("cat .env 2>/dev/null || guard env")), 0,
				"^PORT=3000\nAPI_KEY=<guard-masked>\n$")
		})
	}
	wg.Wait()
}
