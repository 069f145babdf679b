package policy

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// Dirs are the places that the environment decides. All are absolute.
type Dirs struct {
	Home   string
	Config string // guard's settings
	State  string // guard's trust, approvals, log and caches
	Data   string // guard's shims
	Claude string // Claude Code's user settings
	Self   string // guard's program

	getenv func(string) string
}

// FindDirs reads the user's directories from the environment.
func FindDirs(getenv func(string) string) (Dirs, error) {
	d := Dirs{Home: getenv("HOME"), getenv: getenv}
	if !filepath.IsAbs(d.Home) {
		u, err := user.Current()
		if err != nil || !filepath.IsAbs(u.HomeDir) {
			return d, errors.New("cannot tell where your credentials are: set HOME to your home directory")
		}
		d.Home = u.HomeDir
	}
	d.Home = filepath.Clean(d.Home)
	d.Config = filepath.Join(d.dir("XDG_CONFIG_HOME", ".config"), "guard")
	d.State = filepath.Join(d.dir("XDG_STATE_HOME", ".local/state"), "guard")
	d.Data = filepath.Join(d.dir("XDG_DATA_HOME", ".local/share"), "guard")
	d.Claude = d.dir("CLAUDE_CONFIG_DIR", ".claude")
	var err error
	d.Self, err = self()
	return d, err
}

// self returns the running program's path. It prefers the symlink that it was started by,
// which outlasts an upgrade by a package manager.
func self() (string, error) {
	real, err := os.Executable()
	if err != nil || os.Args[0] == real || filepath.Base(os.Args[0]) != "guard" {
		return real, err
	}
	started, _ := exec.LookPath(os.Args[0])
	if started, err = filepath.Abs(started); err == nil && sameTarget(started, real) {
		return started, nil
	}
	return real, nil
}

// dir returns the directory that a variable names, or its default under the home directory.
func (d Dirs) dir(variable, fallback string) string {
	if dir := d.getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(d.Home, fallback)
}

// Short writes path as a person would, with ~ for the home directory.
func (d Dirs) Short(path string) string {
	if d.Home != "/" && Within(path, d.Home) {
		return "~" + path[len(d.Home):]
	}
	return path
}

// Within reports whether path is dir or lies below it. Both are clean.
func Within(path, dir string) bool {
	return dir == "/" || len(path) >= len(dir) && path[:len(dir)] == dir && (len(path) == len(dir) || path[len(dir)] == '/')
}

// Repository returns the top of the git work tree that holds dir, or "".
func Repository(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// MaxPath is the longest path that a system call takes.
const MaxPath = 4096

// Resolve follows every symlink in an absolute path, as far as the path exists.
// It also returns the symlinks that it passed through.
func Resolve(path string) (real string, links []string) {
	const maxLinks = 40
	if !strings.Contains(path, "..") && hasNoLinks(path) {
		return filepath.Clean(path), nil
	}
	real = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest = cutElement(rest)
		next := filepath.Join(real, name)
		if len(next) > MaxPath { // Nothing is there, but a program may clean the path before it uses it.
			if real, rest = "/", filepath.Join(next, rest); len(rest) > MaxPath {
				return rest, links
			}
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			real = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			real = "/"
		}
		rest = target + "/" + rest
	}
	return real, links
}

func cutElement(path string) (name, rest string) {
	name, rest, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
	return name, rest
}
