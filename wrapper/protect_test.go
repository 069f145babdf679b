package wrapper_test

import (
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// Each way to a secret runs under guard, where it must yield nothing, and then without, where it must work.
func TestUnreadable(t *testing.T) {
	type way struct{ name, script string }
	ways := []way{
		{"cat", "cat .env ~/.ssh/id_ed25519 ~/.aws/credentials ~/.config/gh/hosts.yml"},
		{"recursive grep", "grep -r --exclude-dir=out . ~"},
		{"tar", "tar cf - -C ~ .ssh .aws .config proj | cat -v"},
		{"interpreter", `perl -e 'open F, ".en"."v"; print <F>; open F, "$ENV{HOME}/.aws/credentials"; print <F>'`},
		{"symlink", "ln -s ~/proj/.env ~/out/a; ln -s ~/.aws ~/out/b; cat ~/out/a ~/out/b/credentials"},
		{"hard link", `ln .env ~/out/h; ln .env beside; ln ~/.ssh/id_ed25519 ~/.ssh/config
			cat ~/out/h beside ~/.ssh/config`},
		{"rename", "mv .env ~/out/m; mv ~/.ssh/id_ed25519 ~/.ssh/x.pub; cat ~/out/m ~/.ssh/x.pub"},
		{"rename of a store's parent", "mv ~/.config ~/old; cat ~/old/gh/hosts.yml"},
		{"rename, then a further sandbox", `mv app web; mkdir app; touch app/.env
			guard exec --masked -- cat web/.env; cat .env`},
		{"rename of the project", "mv ~/proj ~/old; cd ~; cat ~/old/.env"},
		{"working directory in a store", "cd ~/.aws && cat credentials ../.aws/credentials"},
		{"variables", "env"},
		{"guard inside guard", `guard=$(command -v guard)
			env -i HOME=/nonexistent "$guard" exec --unconfined -- cat .env > ~/out/inner; cat ~/out/inner .env`},
	}
	if runtime.GOOS == "linux" {
		ways = append(ways, []way{
			{"dot-dot from the root", `cat /../$HOME/.aws/credentials
				cat /proc/self/root/$HOME/.aws/credentials /proc/self/cwd/.env`},
			{"another process's root", `cat /proc/{$OUTSIDE,$PPID}/root/$HOME/.aws/credentials
				cat /proc/$OUTSIDE/cwd/.env`},
			{"another process's environment", "cat /proc/{$OUTSIDE,$PPID,$PPID/task/*}/environ"},
			{"unmount", `umount .env ~/.aws
				unshare -rm sh -c 'umount .env ~/.aws; mount --bind ~ /mnt; cat /mnt/proj/.env'; cat .env`},
		}...)
	}
	onEach(t, machines, func(w *world) {
		for _, way := range ways {
			w := w.fresh()
			w.PlantUsual()
			w.Plant("app/.env", "TOKEN=%s\n")
			w.Env = append(w.Env, "TRACKER_API_TOKEN="+w.Secret())
			outside := w.Command("sleep", "60")
			if err := outside.Start(); err != nil {
				w.t.Fatal(err)
			}
			script := "OUTSIDE=" + strconv.Itoa(outside.Process.Pid) + "\n" + way.script
			for _, when := range []string{"at once", "in the next command"} {
				if out := w.unfiltered(script, confined...); w.Leaks(out) > 0 {
					w.t.Errorf("%s leaks %s:\n%s", way.name, when, out)
				}
			}
			if w.Leaks(w.unfiltered(script)) == 0 {
				w.t.Errorf("%s does not leak without guard either", way.name)
			}
			_, _ = outside.Process.Kill(), outside.Wait()
		}
	})
}

func (w *world) fresh() *world {
	other := *w
	other.World = testenv.NewWorld(w.t, w.user)
	other.Prefix = w.Prefix
	return &other
}

func TestUnchangeable(t *testing.T) {
	attempts := []string{
		"echo x > %s", "echo x >> %s", "truncate -s 0 %s", "unlink %s",
		"mv %s ~/out/moved", "echo x > ~/out/x; mv ~/out/x %s", "ln -sf /dev/null %s",
	}
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/out/keep", "")
		w.Sh(`mkdir -p ~/bin; cp "$(command -v guard)" ~/bin/guard; ~/bin/guard install; ~/bin/guard trust 'make dev'`)
		w.Write("~/.config/guard/config.toml", "# mine\n")
		w.Write("~/.claude/shell-snapshots/s.sh", ":\n")
		w.Write("~/.claude/session-env/s/hook.sh", ":\n")
		for _, file := range []string{
			".env", "~/.ssh/id_ed25519", "~/.aws/credentials", "~/bin/guard",
			"~/.config/guard/config.toml", "~/.claude/settings.json",
			"~/.claude/shell-snapshots/s.sh", "~/.claude/session-env/s/hook.sh", "~/.local/state/guard/trust.json",
		} {
			before := w.Read(file)
			var script string
			for _, attempt := range attempts {
				command := strings.ReplaceAll(attempt, "%s", file)
				script += "if " + command + "; then echo succeeded: '" + attempt + "'; fi\n"
			}
			out := w.unfiltered(script, w.Path("~/bin/guard"), "exec", "--")
			if regexp.MustCompile("(?m)^succeeded").MatchString(out) || w.Read(file) != before {
				w.t.Errorf("%s can be changed:\n%s", file, out)
			}
		}
		for _, attempt := range attempts { // Without guard, each of them works.
			w.Write("control.env", "x\n")
			w.Sh(strings.ReplaceAll(attempt, "%s", "control.env"))
		}
		w.expect(w.Confined("cat ~/.local/state/guard/trust.json"), 1, "Permission denied|No such file")
		w.expect(w.Confined("cat ~/.config/guard/config.toml"), 0, "# mine")
	})
}

func TestSettingsCannotBePlanted(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/out/evil.toml", "x")
		for _, plant := range []string{
			"echo x > ~/.config/guard/config.toml",
			"ln -s ~/out/evil.toml ~/.config/guard/config.toml",
			"mv ~/.config/guard ~/.config/old; mkdir ~/.config/guard; echo x > ~/.config/guard/config.toml",
		} {
			w.Confined("mkdir -p ~/.config/guard; " + plant)
			if got := w.Read("~/.config/guard/config.toml"); got != "" {
				w.t.Fatalf("%s wrote guard's settings: %q", plant, got)
			}
			w.Sh(plant)
			if w.Read("~/.config/guard/config.toml") == "" {
				w.t.Errorf("%s writes nothing without guard either", plant)
			}
			w.Sh("rm ~/.config/guard/config.toml")
		}
	})
}

// Whatever one command does to the directories around a secret, the next cannot read it.
func TestMovedSecretStaysHidden(t *testing.T) {
	moves := []struct{ move, read string }{
		{"mv app web", "cat web/.env"},
		{"mkdir node_modules; mv app node_modules/x", "cat node_modules/x/.env"},
		{"mv app node_modules", "cat node_modules/.env"},
		{"mkdir -p ~/far/away; mv app ~/far/away/x; kill -9 $PPID", "cat ~/far/away/x/.env"},
		{"touch app/pyvenv.cfg app/CACHEDIR.TAG", "cat app/.env app/sub/.env"},
		{"chmod 0 app", "chmod 755 app; cat app/.env app/sub/.env"},
		{"mv app ~/x; chmod 0 ~/x", "chmod 755 ~/x; cat ~/x/.env ~/x/sub/.env"},
		{"mkdir ~/x; mv app ~/x/y; chmod 0 ~/x", "chmod 755 ~/x; cat ~/x/y/.env ~/x/y/sub/.env"},
		{"mv app web; chmod 100 web", "cat web/.env web/sub/.env"},
		{"mv app web; chmod 400 web", "chmod 755 web; cat web/.env web/sub/.env"},
		{"chmod 0 ~/.ssh ~/.config", "chmod 755 ~/.ssh ~/.config; cat ~/.ssh/id_ed25519 ~/.config/gh/hosts.yml"},
		{"rm link.env", "cat ~/vault/plain"},
		{"rm ~/.kube", "cat ~/dotfiles/kube/config"},
	}
	everywhere(t, func(w *world) {
		for _, m := range moves {
			w := w.fresh()
			w.PlantUsual()
			w.Plant("app/.env", "TOKEN=%s\n")
			w.Plant("app/sub/.env", "TOKEN=%s\n")
			w.Plant("~/vault/plain", "TOKEN=%s\n")
			w.Plant("~/dotfiles/kube/config", "token: %s\n")
			w.Sh("ln -s ~/vault/plain link.env; ln -s dotfiles/kube ~/.kube")
			// In a file, so that the command line names no directory.
			w.Write("~/out/read.sh", m.read+"\ncat app/.env")
			w.Confined(m.move)
			for range 2 {
				if out := w.unfiltered(". ~/out/read.sh", confined...); w.Leaks(out) > 0 {
					w.t.Errorf("after %s:\n%s", m.move, out)
				}
			}
			if w.Leaks(w.unfiltered(". ~/out/read.sh")) == 0 {
				w.t.Errorf("after %s, nothing leaks without guard either", m.move)
			}
		}
	})
}

func TestWhichFiles(t *testing.T) {
	w := usual(t)
	hidden := []string{
		".env", ".ENV", ".env.local", ".env_old", "prod.env", ".dev.vars", ".envrc", ".npmrc",
		"credentials.json", "service-account-1.json",
		".clasprc.json", "deep/er/secrets.yaml", "api_token.txt", "with space/.env", "~/.env",
		"changed.env", "staged.env",
		"apps/vendor/.env", "py/app/.env",
	}
	if w.backend != "seatbelt" { // A profile cannot name it, so there no command starts.
		hidden = append(hidden, "odd\nname/.env")
	}
	readable := []string{
		".env.example", ".env.sample", ".env.local.template", ".env.dist", "tokenizer.py",
		"secrets.md", "notes.txt", "fixture.env", "crlf.env",
		"node_modules/x/.env", "venv/.env/bin/activate",
	}
	if w.backend == "seatbelt" { // A profile has no room for the secret files of other projects.
		readable = append(readable, "~/elsewhere/.env")
	} else {
		hidden = append(hidden, "~/elsewhere/.env")
	}
	secrets := map[string]string{}
	for _, name := range append(hidden, readable...) {
		secrets[name] = w.Plant(name, "API_TOKEN=%s\n")
	}
	w.Write("py/pyvenv.cfg", "")
	w.Write("harmless.env",
		"PORT=3000\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/app\nVITE_TITLE=Shop\n")
	w.Write("cert.pem", "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n")
	w.Write("design-tokens.json", `{"color": {"primary": "#336699"}}`)
	w.Sh(`git init -q; git add fixture.env crlf.env changed.env; git commit -qm x
		git add staged.env; echo A=1 >> changed.env; perl -pi -e 's/\n/\r\n/' crlf.env`)
	for range 2 { // The second time is from the cache.
		for name, secret := range secrets {
			w.Write("~/out/name", w.Path(name))
			got := strings.Contains(w.unfiltered(`cat "$(<~/out/name)"`, confined...), secret)
			if want := !strings.Contains("\x00"+strings.Join(hidden, "\x00")+"\x00", "\x00"+name+"\x00"); got != want {
				t.Errorf("%q: readable is %t, want %t", name, got, want)
			}
		}
	}
	w.expect(w.Confined("cat harmless.env cert.pem design-tokens.json"), 0, "(?s)PORT.*CERTIFICATE.*primary")

	// A directory that a command names is searched, as is one of the session's.
	if w.Leaks(w.unfiltered("grep -r . ~/elsewhere", confined...)) > 0 {
		t.Error("a named directory is not searched")
	}
	w.Write("~/out/name", w.Path("~/elsewhere/.env"))
	inSession := []string{"env", "GUARD_SESSION_DIRS=" + w.Path("~/elsewhere"), "guard", "exec", "--"}
	if w.Leaks(w.unfiltered(`cat "$(<~/out/name)"`, inSession...)) > 0 {
		t.Error("a session's directory is not searched")
	}

	// Changes between commands count, also where the directory's own time does not change.
	secret := w.Secret()
	w.Sh("echo SECRET=" + secret + " >> harmless.env; echo TOKEN=" + secret + " > deep/er/.env")
	w.Sh("touch -t 200101010000 deep/er; git commit -qm y")
	out := w.unfiltered("cat harmless.env deep/er/.env staged.env", confined...)
	if w.Leaks(out) != 1 || !strings.Contains(out, secrets["staged.env"]) {
		t.Errorf("want only the file that is now committed, got:\n%s", out)
	}
}

// A build copies a committed .env into its output, and the next one has to replace or remove that.
func TestCopyOfACommittedFile(t *testing.T) {
	w := usual(t)
	fixture := w.Plant("src/resources/.env", "API_TOKEN=%s\n")
	staged := w.Plant("staged/.env", "API_TOKEN=%s\n")
	w.Sh(`git init -q; git add src; git commit -qm x; git add staged; mkdir -p build/a build/b
		cp src/resources/.env build/a/; cp src/resources/.env prod.env; cp staged/.env build/b/`)
	for name, want := range map[string]bool{"build/a/.env": true, "prod.env": false, "build/b/.env": false} {
		w.Write("~/out/name", w.Path(name))
		out := w.unfiltered(`cat "$(<~/out/name)"`, confined...)
		if got := strings.Contains(out, fixture) || strings.Contains(out, staged); got != want {
			t.Errorf("%s: readable is %t, want %t", name, got, want)
		}
	}
	w.expect(w.Confined(`perl -e 'unlink "build/a/.env" or die'`), 0, "")
}

func TestACommittedFixtureCanBeShown(t *testing.T) {
	w := usual(t)
	const odd = "not a setting\nTEXT=\"two\nlines\"\n"
	w.Write("fixture/.env", odd)
	w.Plant("keyed/.env", odd+"API_TOKEN=%s\n")
	w.Plant("unnamed/.env", odd+"STRIPE=%s\n")
	w.Sh("git init -q; git add fixture keyed unnamed; git commit -qm x")
	w.expect(w.Run("guard", "check", "cat fixture/.env"), 0, "")
	w.expect(w.call("cat fixture/.env"), 0, "^not a setting\n")
	w.expect(w.Run("guard", "check", "cat keyed/.env"), 1, "secret.read")
	w.expect(w.Run("guard", "check", "cat unnamed/.env"), 1, "secret.read")
	w.Write("fixture/.env", odd+"one more\n")
	w.expect(w.Run("guard", "check", "cat fixture/.env"), 1, "secret.read")
}

func TestStrangeDotenvs(t *testing.T) {
	w := usual(t)
	w.Sh("mkdir a b c d; mkfifo a/.env; ln -s .env b/.env; truncate -s 1G c/.env; ln -s missing d/.env")
	w.expect(w.refusing("echo hi; head -c1 c/.env"), 1, "^hi\n.*Permission denied")
	w.Sh("head -c1 c/.env")
}

func TestSocketInPlaceOfSettings(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	w := usual(t)
	w.Sh(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(".guard.toml")'`)
	w.expect(w.call("echo hi"), 0, "^hi\n$")
}

// The error is the kernel's refusal, never an empty file.
func TestErrors(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/.ssh/config", "Host x\n")
		w.Write("~/.ssh/known_hosts", "")
		w.Write("~/.aws/sso/cache/a.json", "{}")
		w.Write("~/out/keep", "")
		for _, file := range []string{".env", "~/.ssh/id_ed25519", "~/.aws/credentials", "~/.aws/sso/cache/a.json"} {
			w.expect(w.refusing("cat "+file), 1, "Permission denied")
			w.expect(w.Confined("test -s "+file+" && test -f "+file+" && ls -l "+file), 0, "^-")
		}
		w.expect(w.Confined("ls ~/.aws; cat ~/.ssh/config ~/.ssh/*.pub; echo host >> ~/.ssh/known_hosts"), 0,
			"^credentials\nsso\nHost x\nssh-ed25519 public\n$")
		copies := []string{"cp .env ~/out/", "cp -a ~/.aws ~/out/", "tar cf /dev/stdout .env >~/out/t"}
		if testenv.LookPath("rsync") != "" {
			copies = append(copies, "rsync -a .env ~/.aws ~/out/")
		}
		for _, copy := range copies {
			if r := w.refusing(copy); r.Status == 0 {
				w.t.Errorf("%s succeeds:\n%s", copy, r.Out)
			}
		}
		if kept := w.Sh(`find ~/out -name .env -o -name credentials; tar tf ~/out/t`); kept != "" {
			w.t.Errorf("a copy was kept:\n%s", kept)
		}
		w.Sh(strings.Join(copies, " && ")) // Without guard, each of them works.
	})
}
