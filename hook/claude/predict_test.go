package claude

import (
	"os"
	"path/filepath"
	"testing"

	"guard/internal/config"
	"guard/internal/git"
	"guard/internal/shell"
)

// The end-to-end tests check the Linux rows against the real client.
func TestPredictSandboxFailure(t *testing.T) {
	home, err := os.MkdirTemp("/var/tmp", "guard-test-") // not under /tmp, which gets no hint
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	runGit := git.Plain([]string{"HOME=" + home}, "git", "-c", "user.name=t", "-c", "user.email=t@example.com")
	for _, args := range [][]string{{"init", "app"}, {"-C", "app", "commit", "--allow-empty", "-mx"}, {"-C", "app", "worktree", "add", "../tree"}, {"init", "other"}} {
		if _, err := runGit.Output(home, args...); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Mkdir(home+"/tree/sub", 0o755)
	readOnly := "git log; git show; git diff; git status; git worktree list; git stash list; git submodule status; git branch -a; git tag -l 'v*'; git config a.b"
	on := Sandbox{On: true, MayLeave: true}
	for _, tt := range []struct {
		started, command string
		predictor        Predictor
		box              Sandbox
		want             bool
	}{
		{"tree", "git add a && git commit -m x && git switch -c b && git stash && git tag v1", Predictor{}, on, false},
		{"tree/sub", "echo hi && GIT_EDITOR=true env A=1 git commit -m x", Predictor{}, on, true},
		{"tree/sub", readOnly, Predictor{}, on, false},
		{"tree", "git config a.b c", Predictor{}, on, true},
		{"tree", "git -C ../other commit -m x", Predictor{}, on, true},
		{"tree", "git -C ../other commit -m x", Predictor{}, Sandbox{On: true, MayLeave: true, Writable: []string{home}}, false},
		{"tree", "git -C /tmp/scratch commit -m x; echo x > /tmp/y", Predictor{}, on, false},
		{"tree", "git add -A", Predictor{}, on, true},
		{"tree", "git add -A sub", Predictor{}, on, false},
		{"tree", "bundle exec srb tc", Predictor{}, on, true},
		{"tree", "git commit -m x", Predictor{MacOS: true}, on, true},
		{"app", "git add -A; git commit -m x", Predictor{MacOS: true}, on, false},
		{"app", "git commit -m x", Predictor{Sandbox: config.Sandbox{AllGitWrites: true}}, on, true},
		{"app", "git push", Predictor{Sandbox: config.Sandbox{AllGitWrites: true}}, on, true},
		{"app", readOnly, Predictor{Sandbox: config.Sandbox{AllGitWrites: true}}, on, false},
		{"app", "make install", Predictor{Sandbox: config.Sandbox{Commands: []string{"make install"}}}, on, true},
		{"app", "make installer", Predictor{Sandbox: config.Sandbox{Commands: []string{"make install"}}}, on, false},
		{"app", "git config a.b c", Predictor{}, Sandbox{MayLeave: true}, false},
		{"app", "git config a.b c", Predictor{}, Sandbox{On: true}, false},
		{"app", "git config a.b c", Predictor{}, Sandbox{On: true, MayLeave: true, Excluded: []string{"git *"}}, false},
	} {
		tt.box.Project = filepath.Join(home, tt.started)
		tt.predictor.Git, tt.predictor.Read = runGit, func() Sandbox { return tt.box }
		if c, why := tt.predictor.PredictSandboxFailure(shell.Analyze(tt.command, shell.Options{Dir: tt.box.Project})); c != nil != tt.want {
			t.Errorf("in %s, %s: got %q", tt.started, tt.command, why)
		}
	}
}
