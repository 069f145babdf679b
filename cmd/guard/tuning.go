package main

import (
	"runtime"
	"runtime/debug"

	"guard/internal/discover"
	"guard/landlock"
)

// This file holds all of guard's tuning of the Go runtime. Libraries only say when they need some.

// For a hook's event of more than largeEvent bytes, and while the supervisor starts, the heap may grow by lazyGC
// percent between collections. A collection would take as long as the work itself.
const (
	largeEvent = 32 << 10
	lazyGC     = 400
	usualGC    = 100
)

func tuneForEvent(size int) {
	if size > largeEvent {
		debug.SetGCPercent(lazyGC)
	}
}

// tuneSupervisor returns the function to call once the supervisor has started. Memory then counts for more than time.
func tuneSupervisor() (started func()) {
	debug.SetGCPercent(lazyGC)
	return func() { debug.SetGCPercent(usualGC) }
}

// tuneOnDemand lets the libraries ask for processors.
func tuneOnDemand() {
	// With no processor idle, the runtime's monitor wakes every 20 µs to take one from a thread in a system call.
	discover.BeforeParallelSearch = func() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) }
	landlock.ReserveProcs = func(n int) { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), n)) }
}
