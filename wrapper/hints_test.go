package wrapper_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"guard/internal/testenv"
)

// A hintCase is a call that guard stops or comments on. The command of its hint then has to do the call's job.
type hintCase struct {
	setup, call string
	before      string // a call that is made after the message, and before its hint
	hint        string // how the hint's command starts
	fill        string // "PLACEHOLDER=TEXT", for a hint that leaves something to its reader
	then        string // what is run after it, unconfined
	want        string // a pattern for the output of both
	loses       bool   // the job is to remove the secret
	asks        string // the permission mode, if the hint is in the question that the call raises
	byUser      bool   // the user types the call and the hint, so no hook sees them
	world       func(*testing.T) *world
}

const with = "guard exec --with "

// hintCases has the cases for any machine. api is the address of a server that counts the characters of a bearer token.
func hintCases(api string) map[string]hintCase {
	curl := func(name string) string { return `curl -sS -H "Authorization: Bearer $` + name + `" ` + api }
	return map[string]hintCase{
		"curl with a variable of .env": {call: curl("API_KEY") + " | cat", hint: with, want: "^sent 29\n$"},
		"curl with the user's":         {call: curl("SERVICE_TOKEN"), hint: with, want: "^sent 29\n$"},
		"expanded too early":           {call: "guard exec --with API_KEY -- " + curl("API_KEY"), hint: with, want: "^sent 29\n$"},
		"expanded before the file":     {call: `guard exec --with .env -- ./count "$API_KEY"`, hint: with, want: "^29\n$"},
		"a withheld variable":          {call: `./count "$SERVICE_TOKEN" && echo done`, hint: with, want: "^29\ndone\n$"},
		"a complaint about one":        {call: "cd sub && sh ../needs.sh >../out", hint: with, then: "cat out", want: "^29\n$"},
		"a file as an argument":        {call: "sh load.sh .env && echo done", hint: with, want: "^29\ndone\n$"},
		"a store":                      {call: "sh load.sh ~/.netrc", hint: with, want: "^29\n$"},
		"reading":                      {call: "cat .env", hint: "guard env ", want: "^PORT=1\nAPI_KEY=<guard-masked>\n$"},
		"reading from elsewhere":       {call: "cd sub; cat ../.env", hint: "guard env ", want: "^PORT=1\n"},
		"writing":                      {call: "echo A=1 >>.env", hint: "guard env set", then: "grep -c ^KEY= .env", want: "\n1\n$"},
		"removing":                     {call: "rm .env && echo gone", hint: with, then: "ls .env || true", want: "^gone\nls: ", loses: true},
		"guard's state":                {call: "cat ~/.local/state/guard/trust.json", hint: "guard trust --list", want: "Nothing is trusted"},
		"an edited script": {
			setup: "guard trust ./api.sh; echo >>api.sh", call: "./api.sh", hint: "guard trust",
			then: "guard exec -- ./api.sh", want: "\n29\n$",
		},
		"git commit -a": {
			setup: "git add -f .env; echo MORE=1 >>.env",
			call:  "echo x >>a; git commit -qam 'the message'", hint: "git add", then: "git log -1 --format=%s --name-only",
			want: "the message\n\n.env\na\n$",
		},
		"git stash": {
			call: "echo x | tee -a a >>c; git stash push -q -m name -- a .env", hint: "git stash", then: "git stash list; git status -s",
			want: "name\n M .env\n M c\n$",
		},
		"git checkout, the rest": {
			setup: "echo s >sub/s; git add sub/s; echo x | tee -a a >>sub/s", call: "git checkout -- . ':!a'", hint: "git checkout",
			then: "git status -s .env a sub/s", want: "^(.*guard undo.*\n)? M .env\n M a\nA  sub/s\n$",
		},
		"git reset, the rest": {call: "echo x >>a; git reset -q --hard", hint: "git restore", then: "git status -s", want: "^(.*guard undo.*\n)? M .env\n$"},
		"git reset":           {call: "git reset -q --hard HEAD~1", hint: with, then: "git status -sb", want: "behind 1]\n$", loses: true},
		"git clean": {
			setup: "git rm -q --cached .env; touch junk", call: "git clean -qf junk .env", hint: "git clean",
			then: "ls junk || true", want: "^ls: ",
		},
		"git pull": {
			setup: "cd ../origin; printf '# top\nHOST=localhost\n' | cat - .env >new; mv new .env; git commit -qam env",
			call:  "git pull -q --rebase --autostash", hint: with, then: "grep -c . .env", want: "(?m)^4\n$",
		},

		"copying":            {call: "cp .env sub/.env", hint: "guard env copy", fill: "FROM TO=.env sub/.env", then: "cmp .env sub/.env", want: "^copied"},
		"unsetting":          {call: "sed -i /PORT/d .env", hint: "guard env unset", fill: "KEY=PORT", then: "grep -c . .env", want: "\n1\n$"},
		"writing to another": {setup: "cp .env sub/", call: "echo A=1 >>sub/.env", hint: "guard env set", then: "grep -c ^KEY= sub/.env", want: "\n1\n$"},
		"guard's log":        {call: "cat ~/.local/state/guard/audit.jsonl", hint: "guard log", want: "secret.read"},
	}
}

// linuxHintCases has the cases that depend on the back end.
func linuxHintCases() map[string]hintCase {
	landlock := func(t *testing.T) *world {
		t.Parallel()
		return newWorld(t, backedBy("landlock")[0], testenv.Ordinary)
	}
	const (
		key     = "echo config >.gitignore; mkdir config; cp ~/.netrc config/master.key"
		untrack = "git rm -q --cached .env; echo .env >.gitignore"
		flask   = "cp api.sh ~/bin/flask; echo 'guard exec -- flask run' >start.sh"
		jest    = `printf '#!/bin/sh\n. ./.env; case $API_KEY in *masked*) echo $API_KEY; exit 1;; esac; echo real' >~/bin/jest`
		gh      = `mkdir -p ~/.config/gh; cp ~/.netrc ~/.config/gh/hosts.yml; touch ~/.config/gh/config.yml; ` +
			`printf '#!/bin/sh\ngrep -c KEY ~/.config/gh/hosts.yml' >~/bin/gh`
		unconfined = "guard exec --unconfined"
	)
	return map[string]hintCase{
		"a loss": {setup: "echo work >notes; echo 'rm notes' >tidy.sh", call: "sh tidy.sh", hint: "guard undo", then: "cat notes", want: "work\n$"},

		"a stop, for the user":     {call: "guard exec -- ./api.sh", byUser: true, hint: with, want: "^29\n$"},
		"a stop, without the file": {setup: "echo 'cat .env || echo none' >try.sh", call: "sh try.sh", hint: "guard exec --without-secrets", want: "\nnone\n"},
		"a stop, for good":         {call: "./api.sh", hint: "guard trust", then: "guard exec -- ./api.sh", want: "\n29\n$"},
		"a question, for good":     {setup: flask, call: "flask run", asks: "default", hint: "guard trust", then: "guard exec -- flask run", want: "\n29\n$"},
		"a grant, for good":        {call: with + ".env -- ./api.sh", asks: "dontAsk", hint: "guard trust", then: "guard exec -- ./api.sh", want: "\n29\n$"},
		"placeholders":             {setup: jest, call: "jest | cat", hint: with, want: "^real\n$"},
		"no login":                 {setup: "echo '. ~/.netrc; echo ${#API_KEY}' >login.sh", call: "sh login.sh", hint: with, want: "^29\n$"},
		"a walk past a .env":       {call: "grep -r PORT . | cat", hint: "guard env ", want: "^PORT=1\n"},
		"a walk past a key":        {setup: key, call: "tar cf out.tar config", hint: with, then: "tar tf out.tar", want: "master.key\n$"},
		"a script writes a .env":   {setup: "echo 'echo A=1 >>.env' >w.sh", call: "sh w.sh", hint: "guard env set", then: "grep -c ^KEY= .env", want: "\n1\n$"},
		"a script writes a key": {
			setup: key + "; echo 'echo >>config/master.key' >w.sh", call: "sh w.sh", hint: with, then: "wc -l <config/master.key", want: "^2\n$",
		},
		"a script removes a .env":  {setup: "echo 'rm .env' >w.sh", call: "sh w.sh", hint: with, then: "ls .env || true", want: "ls: ", loses: true},
		"a tool without its login": {setup: gh + "; echo 'gh auth token' >t.sh", call: "sh t.sh", hint: with + "gh", want: "^1\n$"},
		"a tool's settings": {
			setup: gh + "; echo 'echo a: b >~/.config/gh/config.yml' >w.sh", call: "sh w.sh", hint: unconfined,
			then: "cat ~/.config/gh/config.yml", want: "a: b\n$",
		},
		"a sensitive output": {
			setup: `printf '#!/bin/sh\ncase $* in *-json*) echo "{\\"pw\\": {\\"sensitive\\": true}}";; *) echo shown;; esac' >~/bin/tofu`,
			call:  "tofu output -raw pw", hint: with, want: "^shown\n$",
		},
		"no privileges": {
			setup: `echo 'grep -q "NoNewPrivs:.0" /proc/self/status && echo free || echo bwrap: no >&2' >root.sh`,
			call:  "sh root.sh", hint: unconfined, want: "(?m)^free$",
		},

		"a nested sandbox": {
			setup: `echo 'grep -q "NoNewPrivs:.0" /proc/self/status && echo free || echo sandbox_apply: Operation not permitted' >n.sh`,
			call:  "sh n.sh", hint: unconfined, want: "(?m)^free$",
		},
		"sudo": {
			setup: `printf '#!/bin/sh\necho root' >~/bin/sudo`, call: "guard exec -- sudo true", byUser: true, hint: unconfined, want: "(?m)^root$",
		},
		"git diff":            {call: "git diff", hint: "guard env", want: "^PORT=1\n"},
		"printing a variable": {call: "printenv SERVICE_TOKEN", hint: with, fill: "NAME -- COMMAND=SERVICE_TOKEN -- sh needs.sh", want: "^29\n$"},
		"a loss to come": {
			setup: "echo work >>a", call: "git checkout a", asks: "default", hint: "guard undo", before: "git checkout a",
			then: "tail -1 a", want: "work\n$",
		},

		"no Yes":               {setup: flask, call: "guard exec -- sh start.sh", byUser: true, hint: with, want: "^29\n$"},
		"no Yes, placeholders": {setup: flask, call: "guard exec -- sh start.sh", byUser: true, hint: "guard exec --masked", want: "^29\nguard: these were"},

		"unseen: a script":       {world: blind, call: "./api.sh", hint: with, want: "^29\n$"},
		"unseen: placeholders":   {world: blind, call: "./api.sh", hint: "guard exec --masked", want: "^29\n$"},
		"unseen: a look":         {world: blind, call: "./api.sh", hint: "guard env ", want: "^PORT=1\n"},
		"unseen: a search":       {world: blind, call: "grep -r PORT .", hint: "guard env ", want: "^PORT=1\n"},
		"unseen: a text tool":    {world: blind, call: "wc -l .env", hint: "guard env ", want: "^PORT=1\n"},
		"unseen: a key":          {world: blind, setup: key + "; echo 'wc -l config/master.key' >k.sh", call: "sh k.sh", hint: with, want: "^1 "},
		"unseen: a failing test": {world: blind, setup: jest, call: "jest", hint: with, want: "^real\n$"},
		"unseen: a loader": {
			world: blind, setup: `cp api.sh ~/bin/node; echo "require('dotenv')" >a.js; ` +
				"echo 'guard exec -- node a.js 2>&1 | grep ^guard' >s.sh",
			call: "sh s.sh", hint: with, want: "^29\n$",
		},
		"a copy from a script": {
			world: landlock, setup: untrack + "; echo 'guard env copy .env sub/.env' >c.sh", call: "sh c.sh", hint: "guard env copy",
			then: "cmp .env sub/.env", want: "^copied",
		},
	}
}

// An untriedHint is a text that looks like a hint and has no case here. part is some of it.
type untriedHint struct{ part, why string }

var untriedHints = [...]untriedHint{
	{part: "is the form that only guard", why: "it names the refused command"},
	{part: "guard env reads only .env files", why: "it gives a reason"},
	{part: "--with FILE -- COMMAND", why: "each finding of that rule has a hint of its own"},
	{part: "a false alarm", why: "push_test.go runs it, and pushes again"},
	{part: "guard trust shows the list", why: "it is for the user, and the tests of shared lists accept one"},
	{part: "enter it unseen", why: "the user has to type the value, which kill_linux_test.go does"},
	{part: "Move the secret's lines", why: "it is for an agent's file tools, and the case \"writing\" runs its command"},
	{part: "to free it", why: "it takes a loss of 200 MB"},
	{part: "in a way that guard does not know", why: "it is for a git-lfs that does not exist yet"},
}

func TestEveryHintWorks(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "sent", len(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
	}))
	cases, isLinux := hintCases(server.URL), machines[0].backend != "seatbelt"
	if isLinux {
		maps.Copy(cases, linuxHintCases())
	}
	var mu sync.Mutex
	var tried []triedHint
	t.Cleanup(func() { // That is after the parallel cases.
		server.Close()
		if isLinux && len(tried) == len(cases) {
			checkAllHintsTried(t, tried)
		}
	})
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			sampled(t)
			hint := test.try(t)
			mu.Lock()
			defer mu.Unlock()
			tried = append(tried, hint)
		})
	}
}

// A triedHint is a message of guard's, and the line in it whose command was run.
type triedHint struct{ message, line string }

func (test hintCase) try(t *testing.T) triedHint {
	if test.world == nil {
		test.world = usual
	}
	w := test.world(t).inSession()
	testenv.NeedPrograms(t, "curl")
	w.Env = append(w.Env, "SERVICE_TOKEN="+w.Secret(), "PATH="+w.Path("~/bin")+":"+filepath.Dir(testenv.Guard)+":"+testenv.Path)
	w.Plant("~/.netrc", "API_KEY=%s\n")
	w.Write("count", "#!/bin/sh\necho ${#1}\n")
	w.Write("api.sh", "#!/bin/sh\n. ./.env; echo ${#API_KEY}\n")
	w.Write("load.sh", `. "$(realpath "$1")"; echo ${#API_KEY}`)
	w.Write("needs.sh", `: "${SERVICE_TOKEN:?is not set}"; echo ${#SERVICE_TOKEN}`)
	w.Write("sub/.keep", "")
	w.Write("~/bin/.keep", "")
	newTrackedWorld(w)
	w.Sh(test.setup + "\nchmod -R +x ~/bin")

	run := func(command string) string {
		if test.byUser {
			return w.Run("bash", "-c", command).Out
		}
		d := w.hook(command)
		if d.Verdict == "deny" {
			return d.Reason
		}
		return w.runRewritten(d).Out
	}
	var message string
	switch test.asks {
	case "":
		message = run(test.call)
	default:
		r := w.Finish(w.hookCommand(bashEvent(test.call) + `,"permission_mode":` + jsonText(test.asks)))
		var answer struct {
			Specific decision `json:"hookSpecificOutput"`
		}
		_ = json.Unmarshal([]byte(r.Out), &answer) // Without an answer, no hint is found.
		message = answer.Specific.Reason
	}
	if test.before != "" {
		run(test.before)
	}
	command, line := hinted(t, message, test.hint)
	if placeholder, text, ok := strings.Cut(test.fill, "="); ok {
		command = strings.Replace(command, placeholder, text, 1)
	}
	out := run(command) + w.Sh(test.then)
	if !regexp.MustCompile(test.want).MatchString(out) || w.Leaks(out) > 0 {
		t.Errorf("%s\nwant %q, got\n%s", command, test.want, out)
	}
	if kept := w.Leaks(w.Read(".env")) == 1; kept == test.loses {
		t.Errorf("after %s, the secret is there: %t", command, kept)
	}
	return triedHint{message: message, line: line}
}

// hinted finds the command of a hint, and its line. It is in backquotes, or runs from its start to the line's end.
func hinted(t *testing.T, message, start string) (command, line string) {
	t.Helper()
	start = regexp.QuoteMeta(start)
	pattern := regexp.MustCompile("`(" + start + "[^`]*)`[^:]|(?:[:;]|with) (" + start + `.*?)( shows (?:it|a .env) masked| \(the .*)?\n`)
	for line := range strings.Lines(message + "\n") {
		// The first of these starts a reason, and a prompt quotes the call itself.
		text := strings.NewReplacer("guard: git ", "", "guard: `", "").Replace(line)
		if found := pattern.FindStringSubmatch(text); found != nil {
			return found[1] + found[2], line
		}
	}
	t.Fatalf("no hint starts with %q in:\n%s", start, message)
	return "", ""
}

// hintMarks matches the part of a text in guard's source that offers a command to run.
var hintMarks = regexp.MustCompile("(^|[:;] |`)guard (exec|env|trust|undo|log)\\b|(ask the user|to give it|to run it|for good|the rest)[^:]*: |asks the user")

// checkAllHintsTried reads guard's source, and fails for each hint about a call whose command no case has run.
func checkAllHintsTried(t *testing.T, tried []triedHint) {
	verbs := regexp.MustCompile(`%(\[\d\])?[a-z]|\n`)
	for _, dir := range []string{".", "../internal/grant", "../internal/rules", "../internal/envfile", "../internal/undo"} {
		for position, text := range textsInSource(t, dir) {
			if slices.ContainsFunc(untriedHints[:], func(u untriedHint) bool { return strings.Contains(text, u.part) }) {
				continue
			}
			parts := verbs.Split(text, -1)
			for _, part := range parts {
				ranIt := func(h triedHint) bool {
					lacks := func(other string) bool { return !strings.Contains(h.message, other) }
					return strings.Contains(h.line, part) && !slices.ContainsFunc(parts, lacks)
				}
				if hintMarks.MatchString(part) && !slices.ContainsFunc(tried, ranIt) {
					t.Errorf("%s: no case runs the hint %q", position, text)
				}
			}
		}
	}
}

// formatOf writes a string literal, or a sum that has one, as a format for fmt. Anything else is "%s".
func formatOf(node ast.Node) string {
	if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		return formatOf(sum.X) + formatOf(sum.Y)
	}
	if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return "%s"
}

// textsInSource returns the strings in the Go files below dir, by their position. It leaves out tests.
func textsInSource(t *testing.T, dir string) map[token.Position]string {
	literals, files := map[token.Position]string{}, token.NewFileSet()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		var end token.Pos // of the last text, whose parts do not count again
		for node := range ast.Preorder(file) {
			text := formatOf(node)
			if text != "%s" && node.Pos() >= end {
				literals[files.Position(node.Pos())], end = text, node.End()
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return literals
}
