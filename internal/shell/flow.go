package shell

import "iter"

// A command that comes earlier in a line need not have run:
// it may be in another branch, in the background
// or in a trap. This file tracks which have, so that "git stash && git reset --hard" can be told from
// the same line with "||".

// A step is a command that is sure to have ended. Steps form a list, from the latest back to the first.
type step struct {
	command   *Command
	succeeded bool // it is sure to have exited with status 0
	prior     *step
}

// A flow is what is sure at one point of a script.
type flow struct {
	done     *step
	doneIfOK *step // what is sure besides, if the last statement succeeded
}

// flowAt returns the flow in which only the steps from done backwards are sure.
func flowAt(done *step) flow { return flow{done: done, doneIfOK: done} }

// after returns the flow once c has ended.
func (c *Command) after() flow { return flow{done: &c.ran, doneIfOK: &c.passed} }

// follow makes c the next step.
func (f *flow) follow(c *Command) {
	c.ran = step{command: c, prior: f.done}
	c.passed = step{command: c, prior: f.done, succeeded: true}
	*f = c.after()
}

// moved returns a copy of the steps from last back to base, placed after onto. It leaves out base itself.
func moved(last, base, onto *step) *step {
	if last == base || last == nil {
		return onto
	}
	return &step{command: last.command, succeeded: last.succeeded, prior: moved(last.prior, base, onto)}
}

// Predecessors yields the commands that are sure to have run before c, the latest first, and whether each is also
// sure to have succeeded. It leaves out a command whose failure is what lets c run.
func (c *Command) Predecessors() iter.Seq2[*Command, bool] {
	return func(yield func(*Command, bool) bool) {
		for s := c.ran.prior; s != nil && yield(s.command, s.succeeded); s = s.prior {
		}
	}
}
