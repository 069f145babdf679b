package rules

import (
	"os"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// These functions say what kind of place a path is: the system's, the project's, or a temporary one.

// exists reports whether something is at path. What guard may not look at counts as there.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || os.IsPermission(err)
}

// realParent resolves the symlinks above path, but not a final one, which a delete removes and does not follow.
func realParent(path string) string {
	dir, _ := fsys.Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

// systemPath reports whether path is one of the top directories of Linux or macOS.
func systemPath(path string) bool {
	const roots words.List = "/ /bin /boot /dev /etc /home /lib /lib64 /opt /proc /root /sbin /srv /sys /usr /var " +
		"/usr/bin /usr/lib /usr/local /usr/share /var/lib /mnt /media " +
		"/users /system /library /applications /private /private/etc /private/var /volumes"
	return roots.Has(strings.ToLower(path))
}

// systemFile reports whether path is among the system's programs, libraries or settings.
func systemFile(path string) bool {
	return words.List("/etc /boot /bin /sbin /lib /usr/bin /usr/lib").Any(filepath.Clean(path), fsys.Within)
}

// vital reports whether path is a system directory, anybody's home directory, or a directory above the user's.
func (x *check) vital(path string) bool {
	realHome, _ := fsys.Resolve(x.Policy.Home)
	holdsHome := fsys.Within(realHome, path) || fsys.Within(x.Policy.Home, path)
	isHome := filepath.Dir(path) == "/home" || filepath.Dir(path) == "/Users"
	return systemPath(path) || holdsHome || isHome
}

// sharedTempDirs are the temporary directories of the whole machine.
const sharedTempDirs words.List = "/tmp /var/tmp /private/tmp /private/var/tmp /dev/shm " +
	"/var/folders /private/var/folders"

// scratch reports whether path is in a temporary directory, and no part of the project or the home directory.
func (x *check) scratch(path string) bool {
	tmpdir := filepath.Clean(x.getenv("TMPDIR"))
	privateTmpdir := filepath.IsAbs(tmpdir) && !sharedTempDirs.Has(tmpdir) && !systemPath(tmpdir)
	inTmpdir := privateTmpdir && fsys.Within(path, tmpdir)
	inShared := !sharedTempDirs.Has(path) && sharedTempDirs.Any(path, fsys.Within)
	if !inTmpdir && !inShared {
		return false
	}
	for _, kept := range [...]string{x.project, git.WorkTree(x.project), x.Policy.Home} {
		if kept == "" || kept == "/" || sharedTempDirs.Has(kept) {
			continue
		}
		kept, _ = fsys.Resolve(kept)
		// A TMPDIR within the project or the home directory is still temporary.
		ownsTmpdir := inTmpdir && !fsys.Within(kept, tmpdir)
		if fsys.Within(kept, path) || fsys.Within(path, kept) && !ownsTmpdir {
			return false
		}
	}
	return true
}

// inProject reports whether path, which is free of symlinks, is in the project or in the work tree around it.
func (x *check) inProject(path string) bool {
	project, _ := fsys.Resolve(x.project)
	top := git.WorkTree(project)
	return fsys.Within(path, project) || top != "" && fsys.Within(path, top)
}

// protectedBelow returns a credential store, or one of guard's own files, that is in dir.
func (x *check) protectedBelow(dir string) (policy.Match, bool) {
	for _, m := range x.Policy.Existing() {
		if fsys.Within(realParent(m.Path), dir) {
			return m, true
		}
	}
	return policy.Match{}, false
}

// throwAway reports whether c runs in a new container that shares no files with anything else.
func throwAway(c *shell.Command) bool {
	for launcher := range c.Launchers() {
		if launcher.Name != "docker" && launcher.Name != "podman" {
			continue
		}
		f := shell.Syntax{Values: programs.ContainerValues}.Parse(launcher.Own())
		if f.Operand(0) == "run" && !f.Has("-v --volume --mount --volumes-from") {
			return true
		}
	}
	return false
}
