package shim

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"guard/internal/discover"
	"guard/internal/grant"
	"guard/internal/policy"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// open returns a session's tools, for a user whose PATH is ~/app/bin and ~/brew/bin and whose project is ~/app.
func open(t *testing.T, home, session string) *Installed {
	t.Helper()
	env := map[string]string{"HOME": home, "PATH": home + "/app/bin:" + home + "/brew/bin"}
	dirs, err := policy.FindDirs(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	lookUp := func(name string) (string, bool) { return env[name], env[name] != "" }
	planner := &grant.Planner{Policy: policy.New(dirs, policy.Extra{}), Env: lookUp}
	return Open(planner, session, discover.Scope{Projects: []string{home + "/app"}})
}

func TestSessionKeepsItsTools(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	write(t, home+"/app/bin/gh", "")
	write(t, home+"/brew/bin/gh", "")
	tools := open(t, home, "one")
	if _, err := os.Readlink(tools.Shims + "/gh"); err != nil || tools.Programs["gh"] != home+"/brew/bin/gh" {
		t.Errorf("got %v, %v", tools.Programs, err)
	}
	write(t, home+"/brew/bin/aws", "")
	if open(t, home, "one").Programs["aws"] != "" || open(t, home, "two").Programs["aws"] == "" {
		t.Error("a new program has to count from the next session on")
	}
}

func TestHomebrewsGitConfigIsListed(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	write(t, home+"/brew/Cellar/git/bin/git", "")
	write(t, home+"/brew/Cellar/git/libexec/git-core/"+GitTransport, "")
	write(t, home+"/brew/bin/keep", "")
	_ = os.Symlink("../Cellar/git/bin/git", home+"/brew/bin/git")
	write(t, home+"/brew/etc/gitconfig", "[credential]\r\n\thelper = ~/helper\r\n[include]\n\tPath = more\n")
	write(t, home+"/brew/etc/more", "helper = store --file ~/passwords\n")
	write(t, home+"/helper", "")
	write(t, home+"/passwords", "")
	configs := open(t, home, "one").Configs[GitTransport]
	listed := map[string]bool{"brew/etc/gitconfig": true, "brew/etc/more": true, "helper": true, "passwords": false}
	for name, want := range listed {
		if slices.Contains(configs, home+"/"+name) != want {
			t.Errorf("%s: got %q", name, configs)
		}
	}
}

func TestFindsTheGitOfXcode(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/usr/bin/git", "")
	for _, app := range []string{"Xcode.app", "Beta.app"} {
		write(t, root+"/"+app+"/Contents/Developer/usr/libexec/git-core/"+GitTransport, "")
	}
	_ = os.Symlink(root+"/Xcode.app/Contents/Developer", root+"/selection")
	for chosen, app := range map[string]string{"": "Xcode.app", root + "/Beta.app/": "Beta.app"} {
		prefix, _ := findGitPrograms(root+"/usr/bin/git", applePrefixes(chosen, root+"/selection"))
		if prefix != root+"/"+app+"/Contents/Developer/usr" {
			t.Errorf("with DEVELOPER_DIR=%s, got %s", chosen, prefix)
		}
	}
}

func TestDamagedCacheIsNotBelieved(t *testing.T) {
	shims := t.TempDir()
	file := filepath.Join(t.TempDir(), "cache")
	tools := &Installed{
		Shims:    shims,
		Programs: map[string]string{"gh": "/usr/bin/gh"},
		Configs:  map[string][]string{"ssh": {"/a\nb", "/c"}},
	}
	tools.save(file)
	if got := load(file); !reflect.DeepEqual(got, tools) {
		t.Errorf("saved %v, and loaded %v", tools, got)
	}
	for _, damaged := range []string{"", shims, shims + "\x00program\x00gh\x00/usr/bi", shims + "/gone\x00"} {
		write(t, file, damaged)
		if got := load(file); got != nil {
			t.Errorf("%q loads as %v", damaged, got)
		}
	}
}
