package gemini

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"guard/hook"
	"guard/internal/fsys"
)

// Under -p, Gemini puts what SessionStart adds in front of the prompt, and then no longer sees that the prompt is
// a command such as /review. So there the briefing waits for BeforeAgent, by which time the command is expanded.

func briefing(c *hook.Call) ([]byte, error) {
	return hook.Marshal(answer{Specific: specific{Event: c.Name, Context: c.Briefing()}})
}

// postponedFile exists while a session waits for its briefing.
func postponedFile(c *hook.Call) string {
	return filepath.Join(c.Dirs.State, "gemini-briefings", fmt.Sprintf("%x", sha256.Sum256([]byte(c.Session))))
}

// postponeBriefing reports whether it could note that the session's next prompt needs the briefing.
func postponeBriefing(c *hook.Call) bool {
	return os.MkdirAll(filepath.Dir(postponedFile(c)), 0o700) == nil && fsys.WriteCache(postponedFile(c), nil) == nil
}

// takePostponedBriefing reports whether the session was waiting for its briefing, which it then no longer is.
func takePostponedBriefing(c *hook.Call) bool { return os.Remove(postponedFile(c)) == nil }
