package fsys

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Write replaces the file at path, or at the end of its symlinks, in one step, and flushes it to disk.
// An existing file keeps its mode and owner; a new one gets perm. After a failure or a kill the file is as it was.
func Write(path string, data []byte, perm fs.FileMode) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	return WriteSecret(path, data, perm, nil)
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
		info, err := e.Info()
		if err == nil && time.Since(info.ModTime()) > age {
			os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	return os.MkdirAll(dir, 0o700)
}

// TempPrefix starts the name of a temporary file. It is followed by its writer's process id, a dash and a random part.
// Should a kill leave one behind, the name is protected as a .env is.
const TempPrefix = ".env.guard-"

// IsTemp reports whether path names a temporary file of this package.
func IsTemp(path string) bool { return strings.HasPrefix(filepath.Base(path), TempPrefix) }

// tempBeside returns a new temporary name in path's directory.
func tempBeside(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%d-%d", TempPrefix, os.Getpid(), rand.Uint32()))
}

// replace has fill write a temporary file, and renames that to path.
func replace(path string, fill func(*os.File) error) error {
	temp := tempBeside(path)
	err := writeUnnamed(temp, fill)
	if err != nil {
		err = writeNamed(temp, fill)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
	}
	return writeError(path, err)
}

func writeNamed(path string, fill func(*os.File) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(fill(f), f.Close())
}

// writeError reports a failed system call under path, since the temporary name means nothing to the user.
func writeError(path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return &fs.PathError{Op: "cannot write", Path: path, Err: errno}
	}
	return err
}

// removeLeftovers removes the temporary files in dir whose writers were killed.
func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		var pid int
		var random uint32
		_, err := fmt.Sscanf(e.Name(), TempPrefix+"%d-%d\n", &pid, &random)
		if err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			_ = RemoveSecret(filepath.Join(dir, e.Name()))
		}
	}
}

// followLinks returns where the symlinks at path lead, which may be a file that does not exist yet.
func followLinks(path string) (string, error) {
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
