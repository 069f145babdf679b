package retry

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"guard/hook/claude"
	"guard/internal/shell"
)

// The end-to-end tests check the Linux rows against the real client.
func TestForesee(t *testing.T) {
	home, err := os.MkdirTemp("/var/tmp", "guard-test-") // not under /tmp, which gets no hint
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	git := func(dir string, args ...string) ([]byte, error) {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home}
		return cmd.Output()
	}
	for _, args := range [][]string{{"init", "app"}, {"-C", "app", "commit", "--allow-empty", "-mx"}, {"-C", "app", "worktree", "add", "../tree"}, {"init", "other"}} {
		if _, err := git(home, args...); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Mkdir(home+"/tree/sub", 0o755)
	readOnly := "git log; git show; git diff; git status; git worktree list; git stash list; git submodule status; git branch -a; git tag -l 'v*'; git config a.b"
	on := claude.Sandbox{On: true, MayLeave: true}
	for _, tt := range []struct {
		started, command string
		seer             Seer
		box              claude.Sandbox
		want             bool
	}{
		{"tree", "git add a && git commit -m x && git switch -c b && git stash && git tag v1", Seer{}, on, false},
		{"tree/sub", "echo hi && GIT_EDITOR=true env A=1 git commit -m x", Seer{}, on, true},
		{"tree/sub", readOnly, Seer{}, on, false},
		{"tree", "git config a.b c", Seer{}, on, true},
		{"tree", "git -C ../other commit -m x", Seer{}, on, true},
		{"tree", "git -C ../other commit -m x", Seer{}, claude.Sandbox{On: true, MayLeave: true, Writable: []string{home}}, false},
		{"tree", "git -C /tmp/scratch commit -m x; echo x > /tmp/y", Seer{}, on, false},
		{"tree", "git add -A", Seer{}, on, true},
		{"tree", "git add -A sub", Seer{}, on, false},
		{"tree", "bundle exec srb tc", Seer{}, on, true},
		{"tree", "git commit -m x", Seer{MacOS: true}, on, true},
		{"app", "git add -A; git commit -m x", Seer{MacOS: true}, on, false},
		{"app", "git commit -m x", Seer{Settings: Settings{AllGitWrites: true}}, on, true},
		{"app", readOnly, Seer{Settings: Settings{AllGitWrites: true}}, on, false},
		{"app", "make install", Seer{Settings: Settings{Commands: []string{"make install"}}}, on, true},
		{"app", "make installer", Seer{Settings: Settings{Commands: []string{"make install"}}}, on, false},
		{"app", "git config a.b c", Seer{}, claude.Sandbox{MayLeave: true}, false},
		{"app", "git config a.b c", Seer{}, claude.Sandbox{On: true}, false},
		{"app", "git config a.b c", Seer{}, claude.Sandbox{On: true, MayLeave: true, Excluded: []string{"git *"}}, false},
	} {
		tt.box.Project = filepath.Join(home, tt.started)
		tt.seer.Git, tt.seer.Sandbox = git, func() claude.Sandbox { return tt.box }
		if c, why := tt.seer.Foresee(shell.Analyze(tt.command, shell.Options{Dir: tt.box.Project})); c != nil != tt.want {
			t.Errorf("in %s, %s: got %q", tt.started, tt.command, why)
		}
	}
}
