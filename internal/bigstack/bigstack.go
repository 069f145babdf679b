// Package bigstack, when imported, grows the main goroutine's stack once, before other packages start.
//
// Go would otherwise double it several times, and each time read the tables of every function on it
// from the program's file. Importing nothing makes this package start early.
package bigstack

func init() { reserve(false) }

// The frame's size is all that counts. Unless use is true, its memory is never touched.
//
//go:noinline
func reserve(use bool) byte {
	if use {
		var frame [24 << 10]byte
		return first(frame[:])
	}
	return 0
}

//go:noinline
func first(b []byte) byte { return b[0] }
