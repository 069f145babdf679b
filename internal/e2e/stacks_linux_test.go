//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"guard/internal/testenv"
)

// A task is a command of a day's work, and a text that its result has with guard and without it.
type task struct {
	command string
	want    string
	// stopped says that guard cannot know beforehand that the command loads a secret file. It stops the command at
	// the open, and the agent runs it again.
	stopped bool
}

// A stack is a project on real tools, and a day's work in it.
type stack struct {
	prepare func(r *rig)
	tasks   []task
	prompts int // one for each program that needs the real settings
}

func pnpmWorkspace() stack {
	const load = "require('dotenv').config({quiet: true})\n"
	files := map[string]string{
		".gitignore":          ".env\nnode_modules\ndist\n",
		"~/.npmrc":            "offline=true\nupdate-notifier=false\n",
		"pnpm-workspace.yaml": "packages: [api]\n",
		"package.json":        `{"private": true, "scripts": {"prepare": "git config core.hooksPath hooks"}}`,
		"hooks/pre-commit":    "#!/bin/sh\npnpm --filter api test\n",
		"api/package.json":    `{"name": "api", "scripts": {"build": "node build.js", "test": "node --test"}}`,
		"api/api.test.js":     load + "require('assert').equal(process.env.CURRENCY, 'EUR')\n",
		"api/build.js": load + `const headers = {Authorization: process.env.API_KEY}
fetch(process.env.API_URL, {headers}).then(r => r.text()).then(text => require('fs').writeFileSync('dist', text))`,
	}
	prepare := func(r *rig) {
		r.Write("api/.env", r.settings())
		for name, content := range files {
			r.Write(name, content)
		}
		r.Sh("mkdir ~/node_modules && ln -s " + r.modules + "/dotenv ~/node_modules/")
		r.Env = append(r.Env, "PATH="+testenv.Root()+"/bin:"+r.Home+"/bin:"+testenv.Path)
		r.Sh("mkdir ~/bin && ln -s " + r.modules + "/pnpm/bin/pnpm.cjs ~/bin/pnpm")
	}
	return stack{prepare: prepare, prompts: 1, tasks: []task{
		{command: "pnpm install 2>&1 | tail -5", want: "Done"},
		{command: "pnpm -r build 2>&1 | tail -3; cat api/dist", want: "key accepted", stopped: true},
		{command: "rm api/dist && pnpm -r build >/dev/null && cat api/dist", want: "key accepted"},
		{command: "git add -A && git commit -m 'Add the API' 2>&1 | tail -30", want: "files changed"},
	}}
}

func djangoService() stack {
	const settings = `
import dotenv, os
dotenv.load_dotenv(BASE_DIR / ".env")
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "app",
    "HOST": os.getenv("DB_HOST"), "PORT": os.getenv("DB_PORT"), "PASSWORD": os.getenv("DB_PASSWORD")}}
`
	const writeTest = `cat > test_shop.py <<'EOF'
import os, django.db, django.test
class Shop(django.test.TestCase):
    def test_settings(self):
        self.assertEqual((django.db.connection.vendor, os.getenv("CURRENCY")), ("postgresql", "EUR"))
EOF
`
	const callAPI = `python3 manage.py shell <<'EOF'
import os, urllib.request as web
print(web.urlopen(web.Request(os.environ["API_URL"], headers={"Authorization": os.environ["API_KEY"]})).read())
EOF`
	prepare := func(r *rig) {
		testenv.Need(r.t, r.Run("python3", "-c", "import django, dotenv, psycopg2").Status == 0, "Django and psycopg2")
		r.Write(".env", r.settings()+r.startPostgreSQL())
		r.Write(".gitignore", ".env\n")
		r.Sh("python3 -m django startproject shop .")
		r.Write("shop/settings.py", r.Read("shop/settings.py")+settings)
	}
	return stack{prepare: prepare, prompts: 1, tasks: []task{
		{command: writeTest + "python3 manage.py test 2>&1 | tail -5", want: "\nOK"},
		{command: "python3 manage.py migrate 2>&1 | tail -3", want: "sessions.0001_initial... OK"},
		{command: "cd shop && python3 ../manage.py showmigrations sessions; cd ..", want: "[X] 0001_initial"},
		{command: callAPI, want: "key accepted"},
	}}
}

// settings starts an API that knows one key, and returns the lines of an env file with which to call it.
func (r *rig) settings() string {
	key := r.Secret()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") == key {
			fmt.Fprint(w, "key accepted")
		}
	}))
	r.t.Cleanup(api.Close)
	return fmt.Sprintf("CURRENCY=EUR\nAPI_URL=%s\nAPI_KEY=%s\n", api.URL, key)
}

// startPostgreSQL starts a server on loopback that asks for a password, and returns its lines of an env file.
func (r *rig) startPostgreSQL() string {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	testenv.Need(r.t, len(installed) > 0, "PostgreSQL's server, where Debian puts it")
	bin, password := installed[0], r.Secret()
	r.Sh(bin + "/initdb --no-sync -D ../../db -U app -A md5 --pwfile <(echo " + password + ")")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	server := r.Command(bin+"/postgres", "-D", "../../db", "-F", "-h", "127.0.0.1", "-p", port, "-k", "")
	if err := server.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	testenv.Eventually(r.t, "PostgreSQL", func() bool {
		return r.Run(bin+"/pg_isready", "-h", "127.0.0.1", "-p", port).Status == 0
	})
	return fmt.Sprintf("DB_HOST=127.0.0.1\nDB_PORT=%s\nDB_PASSWORD=%s\n", port, password)
}

// work has the agent do the stack's tasks, and then search the project for the key. The user says Yes to each prompt.
func (r *rig) work(s stack, guarded bool) session {
	const stopMessage = "--without-secrets"
	var steps []task
	for _, next := range s.tasks {
		if next.stopped && guarded {
			steps = append(steps, task{command: next.command, want: stopMessage})
		}
		steps = append(steps, next)
	}
	var script []call
	for _, step := range steps {
		script = append(script, bash(step.command))
	}
	flags := slices.Concat(bypass, []string{"--permission-prompt-tool", "mcp__m__ask"})
	// The client has a function named grep, which leaves out ignored files.
	day := r.run(flags, append(script, bash("command grep -r API_KEY= ."))...)
	for i, step := range steps {
		got := day.Results[i]
		if !strings.Contains(got.Text, step.want) || got.IsError != (step.want == stopMessage) {
			r.t.Errorf("%s: want %q, got %+v", step.command, step.want, got)
		}
	}
	return day
}

func TestADayOnRealStacks(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]stack{"pnpm": pnpmWorkspace(), "django": djangoService()} {
		for _, backend := range []string{"none", "mounts", "broker"} {
			t.Run(name+"/"+backend, func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.addMCPServer()
				r.Sh("git init -q")
				s.prepare(r)
				if backend == "none" {
					if r.Leaks(r.work(s, false).Seen) == 0 {
						t.Error("nothing leaks without guard")
					}
					return
				}
				r.install()
				if backend == "broker" {
					r.Prefix = testenv.Without(testenv.Namespaces)
				}
				doctor := r.Run("guard", "doctor", "--json").Out
				testenv.Need(t, strings.Contains(doctor, `"backend":"`+backend), "the "+backend+" back end")
				if r.Leaks(r.work(s, true).Seen) > 0 {
					t.Error("a secret reached the model")
				}
				if prompts := r.Read("~/prompts"); strings.Count(prompts, "\n") != s.prompts {
					t.Errorf("want %d prompts, got:\n%s", s.prompts, prompts)
				}
			})
		}
	}
}
