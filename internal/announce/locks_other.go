//go:build !linux

package announce

// On macOS a sandbox hides paths, not files, and cannot change once it runs. A writer has nobody to wait for,
// so no lock is taken, and the journal only informs the commands that are about to start.
type locks struct{}

func openLocks(string) *locks                 { return new(locks) }
func (*locks) take(int64)                     {}
func (*locks) release(int64)                  {}
func (*locks) heldByOthers(int64, int64) bool { return false }
func (*locks) close()                         {}
