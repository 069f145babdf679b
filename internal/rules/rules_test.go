package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"guard/internal/agent"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
)

// setup makes a home directory, and in it the repositories app, with work at risk, and clean, with none.
const setup = `
mkdir -p .ssh .aws .config/guard .robot notes scratch
echo made-up > .ssh/id_ed25519; echo public > .ssh/id_ed25519.pub; echo 'Host x' > .ssh/config
echo made-up > .aws/credentials; echo '{}' > .robot/settings.json; echo text > notes/a.txt
git init -q -b main origin; cd origin
mkdir src docs build; echo 1 > build/b.go; echo 1 > src/a.go; echo 1 > src/b.go; echo 1 > docs/d.md; echo 1 > README.md
printf '%s\n' node_modules .env credentials.json data generated instance > .gitignore
echo API_KEY= > .env.example; echo 'DROP TABLE old;' > drop.sql; echo '-- DROP TABLE old;' > fine.sql
echo 1 > yarn.lock; git add -A; git commit -qm one; cd ..
git clone -q origin clean; git clone -q origin app; cd app
git branch merged; git tag v1
git checkout -qb unmerged; git commit -qm two --allow-empty; git checkout -q main
git worktree add -q ../tree -b tree; echo 2 > ../tree/README.md; git worktree add -q ../tidy -b tidy
echo 3 > README.md; git stash -q
echo 2 > src/a.go; echo new > src/new.go; echo 2 > src/cache.pyc
mkdir node_modules data generated instance dist; echo 1 > dist/a.js; echo 1 > build/new.go
echo 1 > instance/a.sqlite3; echo 1 > instance/a.txt
echo 1 > node_modules/m.js; echo 1 > data/app.db; echo 1 > generated/g.go
echo API_KEY=made-up-Zx81Qw > .env; echo '{"a": "b"}' > credentials.json; echo '{}' > package.json
cp .env .env.prod; echo CURRENCY=EUR > .env.plain; ln -s ../.aws/credentials .env.link
echo '.env.*' > .git/info/exclude
echo 2 > yarn.lock; mkdir bin scripts; cp /bin/sh bin/server; echo 1 > bin/cover.out
echo true > scripts/run; chmod +x scripts/run
mkdir papers; echo 1 > papers/recover.out; ln -s .env link; ln -s src srclink
cd ../clean; git checkout -qb ahead; git commit -qm three --allow-empty
`

// tasks adds scripts, targets and aliases to app. git ignores them, so that they are no work to lose.
const tasks = `
cd ../app; mkdir -p tasks/packages/web tasks/packages/api; echo tasks >> .git/info/exclude
git config alias.undo 'checkout .'; git config alias.again undo; cd tasks
cat > package.json <<'E'
{"workspaces": ["packages/*"], "scripts": {
	"fresh": "cd .. && git clean -fd", "chain": "echo a && npm run fresh", "loop": "npm run loop", "vcs": "git",
	"pretest": "git checkout :/", "test": "true", "lint": "echo git reset --hard",
	"wipe": "rm -rf ../src", "ruin": "rm -rf ~", "build": "rm -rf ../src && generate",
	"clean": "rm -rf ../papers/*.out $OUT ../dist", "deploy": "ssh host 'git reset --hard'",
	"tidy": "rm -rf ../papers", "down": "docker compose down -v", "test:db": "docker compose down -v"}}
E
echo '{"name": "web", "scripts": {"undo": "git reset --hard"}}' > packages/web/package.json
echo '{"name": "api", "scripts": {"undo": "git status"}}' > packages/api/package.json
echo '{"scripts": {"undo": ["true", "git reset --hard"]}}' > composer.json
printf '%s\r\n' 'FLAGS ?= -fd' 'all: ; @true' 'include rules.mk ../.env' 'clean:' '	$(RM) -r $(wildcard *.o) $(OUT)' \
	'distclean: clean # for a release' '	# Start again.' '	git -C .. \' '	clean $(FLAGS)' > Makefile
printf '%s\n' 'undo:' '	git reset --hard' 'teardown:' '	terraform destroy -var k=$(API_KEY)' > rules.mk
printf '%s\n' 'alias f := fresh' 'up := ".."' 'list:' '  just -l' 'fresh: list' '  @git -C {{up}} clean -fd' > justfile
printf '%s\n' '#!/bin/sh' 'cd "$(dirname "$0")/.."' 'git reset --hard' > reset.sh
`

// someAgent stands for the profiles under hook/, which this package cannot import.
var someAgent = agent.Profile{
	Program:          "robot",
	Title:            "Robot",
	Dir:              ".robot",
	Trusted:          []agent.File{{Path: "settings.json", What: "Robot's settings"}},
	ProjectSettings:  []string{".robot/settings.json", ".robot/settings.local.json"},
	OffSwitch:        "disableAllHooks",
	SettingsCommands: []agent.Subcommand{{Group: "mcp", Verbs: "add"}},
}

func newChecker(t testing.TB) (k *Checker, app string) {
	home := realTempDir(t)
	if out, err := runScript(home, home, "set -e"+setup+tasks); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	env := map[string]string{"HOME": home, "API_TOKEN": "made-up-Kq7Lm2", "TOKENIZERS_PARALLELISM": "false"}
	dirs, err := policy.FindDirs(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return &Checker{
		Policy: policy.New(dirs, policy.Extra{Agents: []*agent.Profile{&someAgent}}),
		Env:    func(name string) (string, bool) { v, ok := env[name]; return v, ok },
		Git:    git.Plain([]string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1"}, "git"),
	}, home + "/app"
}

// Each line of a file in testdata is a rule's id, or "-" for no verdict, and then a command.
// ⏎ stands for a newline. The commands are only ever checked, never run.
func TestCommands(t *testing.T) {
	k, app := newChecker(t)
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for n, line := range strings.Split(string(data), "\n") {
			if line == "" || line[0] == '#' {
				continue
			}
			want, command, _ := strings.Cut(line, " ")
			r := k.Line(strings.ReplaceAll(strings.TrimSpace(command), "⏎", "\n"), app)
			if string(r.Rule) != strings.TrimPrefix(want, "-") {
				t.Errorf("%s:%d: %s\n\tgot %q %s", file, n+1, line, r.Rule, r.Reason)
			}
			if strings.Count(r.Message, "\n") > 3 || strings.Contains(r.Message+r.Match, "made-up") {
				t.Errorf("%s:%d: the message is too long or holds a secret:\n%s\n%s", file, n+1, r.Match, r.Message)
			}
		}
	}
	if len(files) == 0 {
		t.Fatal("no cases")
	}
}

func TestMessages(t *testing.T) {
	k, app := newChecker(t)
	for _, tt := range []struct{ command, want string }{
		{"rm -rf src", "would lose 1 changed file, 1 untracked file: src/a.go, src/new.go."},
		{"echo A=1 > .env.prod", "`guard env set --file .env.prod KEY=VALUE`"},
		{"rm -rf ../clean", "would lose 1 unpushed commit."},
		{"git branch -D unmerged merged", "would lose 1 unpushed commit."},
		{"cat .env", "`guard env .env`"},
		{"git checkout -- gone.go src/a.go", "would lose 1 changed file: src/a.go."},
		{"git add scripts && git reset --hard", "would lose 1 changed file, 1 untracked file: src/a.go, scripts/run."},
		{"npm --prefix tasks run wipe", "`npm --prefix tasks run wipe` runs `rm -rf ../src`, which would lose"},
		{"sort src/a.go > src/a.go", "would empty src/a.go before it is read, and so lose 1 changed file"},
		{"make && cd docs; rm -rf src", "a cd may fail or be skipped, and then `rm -rf src` would lose 1 changed file"},
		{"cat list | xargs git checkout --", "may lose 1 changed file: src/a.go."},
		{"git commit -am x && git reset --hard HEAD~", "would lose 1 unpushed commit."},
		{"node --env-file=.env app.js", "`guard exec --with .env -- node --env-file=.env app.js`"},
		{
			"git push -f; git stash drop; terraform destroy",
			"Also: `git stash drop` would lose 1 stashed change, and 1 more.",
		},
		{"docker compose -p shop down -v", "-p shop"},
		{"terraform destroy \x1b[2J", `\x1b[2J`},
	} {
		if got := k.Line(tt.command, app).Message; !strings.Contains(got, tt.want) {
			t.Errorf("%s:\n%s\nwant %s", tt.command, got, tt.want)
		}
	}
}

func TestOnlyMatchesLookAtState(t *testing.T) {
	k, app := newChecker(t)
	k.Git = func(git.Request) error { return os.ErrInvalid }
	for command, want := range map[string]Verdict{
		"git reset --hard": Ask, "rm -rf docs": Ask, "git checkout main && rm x; git status": None,
	} {
		if r := k.Line(command, app); r.Verdict != want {
			t.Errorf("with a failing git, %s: %v %s", command, r.Verdict, r.Reason)
		}
	}
}

func TestArgs(t *testing.T) {
	k, app := newChecker(t)
	if r := k.Args([]string{"/usr/bin/gh", "auth", "token"}, app); r.Rule != SecretPrint {
		t.Errorf("got %+v", r)
	}
	if r := k.Args([]string{"gh", "issue", "create", "-t", "$(cat .env)"}, app); r.Verdict != None {
		t.Errorf("an argument was taken for code: %+v", r)
	}
}

func TestGranted(t *testing.T) {
	k, app := newChecker(t)
	k.Granted = func(*shell.Command) bool { return true }
	load, read := k.Line("app --env-file .env", app), k.Line("cat .env", app)
	if load.Verdict != None || read.Verdict != Deny {
		t.Errorf("load: %v, read: %v", load.Verdict, read.Verdict)
	}
}

func TestSettings(t *testing.T) {
	k, app := newChecker(t)
	k.Settings = Settings{
		Verdicts: map[ID]Verdict{GitPush: Deny, InfraDestroy: None, SecretPrint: Ask},
		Commands: []CommandPattern{
			{Pattern: "kubectl --context prod*", Verdict: Deny, Reason: "Not production."},
			{Pattern: "make deploy", Verdict: Ask, Reason: "It ships."},
		},
		Safe:    []string{"docker compose down *", "rm -rf src/*", "cat .env"},
		SQL:     []SQLPattern{{Pattern: regexp.MustCompile(`(?i)^drop index`), Verdict: Ask, Reason: "It is slow."}},
		SafeSQL: []*regexp.Regexp{regexp.MustCompile(`(?i)^truncate tmp_`)},
	}
	for command, want := range map[string]Verdict{
		"git push -f": Deny, "terraform destroy": None, "gh auth token": Ask,
		"sudo kubectl get pods --context=prod-eu": Deny, "kubectl --context dev get pods": None,
		"make -j2 deploy": Ask, "echo make deploy": None,
		"docker compose down -v": None, "rm -rf src/a.go": None, "rm -rf src/a.go data": Ask,
		"rm -rf src/../data": Ask, "cat .env": Deny,
		"psql -c 'DROP /**/ INDEX i'": Ask, `psql -c "SELECT 'drop index'"`: None,
		"psql -c 'TRUNCATE tmp_a'": None, "psql -c 'TRUNCATE tmp_a; TRUNCATE b'": Ask,
	} {
		if r := k.Line(command, app); r.Verdict != want {
			t.Errorf("%s: got %v, want %v", command, r.Verdict, want)
		}
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range Catalog() {
		if row := fmt.Sprintf("| `%s` | %s |", rule.ID, rule.Verdict); !strings.Contains(string(doc), row) {
			t.Errorf("docs/rules.md has no row %s", row)
		}
	}
}

func FuzzLine(f *testing.F) {
	k, app := newChecker(f)
	k.Git = func(git.Request) error { return nil }
	for _, line := range []string{
		"git -C src checkout -fB a -- b; git branch -M a b; git worktree remove -f a",
		"find . ! -name a -exec rm -rf {} + | xargs -I% rm %",
		"rsync --delete a b; cp -t a b; jq --arg a b . c; docker cp a:b c",
		"psql -c 'ALTER TABLE a DROP b; DO $$ DELETE FROM a $$' <a",
		"python -c 'open(a / \"b\").x()'; perl -e 'qx(a)'; echo $API_TOKEN | http POST a; env -S a; parallel a ::: b",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if r := k.Line(line, app); strings.Count(r.Message, "\n") > 3 || (r.Verdict == None) != (r.Message == "") {
			t.Errorf("%+v", r)
		}
	})
}

func BenchmarkLine(b *testing.B) {
	k, app := newChecker(b)
	var text, script strings.Builder
	for i := 0; text.Len() < 100_000; i++ {
		fmt.Fprintf(&text, "result_%d = compute(\"a value\", %d)  # never git reset --hard\n", i, i)
		fmt.Fprintf(&script, "cp file_%d.txt out/ && echo \"copied file %d of many\"\n", i, i)
	}
	for name, command := range map[string]string{
		"ordinary": "cd src && go test ./... 2>&1 | tail -n 20; cat a.go",
		"heredoc":  "cat > notes.md <<'E'\n" + text.String() + "E",
		"script":   "bash <<'E'\n" + script.String() + "E",
		"python":   "python3 - <<E\n" + text.String() + "E",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				k.Line(command, app)
			}
		})
	}
}
