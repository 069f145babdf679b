//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// seed is a program that loads .env as Node's own loader does.
const seed = "process.loadEnvFile(); console.log(process.argv[2], process.env.API_KEY.length)\n"

func TestOneYesLastsForTheSession(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant(".env", "API_KEY=%s\n")
	r.Write("seed.js", seed)
	r.Write("~/.claude/settings.json", `{"permissions": {"allow": ["Bash(node:*)"]}}`)
	r.install()
	p := r.interactive(bash("node seed.js users"), bash("node seed.js orders"))
	p.sees("a Yes covers `node seed.js`")
	p.answer("Enter", p.heard(1))
	testenv.Eventually(t, "the second call, with no prompt", p.heard(2))
	s := p.model.session()
	s.says(t, 0, "users 29")
	s.says(t, 1, "orders 29")

	// The next session has to ask again. Where it cannot, its advice covers every call of the program.
	s = r.run(bypass, bash("node seed.js users"))
	advice := regexp.MustCompile("beforehand with (guard trust .*)").FindStringSubmatch(s.Results[0].Text)
	if advice == nil {
		t.Fatalf("no advice in %q", s.Results[0].Text)
	}
	r.Sh(advice[1])
	s = r.run(bypass, bash("node ./seed.js orders"))
	if s.says(t, 0, "orders 29"); r.Leaks(s.Seen) > 0 {
		t.Error("the key reached the model")
	}
}

func TestReadOnlyCommandsCauseNoPrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant(".env", "PORT=1\nAPI_KEY=%s\n")
	r.Plant("web/.env", "PORT=1\nAPI_KEY=%s\n")
	r.install()
	passing := []string{
		"guard env", "guard env .env", "guard env web/.env", "guard env --json web/.env", "guard trust --list",
		"guard log", "guard check 'ls'", "guard version",
	}
	prompting := []string{
		"guard env set PORT=2", "guard env copy .env web/.env.local", "guard env .env > copy", "guard env && touch made",
		"guard env .$(touch made)", "guard exec -- touch made",
	}
	var script []call
	for _, command := range append(passing, prompting...) {
		script = append(script, bash(command))
	}
	s := r.run(manual, script...)
	for i, res := range s.Results {
		if res.IsError != (i >= len(passing)) {
			t.Errorf("%s: %+v", script[i].Input.Command, res)
		}
	}
	if s.says(t, 2, "PORT=1"); strings.TrimSpace(r.Sh("ls . web -A")) != ".:\n.env\nweb\n\nweb:\n.env" || r.Leaks(s.Seen) > 0 {
		t.Errorf("something was written, or a secret was shown:\n%s", r.Sh("ls -AR"))
	}
}

func TestEnvFileWithNoSecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.install()
	s := r.run(bypass,
		call{"Write", input{FilePath: r.Path(".env"), Content: "CURRENCY=EUR\n"}},
		bash("cat > .env <<'EOF'\nCURRENCY=EUR\nEOF"),
		call{"Read", input{FilePath: r.Path(".env")}},
		bash("echo MAIL_MAILER=log >> .env && cat .env"),
		bash("rm .env && rm -f .env.local && ls -A && echo removed"),
	)
	s.says(t, 0, "cat > .env")
	s.says(t, 2, "CURRENCY=EUR")
	s.says(t, 3, "EUR\nMAIL_MAILER=log")
	s.says(t, 4, "removed")
}
