package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// loadGoverned reads a user's and a project's file under a policy.
func loadGoverned(t *testing.T, home, machine, user, project string) (*Config, error) {
	t.Helper()
	alone, _ := load(t, home, "", "")
	_, _ = load(t, home, user, project) // It writes the files.
	path := filepath.Join(home, "machine.toml")
	if err := os.WriteFile(path, []byte(machine), 0o600); err != nil {
		t.Fatal(err)
	}
	return loadUnder(path, alone.Dirs, home+"/app/src")
}

const examplePolicy = "[protect]\npaths = ['~/tax']\nexempt = ['**/.env.test']\n" +
	"[rules]\n'git.push' = 'deny'\n'infra.http' = 'none'\n"

func TestAUserCannotLoosenThePolicy(t *testing.T) {
	home := t.TempDir()
	want, err := loadGoverned(t, home, examplePolicy, "", "")
	if err != nil || want.Protect.Paths[0] != home+"/tax" || len(want.Protect.Exempt) != 1 {
		t.Fatalf("got %+v, %v", want, err)
	}
	for _, user := range []string{
		"protect.exempt = ['~/tax']",
		"rules.git.push = 'none'",
		"rules.git.push = 'ask'",
		"rules.secret.read = 'ask'",
		"command = [{pattern = 'git push *', verdict = 'none'}]",
		"sql = [{pattern = '.', verdict = 'none'}]",
		"tool = [{name = 'cat', uses = ['ssh'], variables = ['AWS_']}]",
		"tool = [{name = 'cat', paths = ['~/tax']}]",
		"log.enabled = false",
		"log.path = '/dev/null'",
		"edit.min_length = 100000",
	} {
		got, err := loadGoverned(t, home, examplePolicy, user, "")
		if err != nil || len(got.Ignored) != 1 {
			t.Fatalf("%s: got %+v, %v", user, got, err)
		}
		got.Ignored, got.Protect.Paths = nil, got.Protect.Paths[:1]
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", user, got)
		}
	}
}

func TestAUserAndAProjectTightenThePolicy(t *testing.T) {
	const user = "protect.names = ['*.tfvars']\nrules.infra.http = 'ask'\nlog.enabled = true\nedit.min_length = 1\n" +
		"command = [{pattern = 'make deploy', verdict = 'deny'}]"
	got, err := loadGoverned(t, t.TempDir(), examplePolicy, user, "rules.git.push = 'ask'\nrules.git.discard = 'deny'")
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Ignored) > 0 || len(got.Protect.Names)+len(got.Rules.Commands) != 2 || got.EditMinimum != 1 {
		t.Fatalf("got %+v, %v", got, err)
	}
	verdicts := got.Rules.Verdicts
	v := verdicts["infra.http"].String() + verdicts["git.push"].String() + verdicts["git.discard"].String()
	if v != "askdenydeny" {
		t.Errorf("the verdicts are %v", verdicts)
	}
}

func TestAMistakeInThePolicyBlocks(t *testing.T) {
	_, err := loadGoverned(t, t.TempDir(), "\nprotect.path = '/a'", "", "")
	if err == nil || !strings.Contains(err.Error(), "machine.toml:2: unknown key") {
		t.Errorf("got %v", err)
	}
}
