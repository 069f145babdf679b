package undo

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

// A restore runs outside any sandbox, and decides by path what it may write. So it follows no symlink:
// one that a command has put where a directory was could lead anywhere.

// openParent returns the place of a clean absolute path, whose Dir the caller has to close.
// If perm is not 0, directories that are missing are made with it.
func openParent(path string, perm uint32) (sandbox.Place, error) {
	const flags = searchOnly | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	parent, last := split(path)
	dir, err := unix.Open("/", flags, 0)
	for rest := parent; err == nil && rest != "" && rest != "/"; {
		var name string
		name, rest = fsys.CutElement(rest)
		outer := dir
		dir, err = unix.Openat(outer, name, flags, 0)
		if errors.Is(err, unix.ENOENT) && perm != 0 {
			if err = unix.Mkdirat(outer, name, perm); err == nil || errors.Is(err, unix.EEXIST) {
				dir, err = unix.Openat(outer, name, flags, 0)
			}
		}
		unix.Close(outer)
		if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
			err = fmt.Errorf("%s is no longer a directory", name)
		}
	}
	return sandbox.Place{Path: path, Dir: dir, Name: last}, err
}

// stagingName is the name of a file until it is complete. It is always the same, so that a restore that is run again
// clears up after one that was killed.
const stagingName = ".guard-undo.tmp"

// stage makes a file or symlink like e in dir, under [stagingName]. content is nil for a symlink.
func stage(dir int, e *entry, content io.Reader) error {
	_ = unix.Unlinkat(dir, stagingName, 0)
	if e.isSymlink() {
		if err := unix.Symlinkat(e.to, dir, stagingName); err != nil {
			return err
		}
		_ = unix.Fchownat(dir, stagingName, int(e.uid), int(e.gid), unix.AT_SYMLINK_NOFOLLOW) // Only root may.
		return setTime(dir, stagingName, e)
	}
	fd, err := unix.Openat(dir, stagingName, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	if err = fill(fd, e, content); err != nil {
		return err
	}
	return setTime(dir, stagingName, e)
}

// fill writes content to the file fd, gives that e's owner and mode, and closes it.
func fill(fd int, e *entry, content io.Reader) error {
	file := os.NewFile(uintptr(fd), "")
	_, err := io.Copy(file, content)
	setOwnerAndMode(fd, e)
	if err = errors.Join(err, file.Close()); err != nil {
		return rootCause(err)
	}
	return nil
}

// setOwnerAndMode does what it may: only root can give a file away, and some file systems have no modes.
func setOwnerAndMode(fd int, e *entry) {
	_ = unix.Fchown(fd, int(e.uid), int(e.gid))
	_ = unix.Fchmod(fd, e.perm())
}

func setTime(dir int, name string, e *entry) error {
	t := unix.NsecToTimespec(e.mtime)
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW)
}

// setAttributes gives what is at a place e's owner, mode and time.
func setAttributes(p sandbox.Place, e *entry) error {
	fd, err := unix.Openat(p.Dir, p.Name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	setOwnerAndMode(fd, e)
	return setTime(p.Dir, p.Name, e)
}
