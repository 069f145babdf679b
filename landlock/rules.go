//go:build linux

package landlock

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

const (
	referABI    = 2 // the first version under which a file can move between directories
	truncateABI = 3
)

func abiVersion() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	switch {
	case err == nil:
		return abi, nil
	case errors.Is(err, unix.EOPNOTSUPP):
		return 0, errors.New("this kernel has Landlock switched off (see its lsm= boot option)")
	case errors.Is(err, unix.ENOSYS):
		if listenerTaken() { // The broker's filter hides Landlock.
			return 0, errors.New("this process is already inside a sandbox that has a seccomp listener, such as guard's own")
		}
	}
	return 0, fmt.Errorf("this kernel or container offers no Landlock (%w)", err)
}

// rights is a set of Landlock's file system rights.
type rights uint64

const (
	read      rights = unix.LANDLOCK_ACCESS_FS_READ_FILE
	refer     rights = unix.LANDLOCK_ACCESS_FS_REFER
	truncate  rights = unix.LANDLOCK_ACCESS_FS_TRUNCATE
	makeBlock rights = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	onFiles          = read | truncate | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	// Listing, and making empty files and directories, stay free everywhere: they show and change no content.
	onDirs = onFiles | refer | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
)

// A ruleset denies the rights that it handles, except where they are granted.
type ruleset struct {
	fd      int
	handled rights
}

// restrict confines this thread to what grant allows of the handled rights.
func restrict(handled rights, grant func(ruleset) error) error {
	fd, err := ll.LandlockCreateRuleset(&ll.RulesetAttr{HandledAccessFS: uint64(handled)}, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)
	if err := grant(ruleset{fd, handled}); err != nil {
		return err
	}
	err = ll.LandlockRestrictSelf(fd, 0)
	if errors.Is(err, unix.E2BIG) {
		return errors.New("landlock_restrict_self: too many sandboxes inside each other")
	}
	return os.NewSyscallError("landlock_restrict_self", err)
}

// grant allows rights on path and below, unless its inode is in except.
// A rule holds for the inode under any name, so a hard link to a secret must get none.
func (r ruleset) grant(path string, allowed rights, except map[inode]bool) error {
	fd, err := openPath(path)
	if err != nil {
		return nil // gone, or not the user's to see
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK || except[inode{st.Dev, st.Ino}] {
		return nil
	}
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		allowed &= onFiles
	}
	err = ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: uint64(allowed & r.handled), ParentFd: fd}, 0)
	if err != nil && !errors.Is(err, unix.EBADFD) { // EBADFD: a file system that Landlock does not govern
		return os.NewSyscallError("landlock_add_rule "+path, err)
	}
	return nil
}

type inode struct{ dev, ino uint64 }

// lockDown forbids mounting and reaching into other processes, which any Landlock domain does.
// It handles no right that an open has to check, so it costs nothing afterwards.
// Under the first version it also forbids moving files between directories, which only the broker can make up for.
func lockDown(abi int) error {
	if abi < referABI {
		return restrict(makeBlock, func(ruleset) error { return nil })
	}
	return restrict(makeBlock|refer, func(r ruleset) error { return r.grant("/", refer, nil) })
}

// denyByRules enforces plan with Landlock alone. Landlock can only allow,
// so to deny a path it allows each of its siblings, at every level up to the root.
func denyByRules(plan *sandbox.Plan, abi int) error {
	hidden := slices.Concat(plan.Files, disks())
	for _, d := range plan.Dirs {
		hidden = append(hidden, d.Path)
	}
	for _, v := range plan.Views {
		hidden = append(hidden, v.Path)
	}
	// Each path on the way to a restricted one keeps only the rights that all below it may have.
	kept, split, except := map[string]rights{"/": onDirs}, map[string]bool{"/": true}, map[inode]bool{}
	limit := func(path string, to rights) {
		var st unix.Stat_t
		if fsys.Uninterrupted(func() error { return unix.Lstat(path, &st) }) == nil {
			except[inode{st.Dev, st.Ino}] = true
		}
		for ; ; path = filepath.Dir(path) {
			if _, ok := kept[path]; !ok {
				kept[path] = onDirs
			}
			if kept[path] &= to; path == "/" {
				return
			}
			split[filepath.Dir(path)] = true
		}
	}
	for _, path := range hidden {
		limit(path, 0)
	}
	for _, path := range plan.ReadOnly {
		limit(path, read)
	}
	for _, path := range plan.Pins {
		if _, err := os.Readlink(path); err == nil {
			limit(path, read)
		}
	}
	for _, path := range hidden {
		delete(split, path)
	}

	handled := onDirs | makeBlock
	if abi < truncateABI {
		handled &^= truncate
	}
	if abi < referABI {
		handled &^= refer
	}
	return restrict(handled, func(r ruleset) error {
		var walk func(path string, most rights) error
		walk = func(path string, most rights) (err error) {
			allowed, limited := kept[path]
			if !limited {
				return r.grant(path, most, except)
			}
			if slices.Contains(plan.ReadOnly, path) {
				most = read
			}
			if allowed != 0 {
				err = r.grant(path, allowed, nil)
			}
			if split[path] {
				entries, _ := os.ReadDir(path)
				for _, e := range entries {
					err = errors.Join(err, walk(filepath.Join(path, e.Name()), most))
				}
			}
			return err
		}
		err := walk("/", onDirs)
		for _, path := range plan.Writable {
			err = errors.Join(err, r.grant(path, onFiles, except))
		}
		return err
	})
}
