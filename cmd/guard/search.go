package main

import (
	"runtime"

	"guard/internal/discover"
)

func init() { discover.BeforeParallelSearch = addSpareProcessor }

// addSpareProcessor gives Go one processor more than the search has workers. With none idle,
// the runtime's monitor wakes every 20 µs to take one from a thread that is in a system call.
func addSpareProcessor() { runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) }
