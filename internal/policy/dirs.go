package policy

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
)

// MachineDir holds the administrator's settings for every user.
const MachineDir = "/etc/guard"

// Dirs are the places that the environment decides. All are absolute.
type Dirs struct {
	Home   string
	Config string // guard's settings
	State  string // guard's trust, approvals, log and caches
	Data   string // guard's shims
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
	d.Config = filepath.Join(d.Movable("XDG_CONFIG_HOME", ".config"), "guard")
	d.State = filepath.Join(d.Movable("XDG_STATE_HOME", ".local/state"), "guard")
	d.Data = filepath.Join(d.Movable("XDG_DATA_HOME", ".local/share"), "guard")
	var err error
	d.Self, err = self()
	return d, err
}

// self returns the running program's path. It prefers the symlink that it was started by,
// which outlasts an upgrade by a package manager.
func self() (string, error) {
	real, err := os.Executable()
	if strings.Contains(real, "/../") { // macOS gives the path as it was typed, with any ".." in it.
		real, _ = fsys.Resolve(real)
	}
	if err != nil || os.Args[0] == real || filepath.Base(os.Args[0]) != "guard" {
		return real, err
	}
	started, _ := exec.LookPath(os.Args[0])
	started, err = filepath.Abs(started)
	if err == nil && sameTarget(started, real) {
		return started, nil
	}
	return real, nil
}

// Getenv returns a variable of the environment that the directories were found in.
func (d Dirs) Getenv(name string) string { return d.getenv(name) }

// Movable returns the directory that a variable names, or its default under the home directory.
func (d Dirs) Movable(variable, fallback string) string {
	if dir := d.getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(d.Home, fallback)
}

// AgentDir returns the directory in which an agent looks for its settings.
func (d Dirs) AgentDir(a *agent.Profile) string {
	if dir := d.getenv(a.DirVariable); filepath.IsAbs(dir) {
		return filepath.Join(dir, a.BelowVariable)
	}
	return filepath.Join(d.Home, a.Dir)
}

// Short writes path as a person would, with ~ for the home directory.
func (d Dirs) Short(path string) string {
	if d.Home != "/" && fsys.Within(path, d.Home) {
		return "~" + path[len(d.Home):]
	}
	return path
}
