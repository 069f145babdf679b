package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"guard/internal/policy"
	"guard/internal/rules"
)

// load reads the given user's and project's files, from a directory below the project.
func load(t *testing.T, home, user, project string) (*Config, error) {
	t.Helper()
	for path, text := range map[string]string{".config/guard/config.toml": user, "app/.guard.toml": project} {
		path = filepath.Join(home, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(policy.Dirs{Home: home, Config: home + "/.config/guard", State: home + "/state"}, home+"/app/src")
}

func TestSpellings(t *testing.T) {
	home := t.TempDir()
	const plain = "[protect]\npaths = [\"~/private\"]\n[rules]\n\"git.push\" = \"deny\"\n[[command]]\npattern = \"make deploy\"\nverdict = \"ask\"\n"
	want, err := load(t, home, plain, "")
	if err != nil || want.Protect.Paths[0] != home+"/private" || want.Rules.Verdicts[rules.GitPush] != rules.Deny || len(want.Rules.Commands) != 1 {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(plain, "\n", " \r\n"),
		"protect.paths = '$HOME/private/**'\nrules.git.push = 'DENY'\ncommand = [{pattern = ' make deploy', verdict = 'Ask'}]",
	} {
		if got, err := load(t, home, text, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, tt := range []struct{ user, project, want string }{
		{"[protect]\n\npath = ['/a']", "", "config.toml:3: unknown key protect.path; there are protect.paths"},
		{"[Protect]\npaths = ['/a']", "", "config.toml:2: unknown key Protect.paths"},
		{"[protect]\npaths = [\n'/a',\n'b']", "", `config.toml:4: protect.paths: "b" must start with / or ~/`},
		{"[protect]\npaths = ['/a/*.key']", "", ":2: protect.paths: \"/a/*.key\" is a pattern"},
		{"[protect]\nnames = ['[']", "", ":2: protect.names"},
		{"[protect]\nnames = [1]", "", ":2: protect.names must be a list of strings"},
		{"[protect]\nnames = []\nnames = []", "", ":3: protect.names is already set on line 2"},
		{"\n[protect\n", "", ":2: not valid TOML"},
		{"\xff\xfe[\x00", "", ":1: the file is not UTF-8"},
		{"[rules]\n'git.psh' = 'ask'", "", ":2: unknown rule git.psh"},
		{"[rules]\n'git.push' = false", "", `:2: rules.git.push must be "deny", "ask" or "none"`},
		{"[[command]]\npattern = 'a'\n[[command]]\nverdict = 'ask'", "", ":2: each [[command]] needs a pattern and a verdict"},
		{"[[command]]\nverdict = 'ask'\npattern = '^rm\\s'", "", ":3: command.pattern: write one command's words"},
		{"[[sql]]\nverdict = 'ask'\npattern = '('", "", ":3: sql.pattern"},
		{"[scan]\nidentity = ['Jane.*Doe']", "", ":2: scan.identity: \"Jane.*Doe\" looks like a regular expression"},
		{"[scan]\nidentity = ['*a*']", "", ":2: scan.identity: \"*a*\" is so short"},
		{"[log]\nenabled = 'no'", "", ":2: log.enabled must be true or false"},
		{"[edit]\nmin_length = -1", "", ":2: edit.min_length must be a number"},
		{"", "[protect]\nexempt = ['.env']", ".guard.toml:2: a project's settings can only tighten"},
		{"", "[rules]\n'secret.read' = 'ask'", ".guard.toml:2: a project's settings can only tighten"},
		{"", "[[sql]]\npattern = '.'\nverdict = 'none'", ".guard.toml:3: a project's settings can only tighten"},
		{"", "log.path = '/dev/null'", ".guard.toml:1: a project's settings can only tighten"},
	} {
		if _, err := load(t, t.TempDir(), tt.user, tt.project); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q %q: got %v, want %s", tt.user, tt.project, err, tt.want)
		}
	}
}

func TestProjectTightens(t *testing.T) {
	home := t.TempDir()
	c, err := load(t, home, "[rules]\ngit.push = 'deny'\ngit.stash = 'none'", "protect.paths = ['private']\n[rules]\ngit.push = 'ask'\ngit.stash = 'ask'")
	if err != nil {
		t.Fatal(err)
	}
	if v := c.Rules.Verdicts; v[rules.GitPush] != rules.Deny || v[rules.GitStash] != rules.Ask || c.Protect.Paths[0] != home+"/app/private" {
		t.Errorf("got %+v", c)
	}
}
