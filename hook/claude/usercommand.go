package claude

import (
	"strings"

	"guard/hook"
	"guard/internal/agent"
)

// AroundCommand calls run, which runs the calling shell's script for guard exec --caller.
//
// The client calls no hook for a command that the user types after "!", yet it looks at its tracked files
// when that command ends (see tracked.go). So for such a command, guard exec does the hooks' part.
func AroundCommand(h *hook.Hook, run func()) error {
	shellArgs := parentArgs()
	// A command that has passed the hook has guard's line twice: from the backstop, and in its own text.
	passedHook := len(shellArgs) == 0 || strings.Count(shellArgs[len(shellArgs)-1], " exec "+CallerFlag) > 1
	dirs := agent.SessionDirs(h.Getenv)
	if passedHook || len(dirs) == 0 {
		run()
		return nil
	}
	c := &handler{Hook: h, project: dirs[0], event: event{Session: h.Getenv(sessionVariable), Cwd: dirs[0]}}
	c.journal().release()
	run()
	_, err := c.hideChanges()
	return err
}
