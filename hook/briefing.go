package hook

import (
	"fmt"

	"guard/internal/shell"
)

const briefing = "guard protects this session. " +
	"Credentials (~/.ssh, ~/.aws, .env and the like) are unreadable to your " +
	"commands, secret variables are unset, and secrets in output are redacted. Do not look for a way round that. " +
	"git push, ssh, gh, cloud CLIs, installs and tests work as usual. " +
	"`guard env [FILE]` shows a .env with its secrets masked, and `guard env set KEY=VALUE` or " +
	"`guard env copy FROM TO` changes one. If a command needs real values, run `guard exec --with .env -- COMMAND` " +
	"(or --with VARIABLE, or --unconfined), which asks the user."

const staticBriefing = "guard checks this session's tool calls. " +
	"Do not read credentials (~/.ssh, ~/.aws, .env and the like). " +
	"`%s env [FILE]` shows a .env with its secrets masked. If you need more, ask the user."

// Briefing returns what the model is told about guard when a session starts. Call it only then.
func (h *Hook) Briefing() string {
	if h.OnSessionStart != nil {
		h.OnSessionStart()
	}
	if h.StaticOnly {
		return fmt.Sprintf(staticBriefing, shell.Quote(h.Dirs.Self))
	}
	return briefing
}
