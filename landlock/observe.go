//go:build linux

package landlock

import (
	"guard/internal/sandbox"
	"guard/landlock/observe"
)

// Observes reports whether the back end tells a [sandbox.Plan.Observer] of a command's system calls.
func (b *Backend) Observes() bool {
	return b.kind == kindBroker || b.kind == kindMounts && observe.Possible()
}

// startObserving has the plan's observer told of the calling thread's system calls. The broker does that by itself.
// It has to be the last step before the command starts, so that guard's own calls are not reported.
func (b *Backend) startObserving(plan *sandbox.Plan) {
	if b.kind == kindMounts && plan.Observer != nil {
		// Without a listener the command is as well confined, and should run all the same.
		_ = observe.Start(plan.Observer, b.features, ReserveProcs)
	}
}
