//go:build e2e

package e2e

import (
	"os"
	"strings"

	"guard/internal/testenv"
)

// A person sits at the interactive client, through tmux.
type person struct {
	*rig
	model *model
}

func (r *rig) interactive(script ...call) *person { return r.interactiveIn("manual", script...) }

func (r *rig) interactiveIn(mode string, script ...call) *person {
	testenv.NeedPrograms(r.t, "tmux")
	m, env := r.serve(script)
	p := &person{r, m}
	cmd := r.Command("tmux", "-S", r.Dir+"/tmux", "new-session", "-d", "-x", "200", "-y", "60",
		r.client, "--permission-mode", mode, "go")
	cmd.Env = env
	if res := r.Finish(cmd); res.Status != 0 {
		r.t.Fatal(res.Out)
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Log(p.tmux("capture-pane", "-p"))
		}
		pid := strings.TrimSpace(p.tmux("display-message", "-p", "#{pane_pid}"))
		p.tmux("kill-server")
		testenv.Eventually(r.t, "the client's end", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	})
	return p
}

func (p *person) tmux(args ...string) string {
	return p.Run(append([]string{"tmux", "-S", p.Dir + "/tmux"}, args...)...).Out
}

func (p *person) sees(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		testenv.Eventually(p.t, text, func() bool { return strings.Contains(p.tmux("capture-pane", "-p"), text) })
	}
}

// answer presses a key until done: a prompt ignores keys for a moment after it appears.
func (p *person) answer(key string, done func() bool) {
	p.t.Helper()
	testenv.Eventually(p.t, "the answer to be taken", func() bool {
		if !done() {
			p.tmux("send-keys", key)
			p.Run("sleep", ".5")
		}
		return done()
	})
}

func (p *person) heard(n int) func() bool {
	return func() bool { return len(p.model.session().Results) >= n }
}

// types sends a message, and waits for the client to show a text.
func (p *person) types(message, until string) {
	p.t.Helper()
	before := strings.Count(p.tmux("capture-pane", "-p", "-S", "-"), until)
	p.tmux("send-keys", "C-u", message)
	p.sees(message)
	p.answer("Enter", func() bool { return strings.Count(p.tmux("capture-pane", "-p", "-S", "-"), until) > before })
}
