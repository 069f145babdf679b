package claude

import (
	"slices"

	"guard/internal/cmdline"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/shell"
)

// With --static-only, and in the client's own sandbox, the hook keeps what a command may destroy.
// It learns that the command has ended from PostToolBatch.

// commandOwner names the conversation whose commands one PostToolBatch ends. Subagents run at the same time.
func (c *handler) commandOwner() string { return c.event.Session + "/" + c.event.Subagent }

// sandboxHidesStore reports whether the client's own sandbox is on, and keeps a supervisor from writing guard's state.
func (c *handler) sandboxHidesStore() bool {
	box := c.sandbox()
	holdsState := func(dir string) bool { return fsys.Within(c.Dirs.State, dir) }
	return box.On && !holdsState(box.Project) && !slices.ContainsFunc(box.Writable, holdsState)
}

// withLosses adds to the answer to PostToolBatch what the batch's commands have destroyed.
func (c *handler) withLosses(a *answer, err error) (*answer, error) {
	finished := engine.Finished{Owner: c.commandOwner()}
	if err != nil || !finished.Pending(c.Dirs) {
		return a, err
	}
	d, err := c.decide(finished)
	if err != nil || len(d.Notices) == 0 {
		return a, err
	}
	if a == nil {
		a = &answer{Specific: specific{Event: c.event.Name}}
	}
	a.tell(d.Notices)
	return a, nil
}

// writesUndoStore reports whether c is a guard undo that has to write to guard's state, which the client's
// sandbox forbids. It keeps what it replaces there.
func writesUndoStore(c *shell.Command) bool {
	args := shell.Texts(c.Own())
	if c.Name != "guard" || len(args) == 0 || args[0] != "undo" {
		return false
	}
	u, err := cmdline.ParseUndo(args[1:])
	onlyShows := u.List || u.DryRun || u.Help
	return err == nil && !onlyShows && u.To == ""
}
