//go:build !linux

package testenv

import "errors"

func execWithout(Feature, []string) error { return errors.ErrUnsupported }

func shareFUSE() {}

func killAt([]string) int { return 1 }
