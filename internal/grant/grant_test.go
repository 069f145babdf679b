package grant

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/consent"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

// newPlanner returns a planner for a home directory whose project, proj, has a .env, a backup of it and an .npmrc.
func newPlanner(t *testing.T, env map[string]string) (p *Planner, project string) {
	home, _ := fsys.Resolve(t.TempDir())
	project = home + "/proj"
	secrets := []policy.Match{
		{Kind: policy.Project, Class: policy.Dotenv, Path: project + "/.env"},
		{Kind: policy.Project, Class: policy.Dotenv, Path: project + "/.env.bak"},
		{Kind: policy.Project, Class: policy.Settings, Path: project + "/.npmrc"},
	}
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	err = errors.Join(err, os.Mkdir(project, 0o700), os.Mkdir(home+"/.kube", 0o700))
	for _, m := range secrets {
		err = errors.Join(err, os.WriteFile(m.Path, []byte("PORT=3000\nAPI_KEY=made-up-Zx81Qw\n"), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return &Planner{
		Policy:   policy.New(dirs, policy.Extra{}),
		Env:      func(name string) (string, bool) { value, ok := env[name]; return value, ok },
		Withheld: []string{"AWS_SECRET_ACCESS_KEY", "NPM_TOKEN"},
		Secrets:  func(string) []policy.Match { return secrets },
	}, project
}

// summary lists what the commands of a line need, in a few words each.
func summary(p *Planner, line, dir string) string {
	var parts []string
	for _, q := range p.Needs(shell.Analyze(line, shell.Options{Dir: dir})) {
		add := func(on bool, word string) {
			if on {
				parts = append(parts, word)
			}
		}
		add(q.Ask != "", "ask")
		add(q.Masked, "masked")
		add(q.Settings, "settings")
		add(q.Registries, "registries")
		add(q.Unconfined, "unconfined")
		add(q.Discards, "discards")
		add(q.Note != "", "note")
		add(q.Err != nil, "error")
		for _, path := range q.Paths {
			parts = append(parts, p.Name(path, dir))
		}
		parts = slices.Concat(parts, q.Tools, q.Vars)
	}
	return strings.Join(parts, " ")
}

func TestNeeds(t *testing.T) {
	p, project := newPlanner(t, nil)
	for _, test := range []struct{ line, want string }{
		{"ls", ""},
		{"pytest", "masked"},
		{"flask run", "ask .env"},
		{"ssh host flask run", ""},
		{"sudo flask run", "ask unconfined"},

		{"yarn", "settings registries"},
		{"npm ci", "settings registries"},
		{"npm ls", "settings"},
		{"npm publish", "ask .npmrc npm NPM_TOKEN"},
		{"yarn npm publish", "ask .npmrc npm NPM_TOKEN"},
		{"npm publish --dry-run", "settings"},
		{"python3 -m pip list", ""},
		{"pip install x", "pip"},
		{"cargo build", ""},

		{"guard exec --masked -- flask run", "masked"},
		{"guard exec --with .env -- ls", "ask .env"},
		{"guard exec --with '~/.netrc' --with MY_KEY -- ls", "ask ~/.netrc MY_KEY"},
		{"guard exec --with aws -- ls", "ask aws AWS_SECRET_ACCESS_KEY"},
		{"guard exec --with nothing -- ls", "error"},
		{"guard exec --with '' -- ls", "error"},
		{"guard trust 'npm run dev'", "ask"},
		{"guard trust --list", ""},
		{"guard env set PORT=1", ""},
		{"guard env unset API_KEY", "ask discards"},
	} {
		if got := summary(p, test.line, project); got != test.want {
			t.Errorf("%s needs %q, want %q", test.line, got, test.want)
		}
	}
}

func TestPrivateIndex(t *testing.T) {
	p, project := newPlanner(t, map[string]string{"PIP_INDEX_URL": "https://index.example/simple"})
	if got := summary(p, "pip install x", project); got != "pip netrc" {
		t.Errorf("pip needs %q", got)
	}
}

func TestTrustedNeeds(t *testing.T) {
	p, project := newPlanner(t, nil)
	for _, entry := range []consent.TrustEntry{
		{Command: []string{"flask", "run"}},
		{Script: "same.sh", SHA256: consent.ScriptSum("echo\n")},
		{Script: "changed.sh", SHA256: consent.ScriptSum("before\n")},
	} {
		entry.Repository, entry.With = project, []string{".env"}
		_, err := consent.UpdateTrust(p.Policy.State, entry)
		if entry.Script != "" {
			err = errors.Join(err, os.WriteFile(filepath.Join(project, entry.Script), []byte("echo\n"), 0o700))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"flask run --debug":       ".env",
		"flask shell":             "ask .env",
		"./same.sh":               ".env",
		"bash same.sh":            ".env",
		"same.sh":                 "",
		"./changed.sh":            "note",
		"guard env set PORT=3001": "",
		"guard env set URL=x":     "ask",
	} {
		if got := summary(p, line, project); got != want {
			t.Errorf("%s needs %q, want %q", line, got, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	grants := []Grant{
		{Masked: true}, {Registries: true}, {Paths: []string{"/a"}}, {Vars: []string{"A"}}, {Tools: []string{"aws"}},
	}
	for i, g := range grants {
		for j, h := range grants {
			if got := g.Includes(h); got != (i == j) {
				t.Errorf("%+v includes %+v: %v", g, h, got)
			}
			if sum := g.Plus(h); !sum.Includes(g) || !sum.Includes(h) {
				t.Errorf("%+v plus %+v is %+v", g, h, sum)
			}
		}
		if unconfined := (Grant{Unconfined: true}); !unconfined.Includes(g) || g.Includes(unconfined) {
			t.Errorf("%+v is not less than unconfined", g)
		}
	}
}

func TestOpens(t *testing.T) {
	root := Grant{Paths: []string{"/"}}
	for kind, want := range map[policy.Kind]bool{policy.Store: true, policy.ReadOnly: false, policy.State: false} {
		if got := root.Opens(policy.Match{Kind: kind, Path: "/home/a/x"}); got != want {
			t.Errorf("--with / opens a path of the kind %v: %v", kind, got)
		}
	}
}

func TestRC(t *testing.T) {
	const (
		setting = "save-exact=true\n"
		scope   = "@acme:registry=https://registry.npmjs.org\n"
		public  = "//registry.npmjs.org/:_authToken=" + "made-up-Zx81Qw7Lp2\n"
		private = "//npm.example/:_authToken=" + "made-up-Kd93Hs5Tn6\n"
	)
	for _, test := range []struct {
		content    string
		registries bool
		want       string
	}{
		{content: setting + public + private, want: setting},
		{content: setting + public + private, registries: true, want: setting + private},
		{content: scope + public, registries: true, want: scope + public},
		{content: "; " + private, registries: true, want: ""},
	} {
		if got := RC(test.content, test.registries); got != test.want {
			t.Errorf("RC(%q, %v) = %q, want %q", test.content, test.registries, got, test.want)
		}
	}
	if got := RCVariables("a=${ONE}\nb=${TWO:-x}\nc=${"); !slices.Equal(got, []string{"ONE", "TWO"}) {
		t.Errorf("the variables are %q", got)
	}
}
