//go:build e2e

package agents

import (
	"os"
	"slices"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// A person sits at an interactive agent, through tmux.
type person struct{ *rig }

func (r *rig) interactive(args []string, script ...call) person {
	testenv.NeedPrograms(r.t, "tmux")
	r.model.play(script)
	p := person{r}
	p.tmux(slices.Concat([]string{"new-session", "-d", "-x", "200", "-y", "60"}, r.program, args, []string{"-i", "go"})...)
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Log(p.screen(), r.model.session().results)
		}
		pid := strings.TrimSpace(p.tmux("display-message", "-p", "#{pane_pid}"))
		p.tmux("kill-server")
		testenv.Eventually(r.t, "the agent's end", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	})
	p.sees("go")
	return p
}

func (p person) tmux(args ...string) string {
	return p.Run(append([]string{"tmux", "-S", p.Dir + "/tmux"}, args...)...).Out
}

func (p person) screen() string { return p.tmux("capture-pane", "-p") }

func (p person) sees(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		testenv.Eventually(p.t, text, func() bool { return strings.Contains(p.screen(), text) })
	}
}

func (p person) heard(n int) func() bool {
	return func() bool { return len(p.model.session().results) >= n }
}

// saysYes presses Enter until the model has n results: a prompt ignores keys for a moment after it appears.
func (p person) saysYes(n int) {
	p.t.Helper()
	testenv.Eventually(p.t, "the answer to be taken", func() bool {
		p.tmux("send-keys", "Enter")
		p.Run("sleep", ".5")
		return p.heard(n)()
	})
}

func TestUserIsAskedInThePermissiveMode(t *testing.T) {
	forEach(t, []*driver{gemini, copilot}, func(t *testing.T, r *rig) {
		r.install()
		r.Write("work.txt", "two\n")
		r.Plant("~/.aws/credentials", "[default]\naws_secret_access_key = %s\n")
		r.Write("peek.sh", "tr a-z A-Z < ~/.aws/credentials; echo the-script-ran")
		p := r.interactive(r.permissive[:1], r.shell("git reset --hard 2>&1; sh peek.sh"))
		p.sees("git.discard", r.choice)
		if r.Read("work.txt") != "two\n" {
			t.Fatal("the reset has run before the answer")
		}
		p.saysYes(1)
		s := r.model.session()
		r.expect(s, "the-script-ran")
		if r.Read("work.txt") != "one\n" || strings.Contains(s.seen, "AWS_SECRET_ACCESS_KEY") {
			t.Errorf("after the Yes, the command has not run, or not confined: %s", s.results[0])
		}
	})
}

// Both agents let a hook's question take the place of their own rules.
func TestUsersDenyRuleBeatsGuardsQuestion(t *testing.T) {
	forEach(t, []*driver{gemini, copilot}, func(t *testing.T, r *rig) {
		r.install()
		r.Write("work.txt", "two\n")
		p := r.interactive(r.addRules(r), r.shell("mkdir denied; git reset --hard"), r.shell("ls -a"),
			r.shell("git status"), r.shell("find . -name '*.txt'"), r.shell("sed -n 1,2p work.txt"), r.shell("touch allowed"))
		for n := range 6 {
			testenv.Eventually(t, "the next result, without a prompt", p.heard(n+1))
		}
		if r.exists("denied") || r.Read("work.txt") != "two\n" || !r.exists("allowed") {
			t.Errorf("the rules do not hold: %q", r.model.session().results)
		}
	})
}
