//go:build !simdarwin

package wrapper_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"guard/internal/atopen"
	"guard/internal/discover"
	"guard/internal/testenv"
)

func TestStopAtTheOpen(t *testing.T) {
	onEach(t, backedBy("mounts", "broker"), func(w *world) {
		w.Plant(".env", "BUILD_DIR=build\nAPI_KEY=%s\n")
		for _, load := range []string{
			"source .env",
			"trap 'touch next' EXIT TERM; . ./.env",
			"export $(grep -v '^#' .env | xargs)",
			"cat .env | { read -r line; touch next; }",
			`perl -e 'open F, ".env"; open F, ">next"'`,
			"(cat <.env) 2>&1 | tail -1",
			"cat .env & wait",
		} {
			w.expect(w.Confined(load+"\ntouch next"), atopen.StatusStopped,
				`(?s)stopped as it opened \.env.*--without-secrets`)
			if _, err := os.Stat(w.Path("next")); err == nil {
				w.t.Fatalf("%s: the script reached its next line", load)
			}
		}
		w.expect(w.Run("guard", "log", "--exit-code"), 3, `(?s)deny +secret\.load.*stopped as it opened \.env`)
		w.Write("load.sh", "#!/bin/bash\nsource .env\necho \"dir=$BUILD_DIR.\"\n")
		w.expect(w.Run("./load.sh"), 0, `dir=build\.`)
		w.expect(w.Run("guard", "exec", "--without-secrets", "--", "./load.sh"), 0,
			`(?s)dir=\..*bash could not read it`)
		w.expect(w.call("guard exec --without-secrets -- ./load.sh 2>&1 | tail -1"), 0,
			`(?s)^dir=\..*could not read it`)
		w.expect(w.Run("guard", "exec", "--masked", "--", "./load.sh"), 0,
			`(?s)dir=build\..*placeholders: API_KEY in \.env`)
	})
}

var stopRuns = flag.Int("stop-runs", 10, "how often TestCompiledProgramNeverGoesOn runs its program")

func TestCompiledProgramNeverGoesOn(t *testing.T) {
	testenv.NeedPrograms(t, "gcc")
	exactly(t, func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		w.Write("main.c", "#include <fcntl.h>\n#include <unistd.h>\n"+
			`int main(void) { open(".env", O_RDONLY); return write(1, "next line\n", 10) != 10; }`+"\n")
		w.Sh("gcc -o server main.c")
		w.expect(w.Run("guard", "exec", "--without-secrets", "--", "./server"), 0, "next line")
		for range *stopRuns {
			r := w.Run("guard", "exec", "--", "./server")
			if r.Status != atopen.StatusStopped || strings.Contains(r.Out, "next line") {
				w.t.Fatalf("status %d:\n%s", r.Status, r.Out)
			}
		}
	})
}

func TestWalkersGoOn(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("README", "see .env for API_KEY\n")
		for _, walk := range []string{
			"grep -r API_KEY .", "grep -rn .env .", "find . -type f | xargs cat", "tar cf - . | tar xOf -",
			"cp -r . ../copy; cat ../copy/README",
		} {
			w.expect(w.Confined("{ "+walk+"; } 2>/dev/null | tail"), 0,
				`see \.env for API_KEY\nguard: \.env holds secrets, so \w+ could not read it[^\n]*\n$`)
		}
		w.expect(w.Confined("{ echo A=1 >>.env; } 2>/dev/null; stat -c %a .env"), 0, `(?s)^600\n.*guard env set`)
	})
}

func TestViewOrRealFileWhereverAProgramStarts(t *testing.T) {
	exactly(t, func(w *world) {
		secret := w.Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
		const copyEnv = "#!/bin/sh\n. ./.env; echo \"$PORT $API_KEY\" >seen\n"
		w.Write("node_modules/.bin/jest", copyEnv)
		w.Write("seed.sh", copyEnv)
		w.Write("outer.pl", "exit(system(@ARGV) >> 8)")
		w.expect(w.Run("guard", "exec", "--", "perl", "outer.pl", "node_modules/.bin/jest"), 0, "placeholders: API_KEY")
		if seen := w.Read("seen"); !strings.HasPrefix(seen, "3000 guard-masked") {
			w.t.Errorf("a test runner saw %q", seen)
		}
		w.expect(w.Run("guard", "exec", "--", "perl", "outer.pl", "./seed.sh"), atopen.StatusStopped, "stopped")
		w.Sh("git init -q && guard trust --project")
		w.expect(w.Run("guard", "exec", "--", "perl", "outer.pl", "./seed.sh"), 0, "^$")
		if seen := w.Read("seen"); seen != "3000 "+secret+"\n" {
			w.t.Errorf("a trusted program saw %q", seen)
		}
	})
}

func TestStoreLooksLoggedOut(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ID=s")
		w.Write("login.py", "import configparser, os\nc = configparser.ConfigParser()\n"+
			"c.read_file(open(os.path.expanduser('~/.aws/credentials')))\nprint(c.sections())\n")
		w.expect(w.Run("python3", "login.py"), 0, `^\['default'\]`)
		w.expect(w.Confined("python3 login.py"), 0, `^\[\]\nguard: python3 found no login in ~/\.aws`)
		w.expect(w.Confined("python3 login.py"), 0, `^\[\]\n$`)
	})
}

func TestStopLeavesNothingBehind(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		w.Sh("git init -q; echo .env >.gitignore; echo 1 >file; git add .; git commit -qm one; echo 2 >file")
		w.Write(".git/hooks/pre-commit", "#!/bin/sh\nls .git/index.lock || exit\n. ./.env\n")
		const script = "setsid sleep 600 & echo $! >pid; git commit -qam two"
		w.expect(w.Confined(script), atopen.StatusStopped, `(?s)index\.lock.*stopped`)
		pid, _ := strconv.Atoi(strings.TrimSpace(w.Read("pid")))
		state, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
		if pid == 0 || strings.Contains(string(state), ") S ") {
			_ = syscall.Kill(max(pid, 1<<30), syscall.SIGKILL)
			w.t.Errorf("a process is left: %s", state)
		}
		if out := w.Sh("find .git -name '*.lock'; git log --format=%s"); out != "one\n" {
			w.t.Errorf("the repository has:\n%s", out)
		}

		// The terminal is the command's own if the output goes elsewhere.
		testenv.NeedPrograms(w.t, "script")
		w.Write("tty.sh", "before=$(stty -g)\nguard exec -- sh -c 'stty raw -echo; . ./.env' >/dev/null\n"+
			`echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored`)
		w.expect(w.Run("script", "-qec", "sh tty.sh", "/dev/null"), 0, `status 77\s+restored`)
		w.expect(w.Run("script", "-qec", "guard exec -- sh -c 'stty raw; . ./.env'", "/dev/null"),
			atopen.StatusStopped, "stopped")
	})
}

func TestBackgroundStopIsToldToTheNextCall(t *testing.T) {
	exactly(t, func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		w.Sh("mkfifo go gone")
		w.expect(w.Confined("(read -r _ <go; exec 3>gone; . ./.env; touch next) >/dev/null 2>&1 &"), 0, "^$")
		w.expect(w.Confined("echo >go; cat gone; test ! -e next"), 0,
			`in the background, .* stopped as it opened \.env`)
	})
}

// A call that the agent runs in the background is stopped like any other, but nobody may read its output.
func TestStopIsToldToTheNextCallUnlessThatIsItsRetry(t *testing.T) {
	w := usual(t).inSession()
	w.Plant(".env", "API_KEY=%s\n")
	w.Write("serve", "#!/bin/sh\n. ./.env\n")
	w.Write("seed", "#!/bin/sh\n. ./.env\n")
	w.expect(w.call("./serve"), atopen.StatusStopped, "stopped")
	w.expect(w.call("true | cat"), 0, `^guard: in an earlier call, \./serve was stopped as it opened \.env.*\n$`)
	w.expect(w.call("true"), 0, "^$")

	w.expect(w.call("./seed"), atopen.StatusStopped, "stopped")
	w.expect(w.approve("./seed --all", "loads .env"), 0, "^$")
	w.expect(w.call("true"), 0, "^$")

	// Nor is it told to an agent that has the call's output, or to another session.
	w.Write("job", "#!/bin/sh\n. ./.env\n")
	result := `"PostToolBatch","tool_calls":[{"tool_response":` + jsonText(w.call("./job").Out) + "}]"
	w.Finish(w.hookCommand(result))
	w.expect(w.call("true"), 0, "^$")
	w.expect(w.call("perl -e 'system q(./job)'"), atopen.StatusStopped, "stopped")
	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ID=other")
	w.expect(w.call("true"), 0, "^$")
}

func TestStopPromisesNoPromptThatWouldNotCome(t *testing.T) {
	w := usual(t).inSession()
	w.Plant(".env", "API_KEY=%s\n")
	stop := func(script, want string) {
		t.Helper()
		w.Write(script, "#!/bin/sh\n. ./.env\n")
		result := w.call("./" + script)
		w.expect(result, atopen.StatusStopped, want)
		if promises := strings.Contains(result.Out, "is asked"); promises != strings.Contains(want, "is asked") {
			t.Errorf("%s: %s", script, result.Out)
		}
	}
	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ATTENDED=0")
	stop("unattended", `(?s)nobody can be asked.*--without-secrets.*guard trust`)
	w.expect(w.call("true"), 0, "in an earlier call, .*nobody can be asked")

	w.Env = append(w.Env, "CLAUDE_CODE_SESSION_ATTENDED=1")
	stop("attended", "the user is asked")

	w.Write("~/.config/guard/config.toml", "[rules]\n\"grant.secret\" = \"deny\"\n")
	stop("forbidden", "settings forbid")
}

func TestTextToolsReadTheMaskedFile(t *testing.T) {
	exactly(t, func(w *world) {
		w.inSession().Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
		const note = `guard: \w+ read \.env with the secret values masked\n$`
		for command, want := range map[string]string{
			"wc -l .env":                            "2 .env",
			"stat -c %a .env; tail -1 .env | wc -l": "600\n1",
			"wc -l <.env":                           "2",
			"grep -q ^API_KEY= .env && echo set":    "set",
			"bash -c 'cut -d= -f1 .env' | tail -1":  "API_KEY",
			"echo :$(grep PORT .env | cut -c6-)":    ":3000",
		} {
			w.expect(w.call(command), 0, "^"+want+"\n"+note)
		}
		// guard takes this awk program to print names alone. It is wrong, and the mask makes up for that.
		w.call("awk -F= '/KEY/; {print $1}' .env >out")
		if out := w.Read("out"); !strings.Contains(out, "API_KEY=<guard-masked>") {
			w.t.Errorf("awk wrote %q", out)
		}
		// The same tool in a script may feed the script's variables.
		w.Write("load.sh", "export $(grep . .env); touch next")
		w.expect(w.call("grep -c . .env; sh load.sh"), atopen.StatusStopped, `^2\nguard: sh load\.sh was stopped`)

		w.Write("query", "#!/bin/sh\necho ${#1}\n")
		const picks = `./query "$(grep ^API_KEY .env | cut -d= -f2)"`
		w.expect(w.approve(picks, "a Yes covers `./query`"), 0, "^29\n")
		w.expect(w.call(picks), 0, "^29\n$")
		for _, command := range []string{"cat .env", "grep KEY .env", "echo $(grep KEY .env)"} {
			if d := w.hook(command); d.Verdict != "deny" {
				w.t.Errorf("%s: the hook says %+v", command, d)
			}
		}
	})
}

func TestNoTextToolRunsOnAnUnreadableFile(t *testing.T) {
	w := blind(t)
	w.Plant(".env", "API_KEY=%s\n")
	w.expect(w.call("grep -qs API_KEY .env || echo unset"), 125, "^guard: .env holds secrets(?s:.*)guard env .env\n$")
}

// A shell stands in for Turbo, which is known by its name and by a message in its program.
func TestTurboHashesWithoutAStop(t *testing.T) {
	on(t, backedBy("broker"), func(w *world) {
		w.Plant(".env", "API_KEY=%s\n")
		w.Write("turbo.json", `{"globalDependencies": [".env"]}`)
		w.Write("hash.sh", `read -r line <.env; echo "$line"; echo "$TURBO_CACHE_DIR"`)
		w.Sh("mkdir ~/old ~/new; cp /bin/bash ~/old/turbo; cp /bin/bash ~/new/turbo")
		w.Sh("echo input changed while opening >>~/new/turbo")
		w.expect(w.Confined("~/old/turbo hash.sh"), 0, "^# hidden by guard")

		first := w.Confined("~/new/turbo hash.sh")
		w.expect(first, 0, `No such file or directory\n\n\.turbo/cache/guard-\w+\n$`)
		w.expect(w.Confined("~/new/turbo hash.sh"), 0, regexp.QuoteMeta(first.Out))
		w.Sh("echo PORT=1 >>.env")
		if w.Confined("~/new/turbo hash.sh").Out == first.Out {
			w.t.Error("the cache is the same after a change of .env")
		}
		w.expect(w.Confined("TURBO_CACHE_DIR=mine ~/new/turbo hash.sh"), atopen.StatusStopped, "stopped")
	})
}

func TestOtherProjects(t *testing.T) {
	on(t, backedBy("mounts", "broker", "landlock"), func(w *world) {
		w.Plant("~/work/deep/er/api/.env", "API_KEY=%s\n")
		w.Plant("~/other/.env", "API_KEY=%s\n")
		w.Write("~/other/Makefile", "all:\n\t@cat .env\n")
		w.Write("Makefile", "all:\n\t@$(MAKE) -C ../other\n")
		w.Write("walk.sh", "#!/bin/sh\nfind \"$HOME\" -name .env -exec cat {} +\n")
		for _, script := range []string{"make", "./walk.sh"} {
			if w.Leaks(w.unfiltered(script)) == 0 {
				w.t.Errorf("%s leaks nothing without guard", script)
			}
			if out := w.unfiltered(script, confined...); w.Leaks(out) > 0 {
				w.t.Errorf("%s leaks:\n%s", script, out)
			}
		}
	})
}

func TestLargeSearch(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	w.DiskFor("../../work", 2*discover.MaxOtherDirs) // It is outside the home directory, so no index covers it.
	w.Sh(fmt.Sprint("cd ../../work; seq ", discover.MaxOtherDirs, " | xargs mkdir"))
	w.Plant("../../work/9999/deep/.env", "API_KEY=%s\n")
	w.expect(w.Run("guard", "exec", "--", "grep", "-rc", "API_KEY", "../../work"), 2, "Permission denied")
}

func TestWithoutFUSE(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, row := range []struct {
		without []testenv.Feature
		backend string
		status  int
	}{
		{backend: "broker", status: atopen.StatusStopped},
		{without: []testenv.Feature{testenv.Listener}, backend: "mounts", status: 1},
		{without: []testenv.Feature{testenv.Landlock}, backend: "mounts", status: 1},
	} {
		t.Run(fmt.Sprint(row.without), func(t *testing.T) {
			t.Parallel()
			w := &world{World: testenv.NewWorld(t, testenv.Ordinary), t: t}
			w.Prefix = testenv.Without(row.without...)
			w.RemoveFUSE()
			w.Plant(".env", "API_KEY=%s\n")
			const notWired = 1
			w.expect(w.Run("guard", "doctor", "--json"), notWired, `"backend": ?"`+row.backend+`"(?s:.*)FUSE`)
			w.expect(w.Confined("cat .env"), row.status, `guard: .*\.env`)
		})
	}
}

// A script stands in for Gradle's daemon, which a call starts and a later one uses.
func TestBuildDaemons(t *testing.T) {
	w := usual(t)
	w.Plant(".env", "API_KEY=%s\n")
	w.Write("daemon.sh", "read -r _ <go; exec 3>gone; . ./.env")
	w.Write("build.sh", "echo >go; cat gone; exit 1")
	w.Sh("mkfifo go gone; mkdir ~/.gradle")
	w.Confined("sh daemon.sh org.gradle.launcher.daemon.bootstrap.GradleDaemon >/dev/null 2>&1 &")
	w.expect(w.call("sh build.sh"), atopen.StatusStopped, `^guard: sh build\.sh was stopped`)
	if d := w.hook("sh build.sh"); d.Verdict != "ask" {
		t.Errorf("the next time, the hook says %+v", d)
	}

	// A pipe hides the client's failure, and other programs share its line.
	w.Write("bin/gradle", "#!/bin/sh\necho >go; cat gone; exit 1\n")
	w.Confined("sh daemon.sh org.gradle.launcher.daemon.bootstrap.GradleDaemon >/dev/null 2>&1 &")
	w.expect(w.call("bin/gradle run | tail; perl -e 1"), atopen.StatusStopped, `^guard: gradle run was stopped`)

	// A stop that no call was waiting for is not put down to the next one that fails.
	w.Confined("sh daemon.sh org.gradle.launcher.daemon.bootstrap.GradleDaemon >/dev/null 2>&1 &")
	w.Sh("echo >go; cat gone")
	w.Write("fail.sh", "exit 1")
	w.expect(w.call("sh fail.sh"), 1, "^$")

	w.Env = append(w.Env, "GRADLE_OPTS=-Xmx1g")
	for flag, want := range map[string]string{
		"--redact":    `^-Xmx1g \S*registry.base=\S*/daemon/guard'?\n$`,
		"--masked":    `^-Xmx1g \S*registry.base=\S*/daemon/guard-masked'?\n$`,
		"--with=.env": `^-Xmx1g -Dorg.gradle.daemon=false .*registry.base=\S*/guard-daemons-`,
	} {
		w.expect(w.Run("guard", "exec", flag, "--", "printenv", "GRADLE_OPTS"), 0, want)
	}
}
