package grant

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/consent"
	"guard/internal/envuse"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/shell"
)

// A session stands for the hook and the supervisor of one of an agent's sessions.
type session struct {
	t       *testing.T
	base    Planner
	project string
}

func newSession(t *testing.T) *session {
	p, project := newPlanner(t, nil)
	p.Session, p.SessionDir = "one", project
	return &session{t: t, base: *p, project: project}
}

// planner returns one that has cached nothing, as each process has.
func (s *session) planner() *Planner { p := s.base; return &p }

func (s *session) analyze(line string) *shell.Script {
	return shell.Analyze(line, shell.Options{Dir: s.project})
}

func (s *session) check(line string) (rules.Result, Yes) {
	p := s.planner()
	return p.Check(&rules.Checker{Policy: p.Policy}, s.analyze(line), s.project)
}

// approve has a line asked about with a prompt that holds the text, and says Yes.
func (s *session) approve(line, text string) {
	s.t.Helper()
	r, yes := s.check(line)
	if r.Verdict != rules.Ask || !strings.Contains(r.Message, text) {
		s.t.Fatalf("%s: want a prompt with %q, got %v: %s", line, text, r.Verdict, r.Message)
	}
	approvals := consent.Approvals(s.base.Policy.State)
	nonce, err := approvals.Issue(line, yes.Grants, yes.Lasting...)
	if err == nil {
		err = approvals.Shown(nonce, line)
	}
	if err == nil {
		_, err = approvals.Redeem(nonce, line)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) verdicts(want rules.Verdict, lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		if r, _ := s.check(line); r.Verdict != want {
			s.t.Errorf("%s: want %v, got %v: %s", line, want, r.Verdict, r.Message)
		}
	}
}

// open describes an open of a file by a chain of processes, the opener first.
func (s *session) open(file string, chain ...string) Open {
	o := Open{Path: filepath.Join(s.project, file)}
	for _, process := range chain {
		o.Chain = append(o.Chain, Process{Argv: strings.Fields(process), Dir: s.project})
	}
	return o
}

func (s *session) stop(line string, o Open) string {
	return s.planner().RecordStop(o, Line{Text: line, Script: s.analyze(line), Dir: s.project}).Message
}

func (s *session) entitled(want Entitlement, opens ...Open) {
	s.t.Helper()
	for _, o := range opens {
		if got := s.planner().Entitled(o); got != want {
			s.t.Errorf("%v: want the entitlement %d, got %d", o, want, got)
		}
	}
}

func (s *session) trust(entry consent.TrustEntry) {
	entry.Repository = s.project
	if _, err := consent.UpdateTrust(s.base.Policy.State, entry); err != nil {
		s.t.Fatal(err)
	}
}

func TestPrograms(t *testing.T) {
	s := newSession(t)
	for want, lines := range map[string][]string{
		"./manage.py": {"python manage.py migrate", "./manage.py shell", "uv run python3 -u manage.py", "cd a && python ../manage.py"},
		"./seed.js":   {"node seed.js --all", "node --env-file .env -r x seed.js", "timeout 5 tsx watch seed.js"},
		"./a.sh":      {"bash -e a.sh", "./a.sh x"},
		"pnpm dev":    {"pnpm dev", "pnpm run dev --port 1", "pnpm --filter api dev", "pnpm -r dev", "pnpm -w dev"},
		"yarn dev":    {"yarn workspace api dev"},
		"prisma":      {"npx prisma migrate dev", "node_modules/.bin/prisma db push", "node node_modules/.bin/prisma"},
		"alembic":     {"alembic upgrade head", "python -m alembic current", "poetry run alembic heads"},
		"make build":  {"make -j 4 V=1 build"},
		"cargo run":   {"cargo run -- serve"},
		"gradle run":  {"gradle -q run", "gradle clean test run --args x"},
		"rails":       {"bin/rails db:migrate", "bundle exec rails runner 1", "ruby bin/rails s"},

		"docker compose": {"docker compose -f a.yml up -d", "docker-compose down", "docker compose exec db psql"},
		"": {
			"node -e 1", "python3 -c pass", "python3 - <<<pass", "bash -c x", "cat x", "curl x", "git commit", "env",
			"printenv", "node $script", "$tool run", "sudo flask run", "ssh host flask run", "docker run x", "awk -f x",
		},
	} {
		for _, line := range lines {
			commands := slices.DeleteFunc(s.analyze(line).Commands, envuse.Inert)
			if got := s.planner().useOf(commands[0]).key; got != want {
				t.Errorf("%s runs the program %q, want %q", line, got, want)
			}
		}
	}
}

func TestOneYes(t *testing.T) {
	s := newSession(t)
	const migrate = "python manage.py migrate"
	if r, _ := s.check(migrate + " && python manage.py shell"); strings.Contains(r.Message, "Also") {
		t.Errorf("one program is asked about twice: %s", r.Message)
	}
	s.approve(migrate, "a Yes covers `python manage.py` for the rest of this session, with all of the project's env files")
	s.verdicts(rules.None, migrate, "./manage.py runserver 8001", "uv run python3 manage.py shell | tail")
	s.entitled(ToRealFile, s.open(".env", "helper", "python3 manage.py shell"))
	s.entitled(NotEntitled, s.open(".npmrc", "python3 manage.py"), s.open(".env.bak", "python3 manage.py"), s.open(".env", "x"))
	s.verdicts(rules.Ask, "flask run", "python other/manage.py shell", "sudo "+migrate)

	for _, once := range []string{"guard exec --with .env -- flask run", "guard exec --unconfined -- flask run", "sudo flask run"} {
		s.approve(once, "")
		s.verdicts(rules.Ask, once, "flask run")
	}
	s.base.Session = "two"
	s.verdicts(rules.Ask, migrate)
}

func TestYesLastsOnlyWithProofAndOnlyForWhatWasShown(t *testing.T) {
	s := newSession(t)
	_, yes := s.check("flask run")
	approvals := consent.Approvals(s.base.Policy.State)
	nonce, _ := approvals.Issue("flask run", yes.Grants, yes.Lasting...)
	if _, err := approvals.Redeem(nonce, "flask run"); err == nil {
		t.Error("a nonce works with no prompt")
	}
	s.verdicts(rules.Ask, "flask run")

	s.approve("flask run; vite; next dev", "and 1 more")
	s.verdicts(rules.None, "flask run", "vite")
	s.verdicts(rules.Ask, "next dev")
}

func TestAStopIsRemembered(t *testing.T) {
	for _, test := range []struct {
		line   string
		chain  []string
		covers string // the program, or "" if the Yes is for one call
		alike  string // a line that is then asked about too
	}{
		{line: "./clean.sh 2>&1 | tail", chain: []string{"/bin/bash ./clean.sh"}, covers: "./clean.sh", alike: "bash clean.sh x"},
		{line: "ls; pnpm -r build", chain: []string{"node a.js", "node /opt/pnpm.cjs -r build"}, covers: "pnpm build", alike: "pnpm build"},
		{line: "cargo run | head", chain: []string{"target/debug/app"}, covers: "cargo run", alike: "cargo run -- x"},
		{line: "cat >x.py <<<1; python3 x.py", chain: []string{"python3 x.py"}, covers: "python3 x.py", alike: "python x.py"},
		{
			line: "git add a && git commit -m x", chain: []string{"sh .husky/pre-commit", "git commit -m x"},
			covers: "sh .husky/pre-commit", alike: "git commit -m y",
		},
		{line: "python3 -c 'import app'", chain: []string{"python3 -c import"}},
	} {
		s := newSession(t)
		s.verdicts(rules.None, test.line)
		o := s.open(".env", test.chain...)
		if message := s.stop(test.line, o); !strings.Contains(message, "again") || strings.Count(message, "\n") > 3 {
			t.Errorf("%s: %s", test.line, message)
		}
		s.entitled(NotEntitled, o)
		s.base.Session = "the next"
		if test.covers == "" {
			s.approve(test.line, "every command of this line")
			s.verdicts(rules.Ask, test.line)
			s.verdicts(rules.None, "python3 -c pass")
			continue
		}
		s.verdicts(rules.Ask, test.alike)
		s.approve(test.line, "a Yes covers `"+test.covers+"`")
		s.verdicts(rules.None, test.line, test.alike)
		if got := summary(s.planner(), test.line, s.project); strings.Contains(got, ".env") == strings.HasPrefix(test.line, "git") {
			t.Errorf("%s needs %q", test.line, got)
		}
	}
}

func TestSuggestedTrust(t *testing.T) {
	s := newSession(t)
	for line, want := range map[string]string{
		"cd web && python manage.py migrate": "guard trust 'python web/manage.py'",
		"npx vite build":                     "guard trust vite",
	} {
		if r, _ := s.check(line); r.Beforehand != want {
			t.Errorf("%s: the user is told to run %s", line, r.Beforehand)
		}
	}
	const want = "guard trust ./a.sh --with .env --with .npmrc"
	if message := s.stop("./a.sh x", s.open(".npmrc", "sh ./a.sh x")); !strings.HasSuffix(message, want) {
		t.Errorf("want %s in\n%s", want, message)
	}
}

func TestSourcing(t *testing.T) {
	s := newSession(t)
	s.approve(`source .env && psql "$URL" -c 'select 1' | head`, "a Yes covers `psql`")
	s.verdicts(rules.None, `set -a; . ./.env; set +a; psql -l`, `export $(grep -v '^#' .env | xargs) && psql -l`)
	s.verdicts(rules.Ask, "source .env; psql; other", `source .env; psql; echo "$URL"`, "source .env")
	s.verdicts(rules.Deny, "source .env; cat .env", `source .env; echo "$API_KEY"`, "source .env; cat ~/.aws/credentials")

	const curl = `source .env && curl -H "Authorization: Bearer $API_KEY" localhost`
	s.approve(curl, "every command of this line")
	s.verdicts(rules.Ask, curl)
}

func TestTrustedProject(t *testing.T) {
	s := newSession(t)
	s.entitled(ToMaskedView, s.open(".env", "node worker.js", "node /a/node_modules/.bin/jest"))
	s.entitled(NotEntitled, s.open(".env", "docker compose down", "pytest"))
	s.trust(consent.TrustEntry{Project: true, EnvFiles: true})
	s.verdicts(rules.None, "flask run", "docker compose down", "source .env && psql")
	s.verdicts(rules.Ask, "source .env && curl localhost", "source .env && npm install", "guard exec --with aws -- x")
	s.verdicts(rules.Deny, "cat .env")
	s.entitled(ToRealFile, s.open(".env", "./server"))
	s.entitled(NotEntitled, s.open(".env", "node postinstall.js", "npm install"), s.open(".npmrc", "./server"))
}

// The file is as the first release wrote it.
func TestOlderTrustGainsNothing(t *testing.T) {
	s := newSession(t)
	local := policy.Match{Kind: policy.Project, Class: policy.Dotenv, Path: s.project + "/.env.local"}
	secrets := append(s.base.Secrets(""), local)
	s.base.Secrets = func(string) []policy.Match { return secrets }
	old := `{"version": 1, "entries": [{"repository": "` + s.project + `", "command": ["flask", "run"], "with": [".env"]}]}`
	state := s.base.Policy.State
	if os.MkdirAll(state, 0o700) != nil || os.WriteFile(state+"/trust.json", []byte(old), 0o600) != nil ||
		os.WriteFile(local.Path, nil, 0o600) != nil {
		t.Fatal("cannot write the files")
	}
	s.trust(consent.TrustEntry{Command: []string{"vite"}, Program: "vite", EnvFiles: true})
	for line, want := range map[string]string{
		"flask run": ".env", "flask shell": "ask .env .env.local", "npx vite build": "settings registries .env .env.local",
	} {
		if got := summary(s.planner(), line, s.project); got != want {
			t.Errorf("%s needs %q, want %q", line, got, want)
		}
	}
	s.entitled(NotEntitled, s.open(".env.local", "flask run"))
	s.stop("flask run", s.open(".env.local", "flask run"))
	s.verdicts(rules.Ask, "flask run")
}

func TestReferenced(t *testing.T) {
	for line, want := range map[string]bool{
		`x "$KEY"`: true, "x ${KEY:+set}": true, `node -p process.env.KEY`: true, `python -c 'os.environ["KEY"]'`: true,
		"grep -r KEY src": false, "echo $KEY_2 $MY_KEY": false, "echo $KEYS $KEY": true,
	} {
		if got := Referenced(line, []string{"KEY"}); len(got) == 1 != want {
			t.Errorf("%s uses %q", line, got)
		}
	}
}

func TestATestRunnerIsKnownByItsTitle(t *testing.T) {
	s := newSession(t)
	for title, want := range map[string]Entitlement{
		"node (vitest)": ToMaskedView, "node (vitest 1)": ToMaskedView,
		"node (worker 1)": NotEntitled, "next-server (vitest)": NotEntitled,
	} {
		o := s.open(".env")
		o.Chain = []Process{{Argv: []string{title, ""}, Dir: s.project}}
		s.entitled(want, o)
	}
}

func TestAStopSaysWhatHasRunAlready(t *testing.T) {
	s := newSession(t)
	for line, want := range map[string]bool{
		"sed -i s/a/ab/ x && ./serve":  true,
		"echo a >>x; ./serve":          true,
		"cd . && ./serve | tail; rm x": false,
		"cat x >y; timeout 9 ./serve":  false,
	} {
		if message := s.stop(line, s.open(".env", "./serve")); strings.Contains(message, "has run already") != want {
			t.Errorf("%s: %s", line, message)
		}
	}
}

func TestAProgramIsKnownWhereverItIsInstalled(t *testing.T) {
	s := newSession(t)
	s.entitled(ToMaskedView, s.open(".env", "/opt/conda/bin/python3.12 /opt/conda/bin/coverage run -m pytest"))
	s.entitled(NotEntitled, s.open(".env", "/opt/conda/bin/python3.12 /opt/conda/bin/coverage run seed.py"))
}

func TestHelpNeedsNoSecret(t *testing.T) {
	s := newSession(t)
	s.entitled(ToMaskedView, s.open(".env", "flask --help"), s.open(".env", "python manage.py migrate --help"),
		s.open(".env", "node node_modules/.bin/next info"))
	s.entitled(NotEntitled, s.open(".env", "sh deploy.sh --help"), s.open(".env", "make info"),
		s.open(".env", "helm upgrade app --version 2"),
		s.open(".env", "node deploy.js", "npm run deploy --help"), s.open(".env", "cat .env --version"))
}
