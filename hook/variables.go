package hook

import (
	"fmt"
	"path/filepath"

	"guard/internal/term"
	"guard/internal/words"
)

// HomeVariables tell guard where the user's credentials are, and its own settings and state. A project that could set
// one would leave the real credentials unprotected, or bring its own exemptions and trust.
const HomeVariables words.List = "HOME XDG_CONFIG_HOME XDG_STATE_HOME"

// SetByProject is the error that blocks every tool while a project's file sets such a variable for the agent.
func SetByProject(name, file string) error {
	return fmt.Errorf("%s sets %s for the whole session, so guard cannot protect it, and the call is blocked\n"+
		"the user has to remove %s from that file and restart the agent; a single command may still set it",
		term.Safe(file), name, name)
}

// WithParents returns dir and each directory above it, in which an agent looks for a project's settings.
func WithParents(dir string) []string {
	dirs := []string{dir}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
