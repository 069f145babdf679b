//go:build !linux

package atopen

import "guard/internal/grant"

// Only the Linux back ends show the supervisor an open, so nothing calls these elsewhere.

// Chain returns no process.
func Chain(int) []grant.Process { return nil }

// Stop does nothing.
func Stop(int) (finish func()) { return func() {} }

// Kill does nothing.
func Kill(int) {}

// RejectsSwappedFiles is never called, for the same reason.
func RejectsSwappedFiles(int) bool { return true }

// StartedWith is never called, for the same reason.
func StartedWith(int, string) bool { return false }
