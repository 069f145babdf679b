package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
)

// trustEntry returns the entry that the arguments of guard trust ask for.
// For --remove the entry names no secret, which makes [consent.UpdateTrust] drop the stored one.
func trustEntry(user *engine.Engine, request cmdline.Trust) (entry consent.TrustEntry, err error) {
	dir := realDir(user)
	project := user.Planner.ProjectOf(dir)
	entry.Project = request.Project
	if !request.Project {
		entry, err = trustSubject(user, request)
	}
	entry.Repository = project.Repository
	if err != nil || request.Remove {
		return entry, err
	}
	if request.Project && fsys.Within(user.Policy.Home, project.Top) {
		return entry, errors.New("this directory holds all of your projects\nrun guard trust --project in one of them")
	}

	secrets := request.With
	if len(secrets) == 0 && entry.Script != "" && fsys.IsFile(dir+"/.env") {
		secrets = []string{".env"}
	}
	entry.EnvFiles = len(secrets) == 0
	for _, secret := range secrets {
		name, err := storedName(user, secret, project.Top)
		if err != nil {
			return entry, err
		}
		entry.With = append(entry.With, name)
	}
	return entry, nil
}

// storedName checks the argument of a --with, and returns it as an entry holds it.
// A file is named from the top of the work tree, so that in each worktree the entry means that worktree's own file.
func storedName(user *engine.Engine, with, top string) (string, error) {
	granted, err := user.Planner.With([]string{with}, realDir(user))
	if err != nil || len(granted.Paths) == 0 {
		return with, err
	}
	if _, err := os.Stat(granted.Paths[0]); err != nil {
		return "", fmt.Errorf("there is no file %s\nwithout --with, it gets the project's env files", with)
	}
	return user.Planner.Name(granted.Paths[0], top), nil
}

// trustSubject returns an entry that names what the request is about: a program, a script or a command.
func trustSubject(user *engine.Engine, request cmdline.Trust) (entry consent.TrustEntry, err error) {
	subject, dir := request.Subject, realDir(user)
	project := user.Planner.ProjectOf(dir)
	path, _ := fsys.Resolve(fsys.Abs(subject, user.Policy.Home, dir))
	content, _ := fsys.Read(path)
	isFile := content != ""
	looksLikePath := strings.Contains(subject, "/") || isFileName(subject)
	looksLikePath = looksLikePath && !strings.Contains(subject, " ")
	programKey := project.Key(envuse.Program{File: path})
	switch {
	case !isFile && !looksLikePath:
		return trustCommand(user, request)
	case !isFile && !request.Remove:
		return entry, fmt.Errorf("there is no script %s", subject)
	case !isFile:
		// The file has gone, so the entry to remove may be a script's or a program's.
		entry.Program = programKey
	case isProgram(path, content):
		return consent.TrustEntry{Command: []string{subject}, Program: programKey}, nil
	case len(content) > fsys.MaxFile || !fsys.Within(path, project.Top):
		return entry, fmt.Errorf("%s is not a script in %s", subject, user.Policy.Short(project.Top))
	}
	entry.Script, _ = filepath.Rel(project.Top, path)
	entry.SHA256 = consent.ScriptSum(content)
	return entry, nil
}

// isFileName reports whether a word has a file's ending, as deploy.sh has, and is no installed program's name.
// A version, as in python3.12, is no ending.
func isFileName(word string) bool {
	hasEnding := strings.Trim(filepath.Ext(word), ".0123456789") != ""
	if !hasEnding {
		return false
	}
	_, err := exec.LookPath(word)
	return err != nil
}

// isProgram reports whether a file is trusted by its name and not, like a script, by its content.
// The content of a framework's launcher, such as manage.py, says nothing about the code that it runs,
// and a binary changes with each build.
func isProgram(path, content string) bool {
	isBinary := strings.Contains(content, "\x00")
	return isBinary || programs.FrameworkLaunchers.Has(filepath.Base(path))
}

// trustCommand returns an entry for a subject that is a command line.
func trustCommand(user *engine.Engine, request cmdline.Trust) (entry consent.TrustEntry, err error) {
	dir := realDir(user)
	commands := shell.Analyze(request.Subject, shell.Options{Dir: dir}).Commands
	if len(commands) == 0 || !isPlain(commands[0], request.Subject) {
		const advice = "put anything more into a script, and trust that"
		return entry, errors.New("only one plain command can be trusted\n" + advice)
	}
	entry.Command = shell.Texts(commands[0].Args)
	if name := entry.Command[0]; !request.Remove && !strings.Contains(name, "/") && isFileName(name) {
		return entry, fmt.Errorf("there is no program %s on the PATH\nname a script by its path, as in ./%[1]s", name)
	}
	program := envuse.Identify(commands[0])
	if program.File != "" && !request.Remove {
		if _, err := os.Stat(program.File); err != nil {
			return entry, fmt.Errorf("there is no file %s", user.Planner.Name(program.File, dir))
		}
	}
	// A command with no further arguments, such as "pnpm dev", stands for its program however that is called.
	if slices.Equal(program.Command, entry.Command) {
		entry.Program = user.Planner.ProjectOf(dir).Key(program)
	}
	return entry, nil
}

// isPlain reports whether c is the whole of text, with nothing for a shell to expand, set or redirect.
func isPlain(c *shell.Command, text string) bool {
	isWhole := c.Source == strings.TrimSpace(text)
	setsOrRedirects := len(c.Env) > 0 || len(c.Redirects) > 0
	return isWhole && !setsOrRedirects && !strings.ContainsAny(text, "$`*?")
}
