//go:build !linux

package fsys

import (
	"errors"
	"os"
)

func writeUnnamed(string, func(*os.File) error) error { return errors.ErrUnsupported }

func exchange(string, string) error { return errors.ErrUnsupported }

func openElsewhere(*os.File) bool { return false }
