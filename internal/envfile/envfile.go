// Package envfile shows and changes .env files for someone who may not see their secrets.
package envfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/announce"
	"guard/internal/cmdline"
	"guard/internal/discover"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/term"
)

// An Editor does what guard env is asked, in one directory.
type Editor struct {
	Policy *policy.Policy
	Dir    string
	Scope  discover.Scope
	// Writer writes the file. It may be nil for the verb "show".
	Writer *announce.Writer
	// Follows reports whether a symlink may be written through, whatever its target is called.
	Follows func(link string) bool
}

// Do carries out e. It returns what to print, which holds no secret, and the file that it changed, if any.
func (ed Editor) Do(e cmdline.Env) (out, changed string, err error) {
	file, from := e.Paths(ed.Dir)
	e.File, e.From = term.Safe(e.File), term.Safe(e.From) // From here on they are only printed.
	if err := cmp.Or(ed.checkReadable(file), ed.checkReadable(from)); err != nil {
		return "", "", err
	}
	switch {
	case e.JSON:
		content, err := read(file, e.File)
		return JSON(content), "", err
	case e.Verb == "show":
		content, err := read(file, e.File)
		return masked(content), "", err
	}
	return ed.change(e, file, from)
}

// change carries out the verbs set, unset and copy.
func (ed Editor) change(e cmdline.Env, file, from string) (out, changed string, err error) {
	real, _ := fsys.Resolve(file)
	if !ed.mayWrite(e.Verb, file, real) {
		return "", "", fmt.Errorf("%s is not a .env that guard protects\nuse a name such as .env or .env.local", e.File)
	}
	unlock, err := fsys.Lock(filepath.Dir(real))
	if err != nil {
		return "", "", err
	}
	defer unlock()

	var content string
	if e.Verb == "copy" {
		content, err = read(from, e.From)
		err = cmp.Or(err, ed.checkDestination(real, e.File))
		out = fmt.Sprintf("copied %s to %s\n", e.From, e.File)
	} else {
		content, out, err = edit(real, e)
	}
	if err != nil {
		return "", "", err
	}
	f := announce.File{
		Name:    real,
		Target:  real,
		Content: []byte(content),
		Perm:    0o600,
		Secret:  dotenv.HasSecret(content),
	}
	if !ed.hasDotenvName(real) {
		f.Name = file
	}
	return term.SafeLines(out), f.Name, ed.Writer.Write(f)
}

// checkReadable refuses a protected file that is not a .env.
// A path that the command did not give, such as the source of anything but a copy, comes as ed.Dir.
func (ed Editor) checkReadable(path string) error {
	m := ed.Policy.JudgeTarget(path)
	if path == ed.Dir || !m.Kind.Unreadable() || ed.readsAsDotenv(path) {
		return nil
	}
	return fmt.Errorf("%s: permission denied\n"+
		"it is %s, and guard env reads only .env files", ed.Policy.Short(m.Path), m.What)
}

// mayWrite reports whether file, whose symlinks lead to real, is a project's .env.
func (ed Editor) mayWrite(verb, file, real string) bool {
	kind := ed.Policy.Judge(file).Kind
	isProjectFile := kind == policy.Project || kind == policy.None
	if !ed.hasDotenvName(file) || !isProjectFile {
		return false
	}
	return ed.hasDotenvName(real) || verb != "copy" && ed.Follows(file)
}

func (ed Editor) hasDotenvName(path string) bool {
	return ed.Policy.Classify(filepath.Base(path)).IsDotenv()
}

// readsAsDotenv reports whether a protected path is a .env,
// rather than a symlink by that name to something else that is protected.
func (ed Editor) readsAsDotenv(path string) bool {
	real, _ := fsys.Resolve(path)
	target := ed.Policy.JudgeTarget(real)
	return ed.Policy.Judge(path).Class.IsDotenv() && (target.Kind == policy.None || target.Class.IsDotenv())
}

// read returns the whole of a text file. Its errors call the file by name, as the user wrote it.
func read(path, name string) (string, error) {
	content, err := fsys.Read(path)
	info, _ := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s: permission denied\n"+
			"guard env reads only .env files, and from a sandbox only through its supervisor", name)
	case err != nil:
		return "", err
	case info == nil || !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", name)
	case len(content) > fsys.MaxFile:
		return "", fmt.Errorf("%s is larger than %d MB, which no .env is", name, fsys.MaxFile>>20)
	case strings.Contains(content, "\x00"):
		return "", fmt.Errorf("%s is UTF-16 or binary, which few .env loaders read\nsave it as UTF-8", name)
	}
	return content, nil
}

// checkDestination allows a copy only where guard will go on protecting it.
func (ed Editor) checkDestination(real, name string) error {
	dir := filepath.Dir(real)
	_, here := git.Locate(ed.Dir)
	_, there := git.Locate(dir)
	related := ed.Scope.InProject(dir, ed.Policy.Home) || here == there
	if !related || policy.InDependency(dir) || ed.Policy.Exempt(real) {
		return fmt.Errorf("guard would not protect a copy at %s\n"+
			"copy to a .env in this project or one of its worktrees", name)
	}
	return nil
}

// Remember keeps a file that Do wrote protected for the project's later commands, wherever it is.
func (ed Editor) Remember(file string) {
	for _, project := range ed.Scope.Projects {
		discover.Remember(ed.Policy, project, filepath.Dir(file))
	}
}
