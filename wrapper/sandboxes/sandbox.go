// Package sandboxes makes and keeps track of a supervisor's sandboxes, and of the files that they hide.
//
// A [Sandbox] says what one command is granted. [Set.Start] turns that into a plan (plan.go)
// and variables (variables.go), and starts the command. The methods in update.go keep running sandboxes up to date.
package sandboxes

import (
	"guard/internal/consent"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/wrapper/platform"
)

// A Sandbox is the confinement of one command and all that it starts. The zero value is granted nothing.
// Its exported fields must not change once it has been started.
type Sandbox struct {
	Grant grant.Grant
	// Inheritable is the part of Grant that passes to the commands which it asks the supervisor for.
	// A tool's own credential does not.
	Inheritable grant.Grant
	// Offered says that the files in Grant are for the program to load. git is still kept from recording them.
	Offered bool
	// CallerPath is the PATH of the tool's caller. It is set if Grant holds a credential that is not inheritable.
	CallerPath string
	// Script is a trusted script, which is shown with the content that was checked.
	Script *consent.TrustedScript
	// KeepHidden lists files that stay hidden whatever Grant says.
	KeepHidden map[string]bool
	// SeesSnapshots lets guard's own git read the agents' snapshots of the project.
	SeesSnapshots bool
	// NoShell keeps the command from starting /bin/sh. A database client runs other programs only through that,
	// and one of those could read the password from the client's memory.
	NoShell bool
	// CheckPackage is set if the command publishes a package. It scans what the package holds now.
	CheckPackage func() error

	// isOwn marks the sandbox of the supervisor's own git, which is refused a file without a word to the call.
	isOwn  bool
	ownGit bool // it runs the supervisor's own git, which destroys nothing
	plan   *sandbox.Plan
	handle *platform.Handle
	// priorOrphans are the orphans that the supervisor had before the sandbox was made, and so are not in it.
	priorOrphans []int
}

// Granting returns a sandbox with a grant that its commands inherit.
func Granting(g grant.Grant) *Sandbox { return &Sandbox{Grant: g, Inheritable: g} }

// Opens reports whether the sandbox may read a protected path.
func (sb *Sandbox) Opens(m policy.Match) bool { return sb.Grant.Opens(m) && !sb.KeepHidden[m.Path] }

// ReadOnly returns the paths that a running sandbox can read but not change.
func (sb *Sandbox) ReadOnly() []string { return sb.plan.ReadOnly }

// HoldsToolCredential reports whether the sandbox has a credential that its children must not inherit.
func (sb *Sandbox) HoldsToolCredential() bool { return sb.CallerPath != "" }
