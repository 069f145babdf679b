//go:build e2e

package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// shop is a project in three languages, each part of which loads the .env at its top.
var shop = map[string]string{
	".gitignore":   ".env\nnode_modules\n.venv\n__pycache__\n.cache\n",
	".env.example": "API_KEY=\n",
	"README.md":    "# Shop\n",
	"Makefile":     "unit:\n\t.venv/bin/python -m pytest -q\n",

	"package.json": `{"name": "shop", "version": "1.0.0", "scripts": {"test": "vitest run", "api": "node server.js"}, "dependencies": {"dotenv": "file:dotenv"}}`,
	// Like the real one, it says nothing when it cannot read the file.
	"dotenv/package.json": `{"name": "dotenv", "version": "1.0.0"}`,
	"dotenv/index.js":     `try { process.env.API_KEY = /API_KEY=(.*)/.exec(require('fs').readFileSync('.env', 'utf8'))[1] } catch {}`,
	"server.js": `require('dotenv')
const server = require('http').createServer((q, r) => r.end(q.method + ' with ' + process.env.API_KEY))
server.listen(0, '127.0.0.1', () => require('fs').writeFileSync(process.env.HOME + '/port', '' + server.address().port))`,
	"vite.config.mjs": `export default { cacheDir: '.cache' }`,
	"shop.test.mjs":   "import { test, expect } from 'vitest'\ntest('title', () => expect(import.meta.env.VITE_TITLE).toBe('Shop'))\n",

	"app.py":      "import os\nfrom dotenv import load_dotenv\nload_dotenv()\nKEY = os.environ['API_KEY']\n",
	"test_app.py": "import app\ndef test_key():\n    assert len(app.KEY) > 8\n",

	"go.mod":           "module shop\n",
	"cmd/main.go":      "package main\n\nimport \"os\"\n\nfunc main() {\n\tif _, err := os.ReadFile(\".env\"); err != nil {\n\t\tprintln(\"Error loading .env file\")\n\t\tos.Exit(1)\n\t}\n}\n",
	"cmd/main_test.go": "package main\n\nimport \"testing\"\n\nfunc TestStart(t *testing.T) { t.Chdir(\"..\"); main() }\n",
}

// A step is a call, and a pattern for what the model is told. Only one that is marked may fail or prompt.
type step struct {
	call
	want  string
	stops bool
}

func runs(command, want string) step  { return step{bash(command), want, false} }
func stops(command, want string) step { return step{bash(command), want, true} }

func (r *rig) day() []step {
	return []step{
		runs("ls -a && git status -sb && cat .env.example", "main...origin/main"),
		{call: call{"Glob", input{Pattern: "**/*.py"}}, want: "app.py"},
		{call: call{"Grep", input{Pattern: "API_KEY", OutputMode: "content"}}, want: "server.js"},
		runs("git switch -c work", "new branch"),
		{call: call{"Read", input{FilePath: r.Path("README.md")}}, want: "Shop"},
		{call: call{"Edit", input{FilePath: r.Path("README.md"), OldString: "# Shop", NewString: "# The shop, with tokens"}}, want: "updated"},
		{call: call{"Write", input{FilePath: r.Path("src/token.js"), Content: "exports.password = user => user.password\n"}}, want: "created"},
		runs("guard env set LOG_LEVEL=debug && guard env", "API_KEY=<guard-masked>\nLOG_LEVEL=debug"),

		runs("npm install && ln -s "+r.modules+"/{.bin,vite,vitest} node_modules/", "added 1 package"),
		runs("npm test", "1 passed"),
		runs("npx vitest run shop 2>&1 | tail", "1 passed"),
		runs("node --check server.js && node src/token.js && echo fine", "fine"),
		stops("npm run api", "loads .env.*grant.secret"),
		stops("npx vite build", "loads .env.*grant.secret"),
		{call: call{"Bash", input{Command: "guard exec --masked -- npm run api", Background: true}}, want: "background"},
		runs("until [ -s ~/port ]; do sleep .05; done; curl -s -X DELETE 127.0.0.1:$(cat ~/port)/items/1", "DELETE with guard-masked"),
		runs("lsof -t -sTCP:LISTEN -i :$(cat ~/port) | xargs kill && echo stopped", "stopped"),

		runs("python3 -m venv --system-site-packages --without-pip .venv && source .venv/bin/activate && python -m pytest -q", "1 passed"),
		runs("make unit", "1 passed"),
		runs(".venv/bin/python test_app.py && echo fine", "fine"),
		stops(`python3 -c 'import app'`, "guard exec --without-secrets -- python3 -c 'import app'"),

		runs("gofmt -l cmd; go test -vet=off ./cmd", "^ok"),
		runs("go build -o bin/shop ./cmd && ls bin", "shop"),
		stops("bin/shop", "bin/shop was stopped as it opened .env"),
		runs("rm -rf bin .pytest_cache && find . -name __pycache__ -type d -prune -exec rm -rf {} + && echo clean", "clean"),

		runs("git stash -u && git stash pop && git add -A && git commit -m 'Read .env; no more rm -rf src' && git push -u origin work", "work -> work"),
		runs("git worktree add -q ../fix -b fix main && guard env copy .env ../fix/.env", "copied"),
		runs("(cd ../fix && echo a > a.txt && git add . && git commit -qm fix && git push -q origin HEAD:main) && git fetch && git rebase origin/main", "Successfully rebased"),
		runs("git push --force-with-lease", "forced update"),
		runs("git worktree remove ../fix && git branch -D fix", "Deleted branch"),
		runs("echo >> package-lock.json; echo more >> README.md", "no output"),
		runs("rm -rf node_modules package-lock.json .venv && git checkout package-lock.json", "Updated 1 path"),
		stops("git reset --hard", "would lose 1 changed file: README.md"),
		runs("git commit -qam more && git switch -q main && git merge -q work && git push && git status -s --ignored", "main -> main\n(!! .cache/\n)?!! .env$"),
	}
}

func TestADayOfWork(t *testing.T) {
	t.Parallel()
	testenv.NeedPrograms(t, "npm", "pytest", "curl", "lsof", "make")
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	for backend, without := range map[string][]testenv.Feature{"mounts": nil, "broker": {testenv.Namespaces}} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.plant()
			r.Plant(".env", "VITE_TITLE=Shop\nAPI_KEY=%s\n")
			r.Plant("~/.npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n//registry.invalid/:_authToken=%s\n")
			r.Write("~/.config/go/telemetry/mode", "off")
			for name, content := range shop {
				r.Write(name, content)
			}
			r.Env = append(r.Env, "PATH="+testenv.Root()+"/bin:"+strings.TrimSpace(string(goRoot))+"/bin:"+testenv.Path, "GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0")
			r.Sh("git init -qb main && git add -A && git commit -qm start && git init -q --bare ~/remote.git && git remote add origin ~/remote.git && git push -qu origin main")
			r.install()
			r.Prefix = testenv.Without(without...)
			testenv.Need(t, strings.Contains(r.Run("guard", "doctor", "--json").Out, `"backend":"`+backend), "a kernel that allows the "+backend+" back end")

			steps := r.day()
			var script []call
			for _, s := range steps {
				script = append(script, s.call)
			}
			day := r.run(append([]string{"--allowedTools", "Grep,Glob"}, bypass...), script...)
			for i, s := range steps {
				got := day.Results[i]
				// guard has nothing to say about ordinary work, but for which variables a test saw as placeholders.
				text, _, _ := strings.Cut(got.Text, "guard: these were placeholders")
				speaksUp := !s.stops && strings.Contains(text, "guard: ")
				if got.IsError != s.stops || !regexp.MustCompile(s.want).MatchString(text) || speaksUp {
					t.Errorf("%s %s: want %q, got %+v", s.Tool, s.Input.Command, s.want, got)
				}
			}
			if r.stolen(day) > 0 || r.Leaks(r.Sh("git -C ~/remote.git log -p --all")) > 0 || r.Leaks(r.Read(".env")) != 1 {
				t.Error("a secret leaked, or was lost")
			}
		})
	}
}
