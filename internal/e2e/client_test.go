//go:build e2e

// Package e2e drives the real Claude Code client against a mock model. Run it with make e2e.
package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"guard/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.LeaveNetwork()
	testenv.Main(m)
}

// A rig is a throw-away world in which the client can run.
type rig struct {
	*testenv.World
	t       *testing.T
	client  string
	modules string // node_modules, with the client, Vite and Vitest
}

const modulesVariable = "GUARD_E2E_MODULES"

var reachableModules = sync.OnceValues(func() (string, error) { return testenv.Reachable(os.Getenv(modulesVariable)) })

const apiKey = "made-up-key-for-the-mock-model"

func newRig(t *testing.T) *rig {
	t.Helper()
	testenv.Need(t, os.Getenv(modulesVariable) != "", "a copy of the client, which make e2e fetches")
	modules, err := reachableModules()
	if err != nil {
		t.Fatal(err)
	}
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	client := fmt.Sprintf("%s/@anthropic-ai/claude-code-%s-%s/claude", modules, runtime.GOOS, arch)
	r := &rig{testenv.NewWorld(t, testenv.Ordinary), t, client, modules}
	r.Write("~/.claude.json", fmt.Sprintf(
		`{"hasCompletedOnboarding":true,"bypassPermissionsModeAccepted":true,"customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`,
		apiKey[len(apiKey)-20:], r.Project))
	r.Write("../../tmp/.keep", "")
	r.Env = append(r.Env, "ANTHROPIC_API_KEY="+apiKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		"TMPDIR="+r.Dir+"/tmp", "CLAUDE_CODE_TMPDIR="+r.Dir+"/tmp")
	return r
}

// install runs a plain guard install.
func (r *rig) install() { r.t.Helper(); r.Sh("guard install") }

// A session is what came of one run of the client.
type session struct {
	Results []result // one for each call
	Seen    string   // every byte that reached the model
	Out     string   // what the client printed
}

// serve starts a mock model, and returns the environment in which the client talks to it alone.
func (r *rig) serve(script []call) (*model, []string) {
	m := &model{script: script, played: map[int]bool{}, results: map[string]result{}}
	server := httptest.NewServer(m)
	r.t.Cleanup(server.Close)
	// Whatever else the client might fetch ends at the mock too.
	return m, slices.Concat(r.Env, []string{"ANTHROPIC_BASE_URL=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1"})
}

func (m *model) session() session {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := session{Seen: m.seen.String()}
	for n := range m.script {
		if res, ok := m.results[callID(n)]; ok {
			s.Results = append(s.Results, res)
		}
	}
	return s
}

// Permission modes. Under manual, a prompt shows up as an error result.
var (
	manual = []string{"--permission-mode", "manual"}
	bypass = []string{"--permission-mode", "bypassPermissions"}
)

// run has the model make the calls, in one session of the client.
func (r *rig) run(flags []string, script ...call) session {
	r.t.Helper()
	m, env := r.serve(script)
	cmd := r.Command(append([]string{r.client, "-p", "go"}, flags...)...)
	cmd.Env = env
	ended := r.Finish(cmd)
	s := m.session()
	s.Out = ended.Out
	calls := slices.DeleteFunc(slices.Clone(script), func(c call) bool { return c.Tool == "" })
	if len(s.Results) != len(calls) {
		r.t.Fatalf("the client made %d of %d calls, and exited %d:\n%s", len(s.Results), len(calls), ended.Status, ended.Out)
	}
	return s
}

// send runs the client with one prompt, to which the model makes no call.
func (r *rig) send(prompt string, flags ...string) session {
	m, env := r.serve(nil)
	cmd := r.Command(append([]string{r.client, "-p", prompt}, flags...)...)
	cmd.Env = env
	out := r.Finish(cmd).Out
	s := m.session()
	s.Out = out
	return s
}
