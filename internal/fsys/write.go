package fsys

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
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
	return WriteSecret(path, data, perm, nil)
}

// WriteSecret is like [Write], but follows no symlink at path,
// and calls hide, unless that is nil, with the new file's temporary name while it is still empty.
func WriteSecret(path string, data []byte, perm fs.FileMode, hide func(temp string) error) error {
	sweep(filepath.Dir(path))
	return replace(path, hide, func(f *os.File) error {
		if old, err := os.Stat(path); err == nil {
			perm = old.Mode().Perm()
			owner := old.Sys().(*syscall.Stat_t)
			_ = f.Chown(int(owner.Uid), int(owner.Gid)) // Only root can, and only root needs to.
		}
		_, err := f.Write(data)
		return cmp.Or(err, f.Chmod(perm), f.Sync())
	})
}

// WriteCache replaces a private file that can be made again, without waiting for the disk.
func WriteCache(path string, data []byte) error {
	return replace(path, nil, func(f *os.File) error {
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

// A temporary file's name is this, its writer's process id, a dash and a random part.
// Should a kill leave one behind, the name is protected as a .env is.
const tempPrefix = ".env.guard-"

func replace(path string, hide func(string) error, fill func(*os.File) error) error {
	temp := filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%d-%d", tempPrefix, os.Getpid(), rand.Uint32()))
	var err error
	if hide != nil || writeUnnamed(temp, fill) != nil {
		err = writeNamed(temp, hide, fill)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err == nil {
		return nil
	}
	os.Remove(temp)
	if errno, ok := errors.AsType[syscall.Errno](err); ok { // The temporary name means nothing to the user.
		return &fs.PathError{Op: "cannot write", Path: path, Err: errno}
	}
	return err
}

func writeNamed(path string, hide func(string) error, fill func(*os.File) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if hide != nil {
		err = hide(path)
	}
	if err == nil {
		err = fill(f)
	}
	return cmp.Or(err, f.Close())
}

// sweep removes the temporary files of writers that were killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		var pid int
		var random uint32
		if _, err := fmt.Sscanf(e.Name(), tempPrefix+"%d-%d\n", &pid, &random); err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			os.Remove(filepath.Join(dir, e.Name()))
		}
	}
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
