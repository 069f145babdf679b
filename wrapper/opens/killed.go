package opens

import (
	"path/filepath"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
)

// ExplainKill is for a back end that kills an opener without telling the supervisor. If the call's status or the end
// of its output shows that a process was killed, it records a stop at the nearest .env, and returns the message.
func (g *Gate) ExplainKill(tail string, status int) string {
	saysKilled := strings.Contains(tail, "SIGKILL") || strings.Contains(tail, "signal: killed")
	shellSaysKilled := status == 128+int(syscall.SIGKILL) || strings.Contains(tail, "Killed: 9")
	wasKilled := shellSaysKilled || status != 0 && saysKilled
	if !g.call.Capabilities().KillsOpeners || !wasKilled {
		return ""
	}
	granted := g.sandboxes.Granted()
	var nearest string
	for _, m := range g.sandboxes.Secrets() {
		isAbove := fsys.Within(g.call.Dir, filepath.Dir(m.Path))
		isNearer := nearest == "" || isAbove && len(filepath.Dir(m.Path)) > len(filepath.Dir(nearest))
		if m.Class == policy.Dotenv && !granted.Opens(m) && isNearer {
			nearest = m.Path
		}
	}
	if nearest == "" || granted.WithoutSecrets {
		return ""
	}
	return "a process was killed; most likely, " + g.recordStop(grant.Open{Path: nearest}, g.line).Message
}
