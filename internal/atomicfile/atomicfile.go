// Package atomicfile replaces a file so that a reader, or a crash, finds the old or the new one whole.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Write replaces the file at path, or at the end of its symlinks, and flushes it to disk.
// An existing file keeps its mode and owner; a new one gets perm.
func Write(path string, data []byte, perm fs.FileMode) error {
	path, err := target(path)
	if err != nil {
		return err
	}
	return WriteSecret(path, data, perm, func(string) error { return nil })
}

// WriteSecret is like [Write], but follows no symlink at path,
// and calls hide with the new file's temporary name while it is still empty.
func WriteSecret(path string, data []byte, perm fs.FileMode, hide func(temp string) error) error {
	return replace(path, func(f *os.File) error {
		if old, err := os.Stat(path); err == nil {
			perm = old.Mode().Perm()
			owner := old.Sys().(*syscall.Stat_t)
			_ = f.Chown(int(owner.Uid), int(owner.Gid)) // Only root can, and only root needs to.
		}
		if err := hide(f.Name()); err != nil {
			return err
		}
		_, err := f.Write(data)
		return errors.Join(err, f.Chmod(perm), f.Sync())
	})
}

// WriteCache replaces a private file that can be made again, without waiting for the disk.
func WriteCache(path string, data []byte) error {
	return replace(path, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}

// Prune makes a private directory for caches, and removes the files in it that are older than age.
func Prune(dir string, age time.Duration) error {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > age {
			os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	return os.MkdirAll(dir, 0o700)
}

func replace(path string, fill func(*os.File) error) error {
	// Should a crash leave it behind, this name is protected as a .env is.
	f, err := os.CreateTemp(filepath.Dir(path), ".env.guard-*")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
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
