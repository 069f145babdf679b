package discover

import (
	"errors"
	"os"
	"strings"
	"testing"

	"guard/internal/fsys"
	"guard/internal/policy"
)

func TestSearchFollowsChanges(t *testing.T) {
	home, _ := fsys.Resolve(t.TempDir())
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err = errors.Join(err, os.MkdirAll(home+"/project/app", 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(home + "/project")
	write := func(name, content string) error { return os.WriteFile(name, []byte(content), 0o600) }
	expect := func(change error, want string) {
		t.Helper()
		found, err := Secrets(policy.New(dirs, policy.Extra{}), Scope{Projects: []string{home + "/project"}}, nil)
		var got []string
		for _, m := range found {
			got = append(got, strings.TrimPrefix(m.Path, home+"/"))
		}
		if err = errors.Join(change, err); err != nil || strings.Join(got, " ") != want {
			t.Fatalf("found %q, want %q: %v", got, want, err)
		}
	}
	expect(write("app/.env", "PORT=3000\n"), "")
	expect(write("app/.env", "API_KEY=hunter2\n"), "project/app/.env")
	expect(write(".env.example", "API_KEY=hunter2\n"), "project/app/.env")
	expect(os.Rename("app", "../moved"), "moved/.env")
}
