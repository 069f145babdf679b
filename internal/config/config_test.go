package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"guard/internal/policy"
	"guard/internal/programs"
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
	const plain = "[protect]\npaths = [\"~/private\"]\n[rules]\n\"git.push\" = \"deny\"\n" +
		"[[command]]\npattern = \"make deploy\"\nverdict = \"ask\"\n"
	want, err := load(t, home, plain, "")
	if err != nil {
		t.Fatal(err)
	}
	isComplete := want.Rules.Verdicts[rules.GitPush] == rules.Deny && len(want.Rules.Commands) == 1
	if want.Protect.Paths[0] != home+"/private" || !isComplete {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(plain, "\n", " \r\n"),
		"protect.paths = '$HOME/private/**'\nrules.git.push = 'DENY'\n" +
			"command = [{pattern = ' make deploy', verdict = 'Ask'}]",
		"protect = {paths = '~/private/'}\n[rules.git]\npush = 'deny'\n" +
			"[command]\npattern = 'make deploy'\nverdict = 'ask'",
		"protect.paths = '~/private'\nrules = {git = {push = 'deny'}}\n" +
			"command.pattern = 'make deploy'\ncommand.verdict = 'ask'",
	} {
		if got, err := load(t, home, text, ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, tt := range []struct{ user, project, want string }{
		{"[protect]\n\npath = ['/a']", "", "config.toml:3: unknown key protect.path; there are protect.paths"},
		{"\nprotect = {path = '/a'}", "", "config.toml:2: unknown key path"},
		{"\nprotect = {paths = 'a'}", "", "config.toml:2: protect.paths"},
		{"\n[rules.git]\npush = 'no'", "", "config.toml:2: rules.git.push must be"},
		{"\nsql = [{pattern = 'a', verdict = 'ask'}, {pattern = 'a'}]", "", "config.toml:2: each [[sql]] needs"},
		{
			"[[tool]]\nname = 'a'\n[[tool]]\nname = 'b'\nconfig = 'c'\n[[tool]]\nname = 'd'",
			"", "config.toml:3: tool.config",
		},
		{"[protct]\npaths = ['/a']", "", "config.toml:1: unknown key protct; the tables are [protect]"},
		{"[[tool]]\nname = 'a'\nvars = 'A'", "", ":3: unknown key tool.vars; there are tool.name"},
		{"[Protect]\npaths = ['/a']", "", "config.toml:2: unknown key Protect; keys are in lower case"},
		{"[protect]\npaths = ['/a']\nPaths = []", "", ":3: unknown key protect.Paths"},
		{"[[command]]\npattern = 'a'\nverdict = 'deny'\nVerdict = 'none'", "", "unknown key command.Verdict"},
		{"[protect]\npaths = [\n'/a',\n'b']", "", "config.toml:2: protect.paths: \"b\" must start with / or ~/"},
		{"[protect]\npaths = ['/a/*.key']", "", "protect.paths: \"/a/*.key\" is a pattern"},
		{"[protect]\nnames = ['[']", "", "protect.names: \"[\" is not a valid pattern"},
		{"[protect]\nnames = [1]", "", "protect.names must be a list of strings"},
		{"[protect]\nnames = true", "", "protect.names must be a list of strings"},
		{"[protect.names]\na = 'b'", "", "protect.names must be a list of strings"},
		{"protect = 'a'", "", ":1: protect has a value of the wrong type; the tables are"},
		{"[protect]\nnames = []\nnames = []", "", ":3: not valid TOML: key names is already defined"},
		{"[protect]\nnames = []\n[protect]\npaths = []", "", ":3: not valid TOML: table protect already exists"},
		{"\n[protect\n", "", ":2: not valid TOML"},
		{"[rules]\n'git.psh' = 'ask'", "", ":2: unknown rule git.psh"},
		{"[rules]\n'git.push' = false", "", "rules.git.push must be \"deny\", \"ask\" or \"none\""},
		{"[rules]\n'git.push' = 'deny'\ngit.push = 'none'", "", "rules.git.push is set twice"},
		{
			"[[command]]\npattern = 'a'\n[[command]]\nverdict = 'ask'",
			"", ":1: each [[command]] needs a pattern and a verdict",
		},
		{"[[command]]\npattern = 'a'\nverdict = 1", "", ":3: command.verdict must be \"deny\""},
		{"[[command]]\nverdict = 'ask'\npattern = '^rm\\s'", "", ":1: command.pattern: write one command's words"},
		{"[[sql]]\nverdict = 'ask'\npattern = '('", "", ":1: sql.pattern: error parsing regexp"},
		{"[[tool]]\nname = '/bin/x'", "", ":1: each [[tool]] needs a name"},
		{"[scan]\nidentity = ['Jane.*Doe']", "", ":2: scan.identity: \"Jane.*Doe\" looks like a regular expression"},
		{"[scan]\nidentity = ['*a*']", "", "scan.identity: \"*a*\" is so short"},
		{"[log]\nenabled = 'no'", "", ":2: log.enabled must be true or false"},
		{"[edit]\nmin_length = -1", "", ":2: edit.min_length must be a number"},
		{"", "[protect]\nexempt = ['.env']", ".guard.toml:2: a project's settings can only tighten"},
		{"", "[rules]\n'secret.read' = 'ask'", ".guard.toml:2: a project's settings can only tighten"},
		{"", "[[sql]]\npattern = '.'\nverdict = 'none'", ".guard.toml:1: a project's settings can only tighten"},
		{"", "log.path = '/dev/null'", ".guard.toml:1: a project's settings can only tighten"},
		{"", "log.enabled = false", ".guard.toml:1: a project's settings can only tighten"},
		{"", "edit.min_length = 0", ".guard.toml:1: a project's settings can only tighten"},
		{"", "[[tool]]\nname = 'x'", ".guard.toml:1: a project's settings can only tighten"},
		{"\xff\xfe[\x00", "", ":1: the file is not UTF-8"},
	} {
		if _, err := load(t, t.TempDir(), tt.user, tt.project); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q %q: got %v, want %s", tt.user, tt.project, err, tt.want)
		}
	}
}

func TestProjectTightens(t *testing.T) {
	home := t.TempDir()
	c, err := load(t, home, "[rules]\ngit.push = 'deny'\ngit.stash = 'none'",
		"protect.paths = ['private']\n[rules]\ngit.push = 'ask'\ngit.stash = 'ask'")
	if err != nil {
		t.Fatal(err)
	}
	v := c.Rules.Verdicts
	if v[rules.GitPush] != rules.Deny || v[rules.GitStash] != rules.Ask || c.Protect.Paths[0] != home+"/app/private" {
		t.Errorf("got %+v", c)
	}
}

// The table for error messages has to keep up with the document's fields.
func TestKeysAreDescribed(t *testing.T) {
	var fields, described []string
	for table := range reflect.TypeFor[document]().Fields() {
		typ := table.Type
		if typ.Kind() == reflect.Slice {
			typ = typ.Elem()
		}
		if typ.Kind() == reflect.Struct {
			for field := range typ.Fields() {
				fields = append(fields, table.Tag.Get("toml")+"."+field.Tag.Get("toml"))
			}
		}
	}
	for _, k := range keys {
		described = append(described, k.name)
	}
	if !slices.Equal(fields, described) {
		t.Errorf("the document has %v, and keys has %v", fields, described)
	}
}

// No file may crash guard, and a project's file may never loosen.
func FuzzProjectFile(f *testing.F) {
	f.Add("protect.paths = ['a']\n[rules]\ngit.push = 'ask'\n[[command]]\npattern = 'a'\nverdict = 'deny'")
	f.Add("sql = [{pattern = 'a', verdict = 'none'}]\n[log]\nenabled = false\n[tool]\nname = 'a'")
	f.Fuzz(func(t *testing.T, text string) {
		c := &Config{Log: "log"}
		doc, err := decode("file", text)
		if err != nil || (&file{Config: c, dir: "/app", origin: project}).apply(doc) != nil {
			return
		}
		loosened := len(c.Protect.Exempt) + len(c.Tools) + len(c.Rules.Safe) + len(c.Rules.SafeSQL) + c.EditMinimum
		if loosened > 0 || c.Log != "log" {
			t.Errorf("got %+v", c)
		}
	})
}

func TestTool(t *testing.T) {
	home := t.TempDir()
	c, err := load(t, home, "[[tool]]\nname = 'mycloud'\npaths = '~/.mycloud'\n"+
		"variables = ['MYCLOUD_*']\nuses = 'aws'\n"+
		"config = ['~/.config/mycloud/']\nunsafe = ['--exec', 'auth  show']\n[[tool]]\nname = 'other'", "")
	if err != nil {
		t.Fatal(err)
	}
	want := []programs.Tool{
		{
			Name: "mycloud", Uses: "mycloud aws", Vars: "MYCLOUD_", Config: []string{".config/mycloud"},
			Unsafe: programs.Calls{Flags: "--exec", Phrases: [][]string{{"auth", "show"}}},
		},
		{Name: "other", Uses: "other"},
	}
	owned := []policy.Owned{{Path: home + "/.mycloud", Tool: "mycloud"}}
	if !reflect.DeepEqual(c.Tools, want) || !slices.Equal(c.Protect.Owned, owned) {
		t.Errorf("got %+v and %+v", c.Tools, c.Protect.Owned)
	}
}
