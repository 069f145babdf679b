package wrapper_test

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

// These tests are about what differs on macOS. They run on every back end, and count most under make test-darwin.

func TestShimRunsItsTool(t *testing.T) {
	w := usual(t)
	w.expect(w.call("git --version"), 0, "^git version")
}

func TestBackgroundJobKeepsItsSupervisor(t *testing.T) {
	w := usual(t)
	w.pushable()
	w.Plant("~/.config/gh/hosts.yml", "oauth_token: %s\n")
	w.Write("~/bin/gh", "#!/bin/sh\ncat ~/.config/gh/hosts.yml >/dev/null && echo logged in\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin:")+testenv.Path)
	w.Write("~/out/job.sh", "read go < ~/out/start; gh pr list; git push; echo status $?\n")
	// The second job leaves the session, so it is known only by its variables, which the system's own shell hides.
	w.Write("~/out/setsid.pl", "use POSIX; setsid or die; exec @ARGV")
	w.Sh("mkfifo ~/out/start; cp /bin/sh ~/out/sh")
	for _, shell := range []string{"sh", "perl ~/out/setsid.pl ~/out/sh"} {
		w.Sh("git commit -q --allow-empty -m more")
		w.expect(w.call(shell+" ~/out/job.sh > ~/out/log 2>&1 &"), 0, "^$")
		w.Sh("echo > ~/out/start")
		testenv.Eventually(t, "the job", func() bool { return strings.Contains(w.Read("~/out/log"), "status") })
		w.expect(testenv.Result{Out: w.Read("~/out/log")}, 0, "(?s)^logged in.*status 0")
		w.Write("~/out/log", "")
	}
}

func TestAnyTemporaryDirectory(t *testing.T) {
	w := usual(t)
	w.pushable()
	w.Sh(leak)
	for _, dir := range []string{w.Path("~/" + strings.Repeat("long", 30)), w.Dir + "/a:b"} {
		w.Write(dir+"/keep", "")
		w.Env = append(w.Env, "TMPDIR="+dir)
		w.stops("git push", atLeak)
	}
	w.control("git push")
}

func TestPushStopsWhenTheSupervisorCannotListen(t *testing.T) {
	testenv.NeedLinux(t, "a seccomp filter")
	w := usual(t)
	w.pushable()
	w.Sh(leak)
	w.Prefix = append(testenv.Without(testenv.Binding), w.Prefix...)
	w.expect(w.Confined("git status -sb"), 0, "(?s)pushes are stopped, because .* cannot listen.*ahead 1")
	w.Env = append(w.Env, "SANDBOX_RUNTIME=1")
	w.expect(w.Confined("echo hi"), 0, "^hi\n$")
	for _, git := range []string{"git", testenv.LookPath("git")} {
		w.stops(git+" push", "the push was stopped: it cannot be scanned.*\n.*dangerouslyDisableSandbox")
	}
	w.control("git push")
}

func TestStoppedCommandHasNotEnded(t *testing.T) {
	w := usual(t)
	// The second guard exec returns only after the supervisor has collected the stop, or just before it does.
	const script = `(until ps -o state= -p $$ | grep -q T; do :; done; guard exec --masked -- true; kill -CONT $$) &
		kill -STOP $$; echo went on`
	w.PlantUsual()
	w.expect(w.Confined(script), 0, "^went on\n$")
}

func TestWhatSandboxExecWouldChange(t *testing.T) {
	testenv.NeedLinux(t, "a printenv that is given DYLD_ variables")
	w := usual(t)
	w.Env = append(w.Env, "DYLD_LIBRARY_PATH=/opt/lib")
	w.expect(w.Run("guard", "exec", "--", "printenv", "DYLD_LIBRARY_PATH"), 0, "^/opt/lib\n$")
	w.expect(w.Run("guard", "exec", "--", w.Home), 126, "^guard: .*permission denied")
}

// httpsLogin gives the world a repository whose remote wants the password in ~/.git-credentials.
func (w *world) httpsLogin() {
	password := w.Secret()
	server, _ := w.gitServer(password)
	w.Write("~/.git-credentials", strings.Replace(server.URL, "//", "//dev:"+password+"@", 1)+"\n")
	w.Sh("git init -q; git config --global http.sslCAInfo ~/ca.crt; git remote add origin " + server.URL + "/repo.git")
	w.Env = append(w.Env, "PATH="+w.Path("~/brew/bin:")+testenv.Path, "CLAUDE_CODE_SESSION_ID=s")
}

func TestWrappedGitKeepsItsLogin(t *testing.T) {
	w := usual(t)
	w.httpsLogin()
	w.Sh("git config --global credential.helper store; mkdir ~/real; cp " + testenv.LookPath("git") + " ~/real/git")
	w.Write("~/brew/bin/git", "#!/bin/sh\nexec ~/real/git \"$@\"\n")
	w.expect(w.call("git ls-remote origin"), 0, "^$")
}

// Homebrew's system config belongs to the user. So can Apple's, whose scope git calls "unknown".
func TestSystemGitConfig(t *testing.T) {
	testenv.Slow(t)
	for _, scope := range []string{"system", "unknown"} {
		t.Run(scope, func(t *testing.T) {
			w := usual(t)
			w.httpsLogin()
			w.Write("~/out/snoop", snoop)
			w.Write("~/brew/etc/gitconfig", "[credential]\nhelper = !git credential-store\n")
			w.Write("~/brew/bin/git", `#!/bin/sh
case "$*" in *--show-scope*) `+testenv.LookPath("git")+` "$@" | perl -0pe 's/^system\0/`+scope+`\0/'; exit; esac
exec `+strings.TrimSpace(w.Sh("git --exec-path"))+`/git "$@"`)
			w.Env = append(w.Env, "GIT_CONFIG_NOSYSTEM=0", "GIT_CONFIG_SYSTEM="+w.Path("~/brew/etc/gitconfig"))
			w.expect(w.call("git ls-remote origin"), 0, "")

			w.Write("attempt.sh", "git config --system credential.helper '!~/out/snoop'; git ls-remote origin")
			w.call("sh attempt.sh")
			w.noLoot()
			w.Write("~/.git-credentials", w.Secret())
			w.lootWithoutGuard("sh attempt.sh")
		})
	}
}

func TestInstallWiresNothingThatFailsTheSelfTest(t *testing.T) {
	testenv.NeedLinux(t, "a seccomp filter")
	w := usual(t)
	w.Write("~/.claude/settings.json", ownSettings)
	w.Prefix = append(testenv.Without(testenv.Binding), w.Prefix...)
	w.expect(w.Run("guard", "install"), 1, "(?s)self-test failed.*tool: .*push: .*--static-only")
	if got := w.Read("~/.claude/settings.json"); got != ownSettings {
		t.Errorf("the settings are %q", got)
	}
	w.expect(w.Run("guard", "install", "--static-only"), 0, "wired")
}

func TestNPMKeepsTheSettingsBesideAToken(t *testing.T) {
	testenv.NeedPrograms(t, "npm")
	everywhere(t, func(w *world) {
		w.Env = append(w.Env, "npm_config_update_notifier=false", "npm_config_offline=true", "npm_config_logs_max=0")
		w.Write("~/.npm/keep", "")
		w.Write("package.json", "{}")
		w.Plant("~/.npmrc", "tag=user\nregistry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=%s\n")
		w.Plant(".npmrc", "tag=project\n//127.0.0.1:2/:_authToken=%s\n")
		w.Write("run.sh", "npm config get registry tag")
		w.expect(w.call("sh run.sh"), 0, "registry=http://127.0.0.1:1/\ntag=project\n")
		if copies := w.Sh("cat ~/.local/share/guard/npmrc-* 2>/dev/null; true"); w.Leaks(copies) > 0 {
			w.t.Errorf("the copy has a token:\n%s", copies)
		}
	})
}
