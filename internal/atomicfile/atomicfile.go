// Package atomicfile replaces a file so that a reader, or a crash, finds the old or the new one whole.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces the file at path, or at the end of its symlinks, and flushes it to disk.
// An existing file keeps its mode and owner; a new one gets perm.
func Write(path string, data []byte, perm fs.FileMode) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	return replace(path, data, func(f *os.File) error {
		if old, err := os.Stat(path); err == nil {
			perm = old.Mode().Perm()
			owner := old.Sys().(*syscall.Stat_t)
			_ = f.Chown(int(owner.Uid), int(owner.Gid)) // Only root can, and only root needs to.
		}
		return errors.Join(f.Chmod(perm), f.Sync())
	})
}

// WriteCache replaces a private file that can be made again, without waiting for the disk.
func WriteCache(path string, data []byte) error {
	return replace(path, data, func(*os.File) error { return nil })
}

func replace(path string, data []byte, finish func(*os.File) error) error {
	// The name ends like the file's, so that what protects or ignores "*.env" covers it too.
	f, err := os.CreateTemp(filepath.Dir(path), ".tmp*"+filepath.Base(path))
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = finish(f)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}

// target follows symlinks, also to a file that does not exist yet.
func target(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if !filepath.IsAbs(link) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			link = filepath.Join(dir, link)
		}
		path = link
	}
	return "", &fs.PathError{Op: "open", Path: path, Err: syscall.ELOOP}
}
