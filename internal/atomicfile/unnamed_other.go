//go:build !linux

package atomicfile

import (
	"errors"
	"os"
)

func writeUnnamed(string, func(*os.File) error) error { return errors.ErrUnsupported }
