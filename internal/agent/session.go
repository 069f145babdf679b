// Package agent holds what the rest of guard has to know about a coding agent, in terms that fit any of them.
package agent

// The hook sets these variables for each command of a session. Neither can weaken guard.
const (
	// DirsVariable lists the session's project and additional directories, as PATH does.
	// It can only add places to look for secret files.
	DirsVariable = "GUARD_SESSION_DIRS"
	// SessionVariable holds the session's id.
	SessionVariable = "GUARD_SESSION"
)
