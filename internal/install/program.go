package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A Copy is a place for guard's program that lasts, for when the one that is running is not fit to be wired in.
type Copy struct {
	// Program is in a directory of guard's own, so that no other program of that name is ever replaced.
	Program string
	// Link is a symlink to Program in a directory that is usually on the PATH. It is made only if the name is free.
	Link string
}

// MachineCopy is the place for managed settings. Homebrew gives /usr/local/bin to a user, but not libexec.
func MachineCopy() Copy {
	return Copy{Program: "/usr/local/libexec/guard/guard", Link: "/usr/local/bin/guard"}
}

// UserCopy is the place for a guard that a package manager has brought.
func UserCopy(dirs policy.Dirs) Copy {
	local := filepath.Join(dirs.Home, ".local")
	return Copy{Program: filepath.Join(local, "libexec/guard/guard"), Link: filepath.Join(local, "bin/guard")}
}

// IsTemporary reports whether the program at path may go without the user removing it. One in node_modules does,
// when the cache of npx is cleared or the version of Node changes. The agent would then block every call.
func IsTemporary(path string) bool {
	real, _ := fsys.Resolve(path)
	return strings.Contains(real, "/node_modules/")
}

// Put copies the program at from, in one step, so that an open session never meets half of it.
func (c Copy) Put(from string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.Program), 0o755); err != nil {
		return err
	}
	if err := fsys.Write(c.Program, program, 0o755); err != nil {
		return err
	}
	// Hooks do not need the link. The caller tells the user if guard is not on the PATH.
	_ = os.MkdirAll(filepath.Dir(c.Link), 0o755)
	_ = os.Symlink(c.Program, c.Link)
	return nil
}

// CheckRootOnly returns an error unless every user can read path, and only root can change it or what leads to it.
// What does not exist yet is passed over.
func CheckRootOnly(path string) error {
	real, _ := fsys.Resolve(path)
	for _, path := range [...]string{path, real} {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			if err := checkRootOnly(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkRootOnly(path string) error {
	// In a user namespace, such as guard's own sandbox, this is the owner of every file that is not the user's.
	const unmappedUser = 65534
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	owner, mode := info.Sys().(*syscall.Stat_t).Uid, info.Mode().Perm()
	isRoots := owner == 0 || owner == unmappedUser && os.Getuid() != 0
	switch {
	case !isRoots || mode&0o022 != 0:
		return fmt.Errorf("%s can be changed by others than root\n"+
			"run: sudo chown root %[1]s && sudo chmod go-w %[1]s", path)
	case info.IsDir() && mode&0o005 != 0o005, mode&0o004 == 0:
		return fmt.Errorf("%s cannot be read by every user\nrun: sudo chmod a+rX %[1]s", path)
	}
	return nil
}
