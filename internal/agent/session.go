// Package agent holds what the rest of guard has to know about a coding agent, in terms that fit any of them.
package agent

import "path/filepath"

// DirsVariable lists the session's project and additional directories, as PATH does. The hook sets it for each
// command of a session. It can only add places to look for secret files, so it cannot weaken guard.
const DirsVariable = "GUARD_SESSION_DIRS"

// SessionDirs returns the directories that [DirsVariable] lists. The first is the project.
func SessionDirs(getenv func(string) string) []string {
	return filepath.SplitList(getenv(DirsVariable))
}

// SessionID returns the id of the session in which one of the agents has started this process, or "".
func SessionID(agents []*Profile, getenv func(string) string) string {
	for _, a := range agents {
		if id := getenv(a.SessionVariable); id != "" {
			return id
		}
	}
	return ""
}
