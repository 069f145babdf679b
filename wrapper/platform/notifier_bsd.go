//go:build darwin || simdarwin

package platform

import "errors"

// A Notifier does not exist on macOS. The supervisor reads the protected files again a few times a second.
type Notifier struct{}

// NewNotifier always fails.
func NewNotifier([]string) (*Notifier, error) { return nil, errors.ErrUnsupported }

// Watch does nothing.
func (*Notifier) Watch(string) {}

// Wait does nothing.
func (*Notifier) Wait() {}

// Saved returns nothing.
func (*Notifier) Saved() (paths []string, overflowed bool) { return nil, false }

// HasServer returns false. Its answer would only serve to restrict a running sandbox, which macOS cannot do.
func HasServer() bool { return false }
