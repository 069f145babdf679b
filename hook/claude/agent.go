package claude

import (
	"guard/hook"
	"guard/internal/agent"
)

// Agent is the [hook.Agent] for Claude Code.
type Agent struct{}

// Profile returns [Profile].
func (Agent) Profile() *agent.Profile { return &Profile }

// Answer calls [Answer].
func (Agent) Answer(h *hook.Hook, event []byte) ([]byte, error) { return Answer(h, event) }
