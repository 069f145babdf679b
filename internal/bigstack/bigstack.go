// Package bigstack, when imported, grows the main goroutine's stack once, before other packages are initialised.
//
// Go would otherwise double the stack several times during a short run. Each time, it reads the tables of every
// function on the stack, which have to be paged in from the program's file. Here the stack is still almost empty.
// The package imports nothing, so that Go initialises it early.
package bigstack

func init() { reserve(false) }

// reserve has a large stack frame, for which Go grows the stack on entry. The compiler cannot tell that touch
// is always false, so it keeps the frame, but the frame's memory is never written.
//
//go:noinline
func reserve(touch bool) byte {
	if touch {
		var frame [24 << 10]byte
		return first(frame[:])
	}
	return 0
}

// first keeps the compiler from optimising the frame away.
//
//go:noinline
func first(b []byte) byte { return b[0] }
