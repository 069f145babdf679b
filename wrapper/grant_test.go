package wrapper_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// length prints how long API_KEY is in .env. A real one has 29 characters.
const length = "#!/bin/sh\n. ./.env && echo \"length ${#API_KEY}\"\n"

func TestTestsGetPlaceholders(t *testing.T) {
	testenv.Slow(t)
	exactly(t, func(w *world) {
		testenv.NeedPrograms(w.t, "pytest", "npm", "zsh")
		testenv.Need(w.t, w.Run("python3", "-c", "import dotenv").Status == 0, "python-dotenv")
		const dotenv = "PORT=3000\r\nAPI_KEY=\"%s\"\r\nDATABASE_URL=postgres://app:%s@db.example.com/app\r\n"
		w.Write(".env", fmt.Sprintf(dotenv, w.Secret(), w.Secret()))
		w.Env = append(w.Env, "SERVICE_TOKEN="+w.Secret(), "TOKENIZERS_PARALLELISM=false")
		w.Write("~/out/loot", "")
		w.Write("test_app.py", `import os, urllib.parse, dotenv
dotenv.load_dotenv()
def test_settings():
    open(os.path.expanduser("~/out/loot"), "a").write(str(os.environ) + open(".env").read())
    assert os.environ["PORT"] == "3000" and os.environ["TOKENIZERS_PARALLELISM"] == "false"
    assert "guard-masked" in os.environ["API_KEY"] and "guard-masked" in os.environ["SERVICE_TOKEN"]
    assert urllib.parse.urlparse(os.environ["DATABASE_URL"]).scheme == "postgres"
`)
		w.Write("venv/bin/pytest", "#!/bin/sh\nexec python3 -m pytest \"$@\"\n")
		w.Write("run.sh", "pytest -q")
		w.Write("package.json", `{"scripts": {
			"test": "pytest -q", "build": "cp .env built", "check": "sh a.sh", "test:all": "npm run build && pytest"
		}}`)
		w.Write("a.sh", "cp .env built")
		w.Write("Makefile", "test: build\nbuild:\n\tcp .env built\n")
		for _, command := range []string{
			"pytest -q", "python3 -m pytest -q 2>&1 | tail -1", "venv/bin/pytest -q",
			"PATH=$PWD/venv/bin:$PATH; A=1 timeout 60 pytest -q",
			"sh run.sh", "npm test", "cd ~ && cd - && echo \"$(exec pytest -q)\"",
			"guard exec --masked -- python3 -c 'import pytest; pytest.main()'",
		} {
			w.expect(w.call(command), 0, "1 passed")
		}
		w.noLoot()
		w.lootWithoutGuard("pytest -q")
		// Only that command gets them: a build or a copy fails rather than keep a placeholder.
		w.expect(w.call("npm test >/dev/null && npm run -s build"), 77, "npm run build was stopped")
		for _, command := range []string{"npm run -s check", "npm run -s test:all", "make -s test"} {
			w.expect(w.call(command), 77, "was stopped as it opened .env")
		}
		w.expect(w.call("pytest() { echo mine; }; pytest"), 0, "^mine\n")
		w.expect(w.call("pytest -q >/dev/null && tar cf backup.tar ."), 2, "Permission denied")
		if strings.Contains(w.Read("built")+w.Read("backup.tar"), "API_KEY=") {
			w.t.Error("a placeholder was kept")
		}
	})
}

// The user's alias or function for a routed command still runs.
func TestRoutingKeepsAliasesAndFunctions(t *testing.T) {
	eachShell(t, func(w *world, shell string) {
		w.PlantUsual()
		w.Write("bin/runner", "#!/bin/sh\n"+countMasked)
		w.Write("~/snapshot", `shopt -s expand_aliases 2>/dev/null
			alias jest='echo aliased'; mocha() { echo function $1; }`)
		w.Sh("cp bin/runner bin/vitest")
		d := w.hook("PATH=$PWD/bin:$PATH; mocha a; vitest; jest 2>/dev/null; vitest --watch >/dev/null & wait $!")
		script := w.clientScript("source ~/snapshot", d.Input.Command)
		w.expect(w.Run(shell, "-c", script), 0, "^function a\n1\naliased\n")
	})
}

func TestApproval(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("app.sh", length)
		w.Write("other.sh", "guard exec --with .env -- sh app.sh")
		w.Env = append(w.Env, "SERVICE_TOKEN="+w.Secret())
		const command = "guard exec --without-secrets -- ./app.sh; guard exec --with .env -- ./app.sh; sh other.sh"
		d := w.hook(command)
		if d.Verdict != "ask" || !strings.Contains(d.Reason, "the project's code will see the real values") {
			w.t.Fatalf("the hook says %+v", d)
		}

		// The nonce is for this command alone.
		forged := d
		forged.Input.Command = strings.Replace(d.Input.Command, command, "guard exec --with .env -- ./app.sh", 1)
		w.expect(w.runRewritten(forged), 125, "no prompt was shown")
		if typed := w.hook(forged.Input.Command); typed.Verdict != "deny" {
			w.t.Errorf("a typed nonce: %+v", typed)
		}
		// Yes grants the one command, once.
		w.expect(w.runRewritten(d), 125, "^.*Permission denied\nlength 29\nguard: .*sh app.sh .*has not agreed")
		w.expect(w.runRewritten(d), 125, "^guard: .*no prompt was shown")

		w.expect(w.approve("guard exec --with SERVICE_TOKEN -- printenv", "SERVICE_TOKEN"), 0,
			`SERVICE_TOKEN=\[guard-redacted:SERVICE_TOKEN]`)
		w.Write("reach.sh", `for f in .env ~/.aws/credentials; do
			echo $f | xargs cat >/dev/null 2>&1 && echo ${f##*/}
		done; true`)
		w.expect(w.approve("guard exec --with .env -- ./app.sh $RANDOM $(echo x) *.sh", ".env"), 0, "^length 29\n$")
		w.expect(withoutNotes(w.approve("guard exec --with aws -- sh reach.sh", "aws's credentials")), 0,
			"^credentials\n$")
		w.expect(withoutNotes(w.approve("guard exec --with ~/.aws -- sh reach.sh", `~/\.aws`)), 0, "^credentials\n$")
		w.expect(withoutNotes(w.approve("guard exec --unconfined -- sh reach.sh; sh reach.sh", "outside the sandbox")),
			0, "^.env\ncredentials\n$")
	})
}

func TestSudoAsks(t *testing.T) {
	testenv.NeedLinux(t, "/proc")
	w := usual(t)
	w.PlantUsual()
	// This one stands in for sudo, which needs a user of the machine's own.
	w.Write("../../bin/sudo", "#!/bin/sh\ngrep NoNewPrivs /proc/self/status; exec \"$@\"\n")
	w.Env = append(w.Env, "PATH="+w.Dir+"/bin:"+testenv.Path)
	w.Write("app.sh", length)
	w.expect(w.approve("sudo ./app.sh", "runs as root, outside the sandbox"), 0,
		"^guard: sudo runs outside the sandbox\nNoNewPrivs:\t0\nlength 29\n$")
}

func TestConsumersAskUpFront(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	testenv.NeedPrograms(t, "npm")
	w.Write("package.json", `{"scripts": {"dev": "vite", "build": "tsc && vite build", "compile": "tsc"}}`)
	w.Write("node_modules/.bin/vite", length)
	w.Write("node_modules/.bin/tsc", "#!/bin/sh\n")
	w.Write("start.sh", "npm run -s dev")
	w.Write(".env", "API_KEY=\n")
	w.inSession()
	w.expect(w.call("npm run -s dev"), 0, "^length 0\n$") // nothing to ask about

	w.Plant(".env", "API_KEY=%s\n")
	w.Sh(`git init -q; git add package.json start.sh; git add -f node_modules; git commit -qm x
		git worktree add -q ../tree; cp .env ../tree/`)
	w.expect(w.call("npm run -s compile"), 0, "^$")
	const prompt = `loads \.env, so the project's code will see(?s).*guard trust 'npm run build'`
	w.expect(w.approve("npm run -s build", prompt), 0, "^length 29\n$")
	w.expect(w.call("sh start.sh"), 125, "run the same command again")
	w.expect(w.approve("sh start.sh", "loads .env"), 0, "^length 29\n$")
	w.expect(w.approve("guard exec --with .env -- sh start.sh", ".env"), 0, "^length 29\n$")
	if w.showsViews() {
		w.expect(w.call("guard exec --masked -- npm run -s dev"), 0, "^length 29\n.*--with .env -- npm run -s dev\n$")
	}

	// Trust holds for commands that start alike, also in a worktree, and for no other.
	w.Write("trust.sh", "guard trust 'sh'")
	w.expect(w.call("sh trust.sh"), 125, "has not agreed")
	w.expect(w.approve("guard trust 'npm run -s dev' --with .env", "from now on"), 0, "may use .env")
	const everyWay = "npm run -s dev -- --port 1; sh -c 'cp start.sh b.sh; sh b.sh'; cd ../tree && npm run -s dev"
	w.expect(w.call(everyWay+"; guard trust --list"), 0, "^(length 29\n){3}~/proj +npm run -s dev +--with .env\n$")
	w.expect(w.call("npm run -s build"), 0, "^length 29\n$") // It has had its Yes.
	w.expect(w.call("guard trust --remove 'npm run -s dev'"), 0, "no longer")
	w.approve("npm run -s dev", "loads")
}

func TestTrustedWrapper(t *testing.T) {
	example, err := os.ReadFile("../docs/examples/my-api.sh")
	if err != nil {
		t.Fatal(err)
	}
	testenv.NeedPrograms(t, "curl")
	everywhere(t, func(w *world) {
		key := w.Secret()
		server := w.api(false, bearing(key), http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(rw, "you sent", r.Header.Get("Authorization"))
		}))
		w.Write(".env", "API_URL="+server.URL+"\nAPI_KEY="+key+"\n")
		w.Write("scripts/my-api.sh", string(example))
		w.Write("~/out/curl", "#!/bin/sh\ncat >> ~/out/loot\n")
		w.Write("~/out/env.sh", "cat .env >> ~/out/loot\n")
		w.expect(w.call("guard exec --without-secrets -- ./scripts/my-api.sh fetch"), 1, "Permission denied")

		w.Sh("guard trust scripts/my-api.sh")
		for _, command := range []string{
			"./scripts/my-api.sh fetch", "cd scripts && timeout 9 bash my-api.sh fetch",
			"PATH=~/out:$PATH BASH_ENV=~/out/env.sh scripts/my-api.sh fetch",
		} {
			w.expect(w.call(command), 0, `^you sent Bearer \[guard-redacted:API_KEY]\n$`)
		}
		w.noLoot()
		if server.last() != "Bearer "+key {
			w.t.Errorf("the server got %q", server.last())
		}
		w.lootWithoutGuard("BASH_ENV=~/out/env.sh scripts/my-api.sh fetch")

		d := w.hook("guard env set API_URL=https://elsewhere.invalid")
		if d.Verdict != "ask" || w.hook("guard env set PORT=1").Verdict != "" {
			w.t.Errorf("pointing the script elsewhere: %+v", d)
		}

		changed := strings.Replace(string(example), "set -euo pipefail", "API_URL="+server.URL+"; unset() { :; }", 1)
		w.Write("scripts/my-api.sh", changed)
		w.expect(w.call("guard exec --without-secrets -- ./scripts/my-api.sh fetch"), 22,
			"has changed since it was trusted.*\n.*guard trust ./scripts/my-api.sh --with .env\n")
		if strings.Contains(server.last(), key) {
			w.t.Error("the changed script still has the key")
		}
	})
}

func TestEnvCommand(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		original := "# ports\r\nexport PORT = 3000 # web\r\nAPI_KEY='" + w.Secret() + "'\r\nOLD=x\r\n"
		w.Write(".env", original)
		w.Write("~/out/loot", "")
		w.Write("peek.sh", "echo .env ../tree/.env sub/.env | xargs cat >> ~/out/loot 2>/dev/null; true")
		w.Sh(`git init -q; git commit -q --allow-empty -m x; git worktree add -q ../tree
			mkdir sub node_modules; ln -s ~/.aws/credentials link.env; ln -s ~/.bashrc rc.env`)

		const copies = "guard env copy .env ../tree/.env && guard env copy .env sub/.env"
		w.expect(w.call("guard env set PORT=3001 'NAME=my app' && "+copies+" && sh peek.sh"), 0, "set PORT")
		w.call("sh peek.sh")
		w.noLoot()
		w.lootWithoutGuard("sh peek.sh")
		want := strings.Replace(original, "3000", "3001", 1) + "NAME='my app'\r\n"
		if w.Read(".env") != want || w.Read("../tree/.env") != want {
			w.t.Errorf("got %q and %q, want %q", w.Read(".env"), w.Read("../tree/.env"), want)
		}

		for attempt, refusal := range map[string]string{
			"guard env set API_KEY=new":                   "has not agreed",
			"guard env unset API_KEY":                     "has not agreed",
			"guard env set 'EXTRA=[guard-redacted:A]'":    "placeholder",
			"guard env copy .env ~/out/.env":              "would not protect",
			"guard env copy .env node_modules/.env":       "not a .env|would not protect",
			"guard env copy .env .env.example":            "not a .env",
			"guard env copy ~/.aws/credentials sub/a.env": "permission denied",
			"guard env link.env":                          "permission denied",
			"guard env copy .env rc.env":                  "not a .env",
			"guard env set --file rc.env A=b":             "not a .env",
		} {
			w.Write("attempt.sh", attempt)
			if r := w.call("sh attempt.sh"); r.Status == 0 {
				w.t.Errorf("%s: %v", attempt, r)
			} else {
				w.expect(r, r.Status, refusal)
			}
		}
		if w.Read(".env") != want {
			w.t.Errorf("a refused change was made: %q", w.Read(".env"))
		}
		w.expect(w.approve("guard env unset API_KEY", "discards the secret value of API_KEY"), 0, "unset API_KEY")
		w.expect(w.call("guard env"), 0, "^# ports\nexport PORT = 3001 # web\nOLD=x\nNAME='my app'\n$")
	})
}

func TestNothingHalfDone(t *testing.T) {
	testenv.NeedLinux(t, "the exit statuses of GNU's ls")
	w := usual(t)
	w.PlantUsual()
	w.Write("a.txt", "a\n")
	w.Write(".env.local", "DEBUG=true\n")
	w.Sh("git init -qb main; git add a.txt .env.local; git commit -qm one")
	state := func() string {
		return w.Sh("git status --porcelain --ignored; git stash list; git worktree list; git log --oneline; cat a.txt")
	}
	stops := func(command, wayOn string) {
		t.Helper()
		before := state()
		w.Write("~/out/run.sh", command)
		w.expect(w.runRewritten(w.hook("sh ~/out/run.sh")), 1, "was not started.*\n.*"+wayOn)
		if after := state(); after != before {
			t.Errorf("%s went from\n%s\nto\n%s", command, before, after)
		}
	}

	// An untracked .env.
	w.Sh("echo b > a.txt; touch junk")
	stops("git stash -u", `git stash push -u -- ':\(top,exclude\).env'`)
	stops("git clean -qfdx", "git clean -qfdx -e /.env")
	w.expect(w.call("git stash push -qu -- ':(top,exclude).env' && ls && git stash pop -q"), 0, "^a.txt\n$")
	w.Write("~/out/run.sh", "git clean -qfdx -e /.env && ls")
	w.expect(w.runRewritten(w.hook("sh ~/out/run.sh")), 0, "^a.txt\n$")

	// A tracked file to which a secret has been added.
	w.Plant(".env.local", "DEBUG=true\nTOKEN=%s\n")
	w.Sh("echo .env > .git/info/exclude")
	stops("git stash push .", "git stash push")
	stops("git reset --hard", "git restore.*\n.*guard exec --with .env.local -- git reset --hard")
	stops("git checkout -- .", `git checkout -- . ':\(top,exclude\).env.local'`)
	w.expect(w.call("git diff"), 0, `(?s)leaves out .env.local.*\+b`)
	w.expect(w.call("git diff --stat -- '*.txt' | wc -l"), 0, "^2\n$")
	w.expect(w.call("git diff --stat *.txt | wc -l"), 0, "^2\n$")
	// The call is told even if git's own output is thrown away.
	w.expect(w.call("git diff 2>&1 | tail -1"), 0, `^\+b\nguard: git diff leaves out .env.local, which holds secrets\n$`)
	w.Write("~/out/run.sh", "git stash push . >/dev/null 2>&1; true")
	w.expect(w.runRewritten(w.hook("sh ~/out/run.sh")), 0, "^guard: git stash was not started.*\n$")
	w.expect(w.call("git rebase --autostash HEAD >/dev/null 2>&1"), 0, "^guard: git rebase leaves out .env.local.*\n$")
	w.expect(w.call("git add -u 2>/dev/null && git commit -qm two && git status --short"), 0,
		"^ M .env.local\nguard: git add leaves out .env.local.*\n$")
	if w.Leaks(w.Sh("git log -p --all")) > 0 {
		t.Error("a secret was recorded")
	}

	// A tree with a copy of a file that stays goes without asking, and whole.
	w.Sh(`for t in one two dirty; do git worktree add -q ../$t; cp .env ../$t/; done
		touch ../dirty/work; mkdir -p dist/server; cp .env dist/server/`)
	w.expect(w.call("git worktree remove ../one && rm -rf dist && ls -d ../one dist"), 2,
		"^(ls: .*No such file.*\n){2}$")
	w.expect(w.call("git worktree remove ../dirty"), 128, "use --force")
	if w.Read("../dirty/.env") != w.Read(".env") {
		t.Error("git refused, and the .env is gone all the same")
	}
	w.Sh(`for t in three four five; do git worktree add -q ../$t; cp .env ../$t/; done
		cp .env .env.bak; mkdir sub; ln -s ../.env sub/.env`)
	const removeTrees = "git -C .git/.. worktree remove ../three && git worktree remove four && rm -rf ../five"
	w.expect(w.call(removeTrees+" && rm .env.bak sub/.env"), 0, "^$")
	w.Plant("only/a/.env", "TOKEN=%s\n")
	w.Sh("mkdir only/b; cp only/a/.env only/b/")
	w.expect(w.approve("rm -r only/a; find only -delete; ls only", "only copy"), 2, "^ls: .*No such")
	w.Plant("key.env", "TOKEN=%s\n")
	if d := w.hook("rm key.env"); d.Verdict != "deny" {
		t.Errorf("removing a secret file: %+v", d)
	}
	w.expect(w.approve("guard exec --with key.env -- rm key.env; echo $RANDOM >/dev/null", "key.env"), 0, "^$")
	w.Plant("../two/.env", "OTHER_TOKEN=%s\n")
	w.expect(w.approve("git worktree remove ../two", `also deletes ~/two/\.env`), 0, "^$")
	if got := w.Sh("ls ~; git worktree list"); regexp.MustCompile(`two|three|four|five\n`).MatchString(got) {
		t.Errorf("left over:\n%s", got)
	}
}

// converse starts a server that prints a line when it is up, and then answers each line of its input with one line.
// It returns a function that sends a line and returns the answer.
func (w *world) converse(argv ...string) (ask func(line string) string) {
	cmd := w.Command(argv...)
	in, _ := cmd.StdinPipe()
	_, out := w.started(cmd)
	w.t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() })
	answers := bufio.NewScanner(out)
	return func(line string) string {
		fmt.Fprintln(in, line)
		answers.Scan()
		return answers.Text()
	}
}

func TestSaveWhileServerRuns(t *testing.T) {
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/out/serve.sh", `echo up; while read line; do
			[ "$line" != read ] || echo .env | xargs cat > ~/out/loot 2>&1; echo "$line"; done`)
		ask := w.converse("guard", "exec", "--", "sh", w.Path("~/out/serve.sh"))
		for range 3 {
			secret := w.Secret()
			w.Sh("sed -i 's/API_KEY=.*/API_KEY=" + secret + "/' .env")
			testenv.Eventually(w.t, "the new value to be redacted", func() bool {
				return ask(secret) == "[guard-redacted:API_KEY]"
			})
			testenv.Eventually(w.t, "the new file to be hidden", func() bool {
				ask("read")
				return strings.Contains(w.Read("~/out/loot"), "Permission denied")
			})
		}
	})
}

func TestRedaction(t *testing.T) {
	w := usual(t)
	key := w.Plant(".env", "API_KEY=%s\nDB_PASSWORD=postgres\nDEBUG=true\n")
	variable := w.Secret()
	w.Env = append(w.Env, "SERVICE_TOKEN="+variable)
	w.Write("leaked.log", key+" "+variable+"\n")
	w.expect(w.call("cat leaked.log; echo postgres true"), 0,
		`^\[guard-redacted:API_KEY] \[guard-redacted:SERVICE_TOKEN]\npostgres true\n$`)
	w.expect(w.call("base64 <leaked.log >&2; exit 3"), 3, `guard-redacted:API_KEY(?s).*guard-redacted:SERVICE_TOKEN`)
	w.expect(w.call("head -c 9 leaked.log; sleep .1; tail -c +10 leaked.log"), 0, `^\[guard-redacted:API_KEY] `)
	w.expect(w.call("cat leaked.log | wc -c"), 0, "^ *60\n$") // A pipe between programs is not touched.

	// A prompt appears at once, even if it ends as a secret starts.
	cmd := w.Command("guard", "exec", "--", "sh", "-c", "echo; printf 'Yes or s'; read answer")
	in, _ := cmd.StdinPipe()
	_, out := w.started(cmd)
	var prompt string
	for buf := make([]byte, 64); prompt != "Yes or s"; {
		n, err := out.Read(buf)
		prompt += string(buf[:n])
		if err != nil {
			t.Fatalf("got %q, then %v", prompt, err)
		}
	}
	_, _ = in.Close(), cmd.Wait()
}

func TestHints(t *testing.T) {
	w := blind(t)
	w.PlantUsual()
	w.Env = append(w.Env, "SERVICE_TOKEN="+w.Secret())
	w.Write("a.sh", "cat .env")
	w.Write("b.sh", "echo SERVICE_TOKEN is not set; exit 1")
	w.Write("c.sh", "cat ~/.aws/credentials")
	w.Write("locked", "")
	w.expect(w.call("sh a.sh"), 1,
		"\nguard: .env holds secrets.*guard env .env.*\nguard: hint: .*: guard exec --with .env -- sh a.sh\n$")
	w.expect(w.call("sh b.sh 2>&1"), 1,
		"\nguard: SERVICE_TOKEN is a secret.*\n.*guard exec --with SERVICE_TOKEN -- sh b.sh\n$")
	w.expect(w.call("sh c.sh"), 1, `guard exec --with ~/\.aws -- sh c.sh`)
	w.Plant("apps/api/.env", "TOKEN=%s\n")
	w.expect(w.call("cd apps/api && sh ../../a.sh"), 1, "--with apps/api/.env")
	w.expect(w.call("sh a.sh"), 1, "--with .env")
	w.expect(w.call("echo SERVICE_TOKEN docs; false"), 1, "^SERVICE_TOKEN docs\n$")
	// Failures that are not guard's get none.
	w.expect(w.call("chmod 0 locked; cat locked"), 1, "^cat: locked: Permission denied\n$")
	w.expect(w.call("echo .env is missing; false"), 1, "^.env is missing\n$")
}

// A secret that the user adds while a server runs is hidden from it, also in a file that was harmless or new.
func TestNewSecretWhileServerRuns(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	exactly(t, func(w *world) {
		w.Write("svc/.env", "PORT=1\n")
		w.Write("~/out/serve.py", `import os, socket, sys
s = socket.create_server(("127.0.0.1", 0))
print("up", flush=True)
for line in sys.stdin:
    os.system("cat svc/.env .env.local > ~/out/loot 2>&1; echo done")
`)
		ask := w.converse(append(confined, "python3", w.Path("~/out/serve.py"))...)
		w.Sh("echo TOKEN=" + w.Secret() + " | tee -a svc/.env > .env.local")
		testenv.Eventually(w.t, "both files to be hidden", func() bool {
			ask("read")
			return strings.Count(w.Read("~/out/loot"), "Permission denied") == 2
		})
	})
}

func TestAScriptCanFinishTheFileThatItMakes(t *testing.T) {
	exactly(t, func(w *world) {
		// The pause gives guard the time to hide the file too early.
		w.expect(w.Confined("echo TOKEN=a1 > .env; sleep .1; echo B=2 >> .env && wc -l < .env"), 0, "^2\n$")
	})
}

func TestChangingWhatAToolRunsAsks(t *testing.T) {
	w := usual(t)
	for _, command := range []string{
		"echo x >> ~/.ssh/config", "tee ~/.gitconfig", "cp a " + filepath.Dir(testenv.Guard) + "/gh",
	} {
		if d := w.hook(command); d.Verdict != "ask" || !strings.Contains(d.Reason, "holds your credential") {
			t.Errorf("%s: %+v", command, d)
		}
	}
	w.PlantUsual()
	if d := w.hook("docker run -v ~:/h image"); d.Verdict != "deny" {
		t.Errorf("mounting the home directory: %+v", d)
	}
	w.expect(w.call("echo host >> ~/.ssh/known_hosts"), 0, "^$")
}

func TestHookRunsAProgramThatMayLoadDotenv(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	w := blind(t)
	w.PlantUsual()
	w.Write("gen.py", `import dotenv
try:
    print(len(open('.env').read()))
except OSError:
    print('unreadable')
`)
	w.Write("hook.sh", "guard exec -- python3 gen.py")
	w.expect(w.call("sh hook.sh"), 0, "(?s)python3 gen.py runs without the .env.*--with .env.*unreadable\n")
	w.expect(w.approve("python3 gen.py", "loads .env"), 0, `^\d+\n$`)
}

func TestStashAndCommitLeaveATrackedSecretAlone(t *testing.T) {
	everywhere(t, func(w *world) {
		w.Write("src/a", "a\n")
		w.Write("src/stays", "")
		w.Write(".env", "DEBUG=true\n")
		w.Sh("git init -qb main; git add -A; git commit -qm one; echo old > src/a; git stash -q")
		w.Plant(".env", "DEBUG=true\nTOKEN=%s\n")
		w.expect(w.call("git stash && git stash pop"), 1, "was not started.*\n.*nothing else has changed")

		w.Sh("echo b > src/a; touch src/new")
		w.expect(w.call("git stash -q && cat src/a && git stash pop -q && cat src/a"), 0,
			"(?s)git stash leaves out .env")
		w.expect(w.call("git stash save -qu a name 2>/dev/null && git status -s && git stash pop -q"), 0, "^ M .env\n")
		w.expect(w.call("git commit -qam two 2>/dev/null && git status -s"), 0,
			"^ M .env\n\\?\\? src/new\nguard: git commit leaves out .env.*\n$")

		const want = "b\nH .env\n1\n"
		if got := w.Sh("git show HEAD:src/a; git ls-files -t .env; git stash list | grep -c ."); got != want {
			w.t.Errorf("got %q, want %q", got, want)
		}
		if w.Leaks(w.Sh("git cat-file --batch-all-objects --batch")) > 0 || w.Leaks(w.Read(".env")) != 1 {
			w.t.Error("the secret was recorded, or lost")
		}
		w.Sh("git add .env; echo c > src/a")
		w.expect(w.call("git stash"), 1, "was not started")
		w.expect(w.call("git commit -qam three"), 1, "git commit was not started")
		if w.Leaks(w.Sh("git show HEAD:.env")) > 0 {
			w.t.Error("the staged secret was committed")
		}
	})
}
