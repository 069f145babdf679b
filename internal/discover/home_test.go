package discover

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

func TestHome(t *testing.T) {
	home, _ := fsys.Resolve(t.TempDir())
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	plant := func(names ...string) {
		t.Helper()
		for _, name := range names {
			path := filepath.Join(home, name)
			err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("API_KEY=hunter2\n"), 0o600))
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(want string) *Home {
		t.Helper()
		h := &Home{Policy: policy.New(dirs, policy.Extra{})}
		var got []string
		for _, m := range h.Secrets([]string{home + "/app"}) {
			got = append(got, strings.TrimPrefix(m.Path, home+"/"))
		}
		if strings.Join(got, " ") != want {
			t.Fatalf("found %q, want %q", got, want)
		}
		return h
	}
	plant("app/.env", "other/.env", "other/node_modules/x/.env", ".tool/.env", ".tool/credentials.json")
	expect(".tool/.env other/.env")

	// Beyond the directories that each call searches, the index takes over.
	for i := range nearHomeDirs {
		plant(fmt.Sprint("work/", i, "/file"))
	}
	plant("work/9/deep/.env", "z/y/x/repo/.git/index")
	expect(".tool/.env other/.env work/9/deep/.env")
	plant("new/.env", "work/8/deep/.env")
	old := time.Now().Add(-2 * indexLife)
	if err := os.Chtimes(filepath.Join(dirs.State, "cache", "home"), old, old); err != nil {
		t.Fatal(err)
	}
	expect(".tool/.env new/.env other/.env work/9/deep/.env").Renew()
	expect(".tool/.env new/.env other/.env work/8/deep/.env work/9/deep/.env")

	// A file in a repository that was used lately is seen at once, and so is one in a new project beside it.
	const known = ".tool/.env new/.env other/.env work/8/deep/.env work/9/deep/.env "
	plant("z/y/x/repo/.env", "z/y/x/clone/api/.env", "work/99/deep/.env")
	expect(known + "z/y/x/clone/api/.env z/y/x/repo/.env")

	// An index from long ago is not used even once.
	old = time.Now().Add(-2 * maxIndexAge)
	if err := os.Chtimes(filepath.Join(dirs.State, "cache", "home"), old, old); err != nil {
		t.Fatal(err)
	}
	expect(known + "work/99/deep/.env z/y/x/clone/api/.env z/y/x/repo/.env")
}

func TestScopeOf(t *testing.T) {
	dir, _ := fsys.Resolve(t.TempDir())
	for _, row := range []struct {
		line              string
		contained, walked bool
	}{
		{line: "git status && ls -la | head -3", contained: true},
		{line: "cat a > b", contained: true},
		{line: "cat $(./pick)"},
		{line: "cat a/../b"},
		{line: "cat /etc/hosts"},
		{line: "cd web && ls; cat a"},
		{line: "git commit"},
		{line: "./ls"},
		{line: "python3 walk.py"},
		{line: "grep -r KEY .", walked: true},
		{line: "rg KEY", walked: true},
		{line: "grep . file"},
	} {
		s := ScopeOf(dir, nil, shell.Analyze(row.line, shell.Options{Dir: dir}))
		if s.Contained != row.contained || (len(s.Walked) > 0) != row.walked {
			t.Errorf("%s: contained is %t, and it walks %q", row.line, s.Contained, s.Walked)
		}
	}
}
