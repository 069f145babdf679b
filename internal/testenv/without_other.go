//go:build !linux

package testenv

import "errors"

func execWithout(Feature, []string) error { return errors.ErrUnsupported }

func shareFUSE() {}

// RemoveFUSE does nothing, since only Linux has the device.
func (*World) RemoveFUSE() {}

func killAt([]string) int { return 1 }
