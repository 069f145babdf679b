package audit

import (
	"errors"
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// CheckWritable returns an error if this user may not write the log at path, or make it. It changes nothing.
func CheckWritable(path string) error {
	err := unix.Access(path, unix.W_OK)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path:
		return CheckWritable(filepath.Dir(path))
	}
	return &fs.PathError{Op: "access", Path: path, Err: err}
}
