package git

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/fsys"
)

// newRepository returns a repository with one commit, and a git that reads no config but the repository's.
func newRepository(t *testing.T) (run Runner, dir string) {
	t.Helper()
	home, _ := fsys.Resolve(t.TempDir())
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	run = Plain(env, "git", "-c", "user.name=t", "-c", "user.email=t@example.com")
	mustRun(t, run, home, "init -b main app", "-C app commit --allow-empty -m one")
	return run, home + "/app"
}

func mustRun(t *testing.T, run Runner, dir string, lines ...string) (lastOutput string) {
	t.Helper()
	for _, line := range lines {
		out, err := run.Output(dir, strings.Fields(line)...)
		if err != nil {
			t.Fatalf("git %s: %v", line, err)
		}
		lastOutput = strings.TrimSpace(string(out))
	}
	return lastOutput
}

func TestLocate(t *testing.T) {
	run, app := newRepository(t)
	home := filepath.Dir(app)
	mustRun(t, run, app, "worktree add ../a/tree", "worktree add -b b ../b/tree",
		"clone --bare . ../bare.git", "-C ../bare.git worktree add ../of-bare",
		"-c protocol.file.allow=always submodule add "+home+"/bare.git module")
	if err := os.Symlink(app+"/module", home+"/link"); err != nil {
		t.Fatal(err)
	}
	for name, wantMain := range map[string]string{
		"app": "app", "a/tree": "app", "of-bare": "bare.git", "app/module": "app/module", "link": "app/module",
	} {
		dir := filepath.Join(home, name)
		top, main := Locate(dir)
		gitDir, _ := fsys.Resolve(Dir(dir))
		got := strings.Join([]string{top, gitDir, CommonDir(gitDir)}, "\n")
		want := mustRun(t, run, dir, "rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir")
		if got != want || main != filepath.Join(home, wantMain) {
			t.Errorf("%s: got\n%s\nin %s, but git says\n%s", name, got, main, want)
		}
	}
	if top, main := Locate(home); top != home || main != home || Dir(home) != "" {
		t.Errorf("outside a repository: %s, %s, %q", top, main, Dir(home))
	}
	for name, want := range map[string]string{"a/tree": home + "/a/tree", "tree": "", "ree": "", "of-bare": ""} {
		if got := WorktreeEndingIn(home+"/b/tree", name); got != want {
			t.Errorf("the worktree %s is %q, want %q", name, got, want)
		}
	}
}

func TestRunner(t *testing.T) {
	run, dir := newRepository(t)
	var out []byte
	err := run(Request{
		Dir: dir, Args: []string{"stripspace"}, Stdin: strings.NewReader("text  \n\n"),
		Read: func(stdout io.Reader) (err error) {
			out, err = io.ReadAll(stdout)
			return err
		},
	})
	if err != nil || string(out) != "text\n" {
		t.Errorf("streaming: %q, %v", out, err)
	}
	_, err = run.Output(dir, "cat-file", "-t", "missing")
	if err == nil || !strings.HasPrefix(err.Error(), "git: Not a valid") {
		t.Errorf("a failing git: %v", err)
	}
	err = run(Request{
		Dir: dir, Args: []string{"stripspace"}, Stdin: strings.NewReader(strings.Repeat("line\n", 1<<18)),
		Read: func(io.Reader) error { return io.ErrShortBuffer },
	})
	if !errors.Is(err, io.ErrShortBuffer) {
		t.Errorf("a failing reader: %v", err)
	}
	if _, err := limited(checkTime/100, "sleep").Output(dir, "60"); err == nil || err.Error() != "it took too long" {
		t.Errorf("past the time limit: %v", err)
	}
}

func TestRepo(t *testing.T) {
	run, dir := newRepository(t)
	for _, name := range []string{"staged", "new"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	mustRun(t, run, dir, "switch -c topic", "commit --allow-empty -m two", "add staged")
	r := Repo{Dir: dir, Run: run}
	want := []Entry{{Path: dir + "/staged", Index: 'A', WorkTree: ' '}, {Path: dir + "/new", Index: '?', WorkTree: '?'}}
	if got, err := r.Status(Files); err != nil || !slices.Equal(got, want) {
		t.Errorf("Status: %v, %v", got, err)
	}
	for keep, want := range map[string]int{"": 1, "topic": 0} {
		if n, err := r.Orphans([]string{r.Head()}, keep); err != nil || n != want {
			t.Errorf("Orphans, keeping %q: %d, %v", keep, n, err)
		}
	}
}
