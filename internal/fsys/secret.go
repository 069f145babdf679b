package fsys

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A sandbox hides a file by mounting a mask on it. When that file is unlinked or renamed over, Linux detaches
// its masks in every namespace first, and only afterwards takes its name away (vfs_unlink and vfs_rename in
// fs/namei.c). For that moment any command can open it. So the functions here move a masked file aside,
// which keeps its masks, and empty it before they unlink it.

// WriteSecret is like [Write], but follows no symlink at path. If sandboxes may be running, hide must not be nil:
// it is called with the new file's temporary name while that file is still empty, and has to mask it.
// On a file system that cannot exchange two names, such as NFS, the old file is renamed over all the same.
func WriteSecret(path string, data []byte, perm fs.FileMode, hide func(temp string) error) error {
	removeLeftovers(filepath.Dir(path))
	fill := func(f *os.File) error {
		if old, err := os.Stat(path); err == nil {
			perm = old.Mode().Perm()
			owner := old.Sys().(*syscall.Stat_t)
			_ = f.Chown(int(owner.Uid), int(owner.Gid)) // Only root can, and only root needs to.
		}
		_, err := f.Write(data)
		return cmp.Or(err, f.Chmod(perm), f.Sync())
	}
	if hide == nil {
		return replace(path, fill)
	}

	temp := tempBeside(path)
	defer func() { _ = emptyAndRemove(temp) }() // By then it is the old file, an unfinished new one, or gone.
	err := writeNamed(temp, func(f *os.File) error {
		if err := hide(temp); err != nil {
			return err
		}
		if !awaitSoleUse(f) || !isOnlyName(temp, f) {
			return fmt.Errorf("another program took hold of the new %s before it was hidden\n"+
				"nothing was changed; try again", path)
		}
		return fill(f)
	})
	if err == nil && (!IsFile(path) || exchange(temp, path) != nil) {
		err = os.Rename(temp, path)
	}
	return writeError(path, err)
}

// RemoveSecret removes a file that may be masked, or a symlink.
func RemoveSecret(path string) error {
	aside := tempBeside(path)
	if os.Rename(path, aside) != nil { // A full disk may have no room for the new name.
		return os.Remove(path)
	}
	return emptyAndRemove(aside)
}

// emptyAndRemove unlinks a file. It empties it first, unless another hard link still needs the content.
func emptyAndRemove(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() && linkCount(info) == 1 {
		if info.Mode().Perm()&0o200 == 0 {
			_ = os.Chmod(path, 0o600)
		}
		f, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err == nil {
			awaitSoleUse(f) // A program that is loading the old file gets all of it.
			if isOnlyName(path, f) {
				_ = f.Truncate(0)
			}
			f.Close()
		}
	}
	return os.Remove(path)
}

// awaitSoleUse gives other programs a second to close f's file, and reports whether they have.
func awaitSoleUse(f *os.File) bool {
	for deadline := time.Now().Add(time.Second); openElsewhere(f); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// isOnlyName reports whether path, and no other hard link, names f's file.
func isOnlyName(path string, f *os.File) bool {
	named, err := os.Lstat(path)
	if err != nil {
		return false
	}
	opened, err := f.Stat()
	return err == nil && os.SameFile(named, opened) && linkCount(opened) == 1
}

func linkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
