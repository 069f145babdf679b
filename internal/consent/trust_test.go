package consent

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/fsys"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loadTrust(t *testing.T, state string) *TrustList {
	t.Helper()
	list, err := LoadTrust(state)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestUpdateTrust(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	for _, step := range []struct {
		command  string
		with     []string
		replaces bool
		want     string
	}{
		{command: "npm run dev", with: []string{".env"}, want: "npm run dev --with .env;"},
		{command: "make", with: []string{"aws"}, want: "npm run dev --with .env;make --with aws;"},
		{command: "make", with: []string{"a b"}, replaces: true, want: "npm run dev --with .env;make --with 'a b';"},
		{command: "npm run dev", replaces: true, want: "make --with 'a b';"},
		{command: "npm run dev", want: "make --with 'a b';"},
	} {
		entry := TrustEntry{Repository: "/project", Command: strings.Fields(step.command), With: step.with}
		replaced, err := UpdateTrust(state, entry)
		got := ""
		for _, e := range loadTrust(t, state).Entries {
			got += e.Subject() + e.Flags() + ";"
		}
		if err != nil || replaced != step.replaces || got != step.want {
			t.Fatalf("%+v: got %q, replaced %v, error %v", step, got, replaced, err)
		}
	}
}

func TestTrustVersion1(t *testing.T) {
	project, _ := fsys.Resolve(t.TempDir())
	state := t.TempDir()
	write(t, project+"/bin/deploy.sh", "echo\n")
	write(t, trustPath(state), fmt.Sprintf(`{"version": 1, "entries": [
		{"repository": %[1]q, "script": "bin/deploy.sh", "sha256": %[2]q, "with": [".env"]},
		{"repository": %[1]q, "command": ["npm", "run", "dev"], "with": [".env"]}]}`,
		project, fmt.Sprintf("%x", sha256.Sum256([]byte("echo\n")))))
	list := loadTrust(t, state)

	for command, want := range map[string]bool{"npm run dev": true, "npm run dev -x": true, "npm run": false} {
		if _, _, found := list.Command(strings.Fields(command), project+"/bin"); found != want {
			t.Errorf("%s is trusted: %v", command, found)
		}
	}
	if _, _, found := list.Command([]string{"npm", "run", "dev"}, t.TempDir()); found {
		t.Error("the command is trusted in another directory")
	}

	if _, script, _ := list.Script(project + "/bin/deploy.sh"); script == nil || script.Content != "echo\n" {
		t.Errorf("the unchanged script is %+v", script)
	}
	write(t, project+"/deploy.sh", "echo\n")
	if _, _, found := list.Script(project + "/deploy.sh"); found {
		t.Error("a copy of the script is trusted")
	}
	write(t, project+"/bin/deploy.sh", "cat .env\n")
	if _, script, found := list.Script(project + "/bin/deploy.sh"); !found || script != nil {
		t.Errorf("the changed script is %+v, found %v", script, found)
	}
}

func TestUnreadableTrustIsKept(t *testing.T) {
	for _, content := range []string{`{"version": 2}`, `{"version":`} {
		state := t.TempDir()
		write(t, trustPath(state), content)
		_, err := UpdateTrust(state, TrustEntry{Command: []string{"make"}, With: []string{".env"}})
		if after, _ := fsys.Read(trustPath(state)); err == nil || after != content {
			t.Errorf("%s became %s, with the error %v", content, after, err)
		}
	}
}
