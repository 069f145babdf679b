//go:build linux

// Package mounts enforces a sandbox's plan by mounting over paths in a private mount namespace.
//
// A supervisor that was started in a mount namespace of its own calls [Prepare] once. For each sandbox it then
// calls [Unshare] and [Namespace.Apply] on one thread, and starts the command from that thread.
//
// A hidden path is covered by a stand-in from package maskfs, which asks the plan's gate at each open.
// Without FUSE or without a gate, it is covered by a [Mask], which refuses every open and tells nobody.
//
// Not enforced here: a process with CAP_SYS_ADMIN can remove the mounts. The caller has to drop that capability.
package mounts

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
	"guard/landlock/thread"
)

const (
	// scratch is where a tmpfs holds the sources of a sandbox's mounts. The directory exists on every Linux,
	// so guard creates nothing on disk. Apply ends by mounting the original directory over the tmpfs,
	// which leaves the mounts below it in force and out of the command's reach.
	scratch = "/proc/bus"

	// pinTree is a second mount of the whole file system, in which pins are mounted. The kernel refuses to move or
	// remove what is a mount point anywhere in the namespace. In the real tree, a pin would also make links
	// and renames across it fail with EXDEV.
	pinTree = scratch + "/tree"

	emptyDir  = scratch + "/dir"
	emptyFile = scratch + "/file"
)

// A Namespace is the mount namespace of one sandbox.
type Namespace struct {
	mask            Mask
	standIns        *standIns // nil if FUSE cannot be used
	standInErr      error     // why not
	gated           bool      // the plan has a gate, and there are stand-ins to ask it
	fd              int       // the namespace itself, for setns
	originalScratch int       // the directory that the tmpfs covers, until Apply has put it back
}

// Unshare moves the calling thread into a new mount namespace, and does the work that needs no plan.
// The thread must come from [thread.Go].
func Unshare(mask Mask) (*Namespace, error) {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, os.NewSyscallError("unshare", err)
	}
	fd, err := unix.Open("/proc/thread-self/ns/mnt", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("open the mount namespace", err)
	}
	original, err := openPath(scratch)
	if err != nil {
		return nil, err
	}
	if err := unix.Mount("guard", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0700"); err != nil {
		return nil, fmt.Errorf("mount a tmpfs on %s: %w", scratch, err)
	}
	n := &Namespace{mask: mask, fd: fd, originalScratch: original}
	err = errors.Join(
		os.Mkdir(pinTree, 0),
		os.Mkdir(emptyDir, 0),
		createFile(emptyFile, ""),
		mount("/", pinTree, unix.MS_BIND|unix.MS_REC),
	)
	n.standIns, n.standInErr = mountStandIns()
	return n, err
}

// Blind returns nil if the namespace's masks ask the plan's gate, and otherwise the reason why they cannot.
func (n *Namespace) Blind() error { return n.standInErr }

// Apply makes the mounts that enforce plan, and masks the block devices in disks as well.
// It must be called once, on the thread that called [Unshare]. Paths that no longer exist are skipped.
func (n *Namespace) Apply(plan *sandbox.Plan, disks []string) error {
	defer unix.Close(n.originalScratch)
	n.gated = n.standIns != nil && plan.Gate != nil
	if n.gated {
		n.standIns.fs.SetGate(plan.Gate)
		n.standIns.prepare(plan)
	}
	err := pin(slices.DeleteFunc(slices.Clone(plan.Pins), plan.Covered))
	for _, path := range plan.Writable {
		// A file that is a mount of its own stays writable when its directory is made read-only.
		err = errors.Join(err, bind(path, path))
	}
	for _, path := range plan.ReadOnly {
		err = errors.Join(err, makeReadOnly(path))
	}
	for i, view := range plan.Views {
		source := scratch + "/view" + strconv.Itoa(i)
		err = errors.Join(err, createFile(source, view.Content), bind(source, view.Path))
	}
	for _, path := range disks {
		err = errors.Join(err, n.mask.hideFile(path))
	}
	for _, path := range plan.Files {
		err = errors.Join(err, n.hideFile(path, path))
	}
	for i, dir := range plan.Dirs {
		switch {
		case plan.Covered(dir.Path):
		case n.gated && !dir.Own:
			err = errors.Join(err, n.standIns.hide(dir.Path, dir.Path, true))
		default:
			err = errors.Join(err, n.mask.hideDir(dir, scratch+"/dir"+strconv.Itoa(i)))
		}
	}
	return errors.Join(err,
		// Remounting the tmpfs makes every view read-only at once.
		mount("", scratch, unix.MS_REMOUNT|unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV),
		mount(fdPath(n.originalScratch), scratch, unix.MS_BIND),
	)
}

// Restrict hides more files and directories, and makes others read-only, while commands run in the namespace.
// It may be called from any thread. A file that already has a mask or a view keeps it.
func (n *Namespace) Restrict(hidden, readOnly []string) error {
	if len(hidden)+len(readOnly) == 0 {
		return nil
	}
	return n.inside(func() error {
		var err error
		for _, path := range hidden {
			if !n.isHidden(path) {
				err = errors.Join(err, n.hideLate(path))
			}
		}
		for _, path := range readOnly {
			err = errors.Join(err, makeReadOnly(path))
		}
		return err
	})
}

// HideReplacement hides the file temp, which is about to be renamed to path. It may be called from any thread.
func (n *Namespace) HideReplacement(path, temp string) error {
	return n.inside(func() error { return n.hideFile(path, temp) })
}

// inside calls f on a new thread in the namespace.
func (n *Namespace) inside(f func() error) error {
	return <-thread.Go(func() error {
		if err := unix.Setns(n.fd, unix.CLONE_NEWNS); err != nil {
			return os.NewSyscallError("setns", err)
		}
		return f()
	})
}

// Close releases the supervisor's hold on the namespace, which lasts as long as a process is in it.
func (n *Namespace) Close() {
	unix.Close(n.fd)
	if n.standIns != nil {
		unix.Close(n.standIns.top)
	}
}

// hideFile hides the file at target, which the gate is to know by path.
func (n *Namespace) hideFile(path, target string) error {
	if n.gated {
		return n.standIns.hide(path, target, false)
	}
	return n.mask.hideFile(target)
}

// hideLate hides a path after Apply. The scratch tmpfs is out of reach by then,
// so without stand-ins a directory is shown as empty.
func (n *Namespace) hideLate(path string) error {
	switch {
	case !fsys.IsDir(path):
		return n.hideFile(path, path)
	case n.gated:
		return n.standIns.hide(path, path, true)
	}
	return os.NewSyscallError("mount on "+path, unix.Mount("guard", path, "tmpfs", unix.MS_RDONLY, "mode=0"))
}

// isHidden reports whether path has a stand-in, a mask or a view on it.
func (n *Namespace) isHidden(path string) bool {
	if n.gated && n.standIns.holds(path) {
		return !n.standIns.isStale(path)
	}
	return hasMaskOrView(path)
}

// hasMaskOrView reports whether a read-only file from another file system is mounted on path.
func hasMaskOrView(path string) bool {
	var file, dir unix.Stat_t
	if unix.Stat(path, &file) != nil || unix.Stat(filepath.Dir(path), &dir) != nil || file.Dev == dir.Dev {
		return false
	}
	var fs unix.Statfs_t
	return unix.Statfs(path, &fs) == nil && fs.Flags&unix.ST_RDONLY != 0
}

// pin makes each path a mount point in [pinTree], so that renaming or removing it fails with EBUSY. It sorts paths.
func pin(paths []string) error {
	slices.Sort(paths)
	var err error
	for _, path := range slices.Backward(paths) { // Children come first, because a parent's pin covers them.
		err = errors.Join(err, pinOne(pinTree+path))
	}
	return err
}

func pinOne(path string) error {
	var st unix.Stat_t
	if fsys.Uninterrupted(func() error { return unix.Lstat(path, &st) }) != nil {
		return nil // The path has gone, or is not the user's to see.
	}
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		return bind(emptyDir, path)
	}
	// mount follows a symlink that it is given by name, but not one that it reaches through a descriptor.
	link, err := openPath(path)
	if err != nil {
		return nil
	}
	defer unix.Close(link)
	return bind(emptyFile, fdPath(link))
}
