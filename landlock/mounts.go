//go:build linux

package landlock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

// A mask is a read-only bind of a write-only file of the kernel's. It is a regular file that not even root
// can open, so cp, tar and rsync fail on it. They would all copy /dev/null or a mode-000 file as empty.
// The first has a size, so that a protected file does not look empty either.
var maskSources = [...]string{"/sys/bus/platform/uevent", "/proc/sys/vm/compact_memory", "/proc/sys/vm/drop_caches"}

// scratch is a directory that every Linux has. It is borrowed while a sandbox is made, and covered
// with itself afterwards, which leaves the mounts below it in force and out of reach.
const scratch = "/proc/bus"

// prepareMounts keeps the supervisor's mounts to itself, and makes the mask.
func prepareMounts() (mask string, err error) {
	// As a slave it still sees disks that are mounted later.
	if err := mount("", "/", unix.MS_REC|unix.MS_SLAVE); err != nil {
		return "", err
	}
	for _, mask := range maskSources {
		if info, err := os.Stat(mask); err == nil && info.Mode() == 0o200 {
			return mask, freeze(mask)
		}
	}
	return "", errors.New("this kernel has no write-only file under /sys or /proc to use as a mask")
}

// covered reports whether a mask or a view is mounted on a file: both come from another file system.
func covered(path string) bool {
	var file, dir unix.Stat_t
	var fs unix.Statfs_t
	return unix.Stat(path, &file) == nil && unix.Stat(filepath.Dir(path), &dir) == nil && file.Dev != dir.Dev &&
		unix.Statfs(path, &fs) == nil && fs.Flags&unix.ST_RDONLY != 0
}

// A site is a thread's new mount namespace, with the scratch directory in place.
type site struct {
	mask      string
	namespace int
	borrowed  int // the real scratch directory
}

const (
	// A pin is mounted in this second copy of the tree. In the real one, links and renames would stop working across it.
	tree      = scratch + "/tree"
	blankDir  = scratch + "/dir"
	blankFile = scratch + "/file"
)

func newSite(mask string) (s *site, err error) {
	s = &site{mask: mask}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, os.NewSyscallError("unshare", err)
	}
	if s.namespace, err = unix.Open("/proc/thread-self/ns/mnt", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return nil, os.NewSyscallError("open the mount namespace", err)
	}
	if s.borrowed, err = openPath(scratch); err != nil {
		return nil, err
	}
	if err := unix.Mount("guard", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return nil, fmt.Errorf("mount a tmpfs on %s: %w", scratch, err)
	}
	return s, errors.Join(os.Mkdir(tree, 0), os.Mkdir(blankDir, 0), create(blankFile, ""), mount("/", tree, unix.MS_BIND|unix.MS_REC))
}

// apply makes plan hold in the site.
func (s *site) apply(plan *sandbox.Plan) error {
	defer unix.Close(s.borrowed)
	err := pin(slices.DeleteFunc(slices.Clone(plan.Pins), plan.Covered))
	for _, path := range plan.Writable { // A mount of its own keeps its flags.
		err = errors.Join(err, bind(path, path))
	}
	for _, path := range plan.ReadOnly {
		err = errors.Join(err, freeze(path))
	}
	for i, view := range plan.Views {
		copy := scratch + "/view" + strconv.Itoa(i)
		err = errors.Join(err, create(copy, view.Content), bind(copy, view.Path))
	}
	for _, path := range slices.Concat(plan.Files, disks()) {
		err = errors.Join(err, bind(s.mask, path))
	}
	for i, dir := range plan.Dirs {
		if !plan.Covered(dir.Path) {
			err = errors.Join(err, cover(dir, scratch+"/dir"+strconv.Itoa(i), s.mask))
		}
	}
	return errors.Join(err,
		mount("", scratch, unix.MS_REMOUNT|unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV),
		mount(fdPath(s.borrowed), scratch, unix.MS_BIND))
}

// pin makes paths mount points, which cannot be renamed or removed.
func pin(paths []string) (err error) {
	slices.Sort(paths)
	for _, path := range slices.Backward(paths) { // children before the parents that cover them
		var st unix.Stat_t
		if fsys.Uninterrupted(func() error { return unix.Lstat(tree+path, &st) }) != nil {
			continue
		}
		if st.Mode&unix.S_IFMT == unix.S_IFDIR {
			err = errors.Join(err, bind(blankDir, tree+path))
		} else if link, openErr := openPath(tree + path); openErr == nil {
			err = errors.Join(err, bind(blankFile, fdPath(link))) // By name, the mount would follow the symlink.
			unix.Close(link)
		}
	}
	return err
}

// cover puts a copy of a directory's listing over it, with a mask for each file.
// What is added to the real directory later never shows.
func cover(dir sandbox.Dir, copy, mask string) (err error) {
	for _, e := range dir.Entries {
		path := filepath.Join(copy, e.Name)
		switch e.Type {
		case sandbox.Listed:
			err = errors.Join(err, os.Mkdir(path, 0o700))
			continue
		case sandbox.Sealed:
			// Root can list it all the same, and a copy has to fail on something.
			err = errors.Join(err, os.Mkdir(path, 0))
			path += "/hidden-by-guard"
		}
		err = errors.Join(err, create(path, ""), mount(mask, path, unix.MS_BIND))
	}
	return errors.Join(err, ifExists(mount(copy, dir.Path, unix.MS_BIND|unix.MS_REC)))
}

// hide masks a file, or seals a directory, after the scratch directory has gone.
func hide(mask, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return os.NewSyscallError("mount on "+path, unix.Mount("guard", path, "tmpfs", unix.MS_RDONLY, "mode=0"))
	}
	return bind(mask, path)
}

// freeze makes a path read-only.
func freeze(path string) error {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil || fs.Flags&unix.ST_RDONLY != 0 {
		return ifExists(os.NewSyscallError("statfs "+path, err))
	}
	if err := mount(path, path, unix.MS_BIND|unix.MS_REC); err != nil {
		return ifExists(err)
	}
	// A user namespace may not clear these flags, so they have to be repeated.
	locked := uintptr(fs.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return mount("", path, unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked)
}

func bind(source, target string) error { return ifExists(mount(source, target, unix.MS_BIND)) }

// ifExists forgives a path that has gone since the plan was made,
// or that lies in another user's directory, where the command cannot go either.
func ifExists(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) {
		return nil
	}
	return err
}

func mount(source, target string, flags uintptr) error {
	err := unix.Mount(source, target, "", flags, "")
	if errors.Is(err, unix.ENOSPC) {
		return fmt.Errorf("mount on %s: more secret files than the kernel's limit fs.mount-max allows", target)
	} else if err != nil {
		return fmt.Errorf("mount on %s (flags %#x): %w", target, flags, err)
	}
	return nil
}

func create(path, content string) error {
	if content == "" {
		return os.NewSyscallError("mknod", unix.Mknod(path, unix.S_IFREG|0o600, 0))
	}
	return os.WriteFile(path, []byte(content), 0o700) // It may be a script.
}

func openPath(path string) (int, error) {
	fd, err := fsys.Open(path, unix.O_PATH|unix.O_NOFOLLOW)
	return fd, os.NewSyscallError("open "+path, err)
}

func fdPath(fd int) string { return "/proc/thread-self/fd/" + strconv.Itoa(fd) }
