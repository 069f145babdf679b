//go:build e2e

// Package agents drives the real Codex, Gemini, OpenCode and Copilot against a mock model.
// Run it with make e2e-agents.
package agents

import (
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"guard/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.LeaveNetwork()
	testenv.Main(m)
}

const modulesVariable = "GUARD_E2E_AGENTS"

var modules = sync.OnceValues(func() (string, error) { return testenv.Reachable(os.Getenv(modulesVariable)) })

// npmPlatform is how npm's packages name this machine.
func npmPlatform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

// A driver is what the tests need to know about one agent.
type driver struct {
	name string
	// setUp points the agent at the mock model, and returns the command that starts it.
	setUp func(r *rig, modules, url string) []string
	// The arguments before the prompt for a session without a user, in the usual and in the most permissive mode.
	usual, permissive []string
	// addRules has the user allow touch, deny mkdir, and leave the rest to a prompt. It returns further arguments.
	addRules func(r *rig) []string

	shell  func(command string) call
	write  func(path, text string) call
	read   func(path string) call    // nil if there is no such tool
	search func(pattern string) call // likewise

	login, hookFile string
	choice          string // what its prompt offers
}

// A rig is a throw-away world in which one agent can run.
type rig struct {
	*testenv.World
	*driver
	t       *testing.T
	program []string
	model   *model
}

func newRig(t *testing.T, d *driver) *rig {
	t.Helper()
	testenv.Need(t, os.Getenv(modulesVariable) != "", "copies of the agents, which make e2e-agents fetches")
	dir, err := modules()
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{World: testenv.NewWorld(t, testenv.Ordinary), driver: d, t: t, model: new(model)}
	server := httptest.NewServer(r.model)
	t.Cleanup(server.Close)
	r.Write("../../tmp/.keep", "")
	r.Env = slices.DeleteFunc(r.Env, func(pair string) bool { return strings.HasPrefix(pair, "AI_AGENT=") })
	r.Env = append(r.Env, "TMPDIR="+r.Dir+"/tmp")
	r.Sh("git init -qb main; echo one > work.txt; git add work.txt; git commit -qm one")
	r.program = d.setUp(r, dir, server.URL)
	return r
}

// forEach runs a test for each agent, side by side.
func forEach(t *testing.T, agents []*driver, test func(t *testing.T, r *rig)) {
	for _, d := range agents {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, d))
		})
	}
}

func (r *rig) install() { r.t.Helper(); r.Sh("guard install --agent " + r.name) }

// send runs the agent with one prompt, to which the model answers with the calls.
func (r *rig) send(args []string, prompt string, script ...call) session {
	r.t.Helper()
	r.model.play(script)
	ended := r.Run(slices.Concat(r.program, args, []string{prompt})...)
	s := r.model.session()
	s.out = ended.Out
	if len(s.results) != len(script) {
		r.t.Fatalf("%s made %d of %d calls, and exited %d:\n%s", r.name, len(s.results), len(script), ended.Status, ended.Out)
	}
	return s
}

func (r *rig) run(args []string, script ...call) session {
	r.t.Helper()
	return r.send(args, "go", script...)
}

// expect checks that the result of each call holds a text.
func (r *rig) expect(s session, texts ...string) {
	r.t.Helper()
	for i, text := range texts {
		if !strings.Contains(s.results[i], text) {
			r.t.Errorf("result %d lacks %q: %s", i, text, s.results[i])
		}
	}
}

func (r *rig) exists(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}
