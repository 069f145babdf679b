// Package envfile shows and changes .env files for someone who may not see their secrets.
package envfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/discover"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/term"
)

// An Editor does what guard env is asked, in one directory.
type Editor struct {
	Policy *policy.Policy
	Dir    string
	Scope  discover.Scope
	// Hide is called with a file that is about to hold secrets. It may be nil.
	Hide func(path string) error
	// Follows reports whether a symlink may be written through, whatever its target is called.
	Follows func(link string) bool
}

// Do returns what to print, and the file that it changed, if any.
func (ed Editor) Do(e cmdline.Env) (out, changed string, err error) {
	file, from := e.Paths(ed.Dir)
	e.File, e.From = term.Safe(e.File), term.Safe(e.From) // From here on they are only printed.
	for _, path := range [...]string{file, from} {
		if m := ed.Policy.JudgeTarget(path); path != ed.Dir && m.Kind.Unreadable() && !ed.readsAsDotenv(path) {
			return "", "", fmt.Errorf("%s: permission denied\nit is %s, and guard env reads only .env files", ed.Policy.Short(m.Path), m.What)
		}
	}
	if e.JSON {
		content, err := read(file, e.File)
		return JSON(content), "", err
	}
	if e.Verb == "show" {
		out, err = ed.show(file, e.File)
		return out, "", err
	}
	real, _ := fsys.Resolve(file)
	named := func(path string) bool { return ed.Policy.Classify(filepath.Base(path)).IsDotenv() }
	if m := ed.Policy.Judge(file); !named(file) || !named(real) && (e.Verb == "copy" || !ed.Follows(file)) || m.Kind != policy.Project && m.Kind != policy.None {
		return "", "", fmt.Errorf("%s is not a .env that guard protects\nuse a name such as .env or .env.local", e.File)
	}
	unlock, err := fsys.Lock(filepath.Dir(real))
	if err != nil {
		return "", "", err
	}
	defer unlock()
	var content string
	if e.Verb == "copy" {
		if content, err = read(from, e.From); err == nil {
			err = ed.checkDestination(real, e.File)
		}
		out = fmt.Sprintf("copied %s to %s\n", e.From, e.File)
	} else {
		content, out, err = edit(real, e)
	}
	if err != nil {
		return "", "", err
	}
	hide := ed.Hide
	if !dotenv.HasSecret(content) {
		hide = nil
	}
	return term.SafeLines(out), real, fsys.WriteSecret(real, []byte(content), 0o600, hide)
}

// readsAsDotenv reports whether a protected path is a .env, rather than a symlink by that name to something else that is protected.
func (ed Editor) readsAsDotenv(path string) bool {
	real, _ := fsys.Resolve(path)
	target := ed.Policy.JudgeTarget(real)
	return ed.Policy.Judge(path).Class.IsDotenv() && (target.Kind == policy.None || target.Class.IsDotenv())
}

func read(path, name string) (string, error) {
	content, err := fsys.Read(path)
	info, _ := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s: permission denied\nguard env reads only .env files, and from a sandbox only through its supervisor", name)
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

func (ed Editor) show(path, name string) (string, error) {
	content, err := read(path, name)
	masked := dotenv.Mask(content, func(dotenv.Entry) string { return secret.Hidden })
	masked = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(masked)
	if masked != "" && !strings.HasSuffix(masked, "\n") {
		masked += "\n"
	}
	return term.SafeLines(masked), err
}

func edit(path string, e cmdline.Env) (content, out string, err error) {
	content, err = read(path, e.File)
	if e.Verb == "set" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, item := range e.Items {
		key, value, hasValue := strings.Cut(item, "=")
		switch {
		case err != nil:
		case e.Verb == "unset" && !slices.ContainsFunc(dotenv.Parse(content), func(entry dotenv.Entry) bool { return entry.Key == key }):
			out += fmt.Sprintf("%s was not set in %s\n", key, e.File)
		case e.Verb == "unset":
			content, err = dotenv.Unset(content, key)
			out += fmt.Sprintf("unset %s in %s\n", key, e.File)
		case !hasValue:
			err = fmt.Errorf("no value for %s\nthe user can enter it unseen, in another terminal: guard env set %[1]s", key)
		case secret.HasStandIn(value):
			err = fmt.Errorf("the value for %s is a placeholder of guard's, not the secret that it stands for\nnothing was changed", key)
		default:
			content, err = dotenv.Set(content, key, value)
			out += fmt.Sprintf("set %s in %s\n", key, e.File)
		}
	}
	return content, out, err
}

// checkDestination allows a copy only where guard will go on protecting it.
func (ed Editor) checkDestination(real, name string) error {
	dir := filepath.Dir(real)
	_, here := git.Locate(ed.Dir)
	_, there := git.Locate(dir)
	related := ed.Scope.InProject(dir, ed.Policy.Home) || here == there
	if !related || policy.InDependency(dir) || ed.Policy.Exempt(real) {
		return fmt.Errorf("guard would not protect a copy at %s\ncopy to a .env in this project or one of its worktrees", name)
	}
	return nil
}

// Remember keeps a file that Do wrote protected for the project's later commands, wherever it is.
func (ed Editor) Remember(file string) {
	for _, project := range ed.Scope.Projects {
		discover.Remember(ed.Policy, project, filepath.Dir(file))
	}
}
