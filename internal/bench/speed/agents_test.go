//go:build bench

package speed

import (
	"testing"

	"guard/hook"
	"guard/hook/claude"
	"guard/hook/codex"
	"guard/hook/copilot"
	"guard/hook/gemini"
	"guard/hook/opencode"
)

// BenchmarkAgents times each agent's hook for one command. The peer is Claude Code's hook for the same command.
func BenchmarkAgents(b *testing.B) {
	w := usual(b)
	w.Sh("guard install --agent all")
	hookCall := func(a hook.Agent) []string {
		args, event := a.ShellEvent(w.Project, "go test ./... 2>&1 | tail")
		file := w.Path("~/" + a.Profile().Program + ".json")
		w.Write(file, event)
		return append([]string{"sh", "-c", `exec guard "$@" < "$0"`, file}, args...)
	}
	for _, a := range []hook.Agent{codex.Agent{}, gemini.Agent{}, opencode.Agent{}, copilot.Agent{}} {
		b.Run(a.Profile().Program, func(b *testing.B) { compare(b, w, hookCall(claude.Agent{}), hookCall(a)) })
	}
}
