package main

import (
	"runtime"

	"guard/landlock"
)

func init() { landlock.ReserveProcs = reserveProcs }

// reserveProcs raises GOMAXPROCS to at least n. Libraries ask for that, and only this program changes it.
func reserveProcs(n int) { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), n)) }
