package hook

import (
	"guard/internal/doctor"
	"guard/internal/install"
)

// An Agent is all that guard's commands need from the adapter of one coding agent.
type Agent interface {
	doctor.Agent
	// Answer is the agent's [Adapter].
	Answer(h *Hook, event []byte) (answer []byte, err error)
	// Install adds to a plan whatever leaves this guard, and no other, wired into the agent.
	Install(p *install.Plan, t install.Target) error
	// Uninstall adds to a plan whatever takes out exactly what Install added.
	Uninstall(p *install.Plan, t install.Target) error
}
