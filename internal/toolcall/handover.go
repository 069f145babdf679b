package toolcall

import "guard/internal/programs"

// A database shell reads files and runs programs as its input says: psql has \i and \!, and mysql has source and
// system. Nothing can vet that input, which may be a stream, so the shell never sees its store. It gets the password
// through a pipe, which it empties while it connects and before it reads any input.

// A Courier makes the files through which a tool is told about its login.
type Courier interface {
	// Once returns a path at which only the tool finds content, and only the first time that it reads there.
	Once(content string) (path string, err error)
	// Public returns the path of a read-only file with content that holds no secret.
	Public(content string) (path string, err error)
}

// A Handover is how to start a tool so that it finds its password.
type Handover struct {
	Args []string // in place of the caller's
	Env  []string // further NAME=VALUE pairs
}

// NeedsHandover reports whether a tool must be given its password by [Vetter.Handover], and not its files.
func NeedsHandover(t *programs.Tool) bool {
	return t.Protocol == programs.PostgresShell || t.Protocol == programs.MySQL
}

// Handover prepares a call that [Vetter.Args] and [Vetter.Env] have accepted. getenv gives the tool's variables.
// It returns nil if the user has stored nothing for the call. The error is like that of [Vetter.Args].
func (v Vetter) Handover(args []string, getenv func(string) string, courier Courier) (*Handover, error) {
	if v.Tool.Protocol == programs.MySQL {
		return v.mysqlHandover(args, courier)
	}
	return v.psqlHandover(args, getenv, courier)
}
