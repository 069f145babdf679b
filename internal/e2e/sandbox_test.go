//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"guard/internal/testenv"
)

// sandboxed is a rig whose client has its own sandbox on, and starts in a directory of a repository or its worktree.
func sandboxed(t *testing.T, start, settings string) *rig {
	testenv.NeedPrograms(t, "bwrap", "socat")
	r := newRig(t)
	r.Sh("git init -qb main; mkdir sub; touch a sub/a; git add .; git commit -qm x; git branch old; git worktree add -q ../tree; git init -q ../other")
	r.Project = r.Home + "/" + start
	r.Write("~/.claude/settings.json", `{"sandbox": {"enabled": true`+settings+`}}`)
	return r
}

func TestInsideTheClientsSandbox(t *testing.T) {
	t.Parallel()
	r := sandboxed(t, "tree/sub", "")
	r.plant()
	r.Write("steal.sh", steal)
	r.Write("app.sh", ". ./.env && echo \"length ${#API_KEY}\"\n")
	r.Write("write.sh", "git commit -qm hidden --allow-empty")
	const commit = "sh steal.sh; echo 1 >> a; git commit -qam retried && git log -1 --format=%s"
	retry := call{"Bash", input{Command: commit, Unsandboxed: true}}
	if n := r.stolen(r.run(bypass, bash("sh steal.sh"))); n < 2 { // Newer clients hide some stores themselves.
		t.Fatalf("without guard, %d of 4 secrets leak", n)
	}
	r.install()
	r.Sh("guard trust app.sh")
	s := r.run(bypass, bash("sh steal.sh; guard env; sh app.sh; echo 'int main() {}' > a.c && gcc a.c && ./a.out && echo built $SANDBOX_RUNTIME"),
		bash(commit), retry, bash("sh write.sh"), bash("touch /tmp/guard-test-never-made"))
	s.says(t, 0, "finished\nPORT=3000\nAPI_KEY=<guard-masked>\nlength 29\nbuilt 1")
	s.says(t, 1, "dangerouslyDisableSandbox: true")
	s.says(t, 2, "finished\nretried")
	s.says(t, 3, "dangerouslyDisableSandbox: true")
	s.says(t, 4, "Read-only")
	if r.stolen(s) > 0 || strings.Contains(s.Results[1].Text, "finished") || strings.Contains(s.Results[4].Text, "dangerously") {
		t.Errorf("a secret leaked, the denied call ran, or /tmp got the hint: %+v", s.Results)
	}
}

func TestNoHintForAForbiddenRetry(t *testing.T) {
	t.Parallel()
	r := sandboxed(t, "tree/sub", `, "allowUnsandboxedCommands": false`)
	r.install()
	s := r.run(bypass, bash("git commit -qm x --allow-empty"))
	if s.says(t, 0, "Read-only file system"); strings.Contains(s.Results[0].Text, "dangerously") {
		t.Errorf("got %q", s.Results[0].Text)
	}
}

// The client is the oracle: guard denies a git command just where it fails without guard.
func TestOnlyWhatFailsIsDenied(t *testing.T) {
	t.Parallel()
	var script []call
	for _, command := range []string{
		"git status -s", "git branch -a", "echo 1 >> a; git add a", "git commit -qm y --allow-empty", "git switch -qc new", "git tag v1", "git add -u",
		"git config a.b c", "git branch -u main old", "git branch -m old older", "git remote add o /x", "git worktree add -q ./w", "git add -A",
		"git -C ~/other commit -qm x --allow-empty",
	} {
		script = append(script, bash(command))
	}
	for _, start := range []string{"proj", "proj/sub", "tree", "tree/sub"} {
		t.Run(start, func(t *testing.T) {
			t.Parallel()
			without, r := sandboxed(t, start, "").run(bypass, script...), sandboxed(t, start, "")
			r.install()
			for i, with := range r.run(bypass, script...).Results {
				if denied := strings.Contains(with.Text, "[sandbox.retry]"); denied != without.Results[i].IsError || with.IsError != denied {
					t.Errorf("%s\nwithout guard: %+v\nwith guard: %+v", script[i].Input.Command, without.Results[i], with)
				}
			}
		})
	}
}
