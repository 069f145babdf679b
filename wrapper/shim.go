package wrapper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/shim"
)

// Shim stands in for the tool argv[0]. It asks the supervisor to run it, or becomes the real one.
func Shim(argv []string) (int, error) {
	if program, nested := nestedGit(argv[0]); nested {
		return runNested(program, argv)
	}
	argv[0] = filepath.Base(argv[0])
	name := argv[0]
	addr := parseAddress(os.Getenv(supervisorVariable))
	inTool := addr.tool
	if inTool && addr.socket == noSocket {
		return 0, unreachable(name + " was not started: it would inherit its caller's credential")
	}
	program, err := realProgram(name)
	if err != nil {
		return 0, err
	}
	steers := name == "git" || name == "scp" || name == "sftp"
	if !steers || inTool || name == "git" && removesWorktree(argv) {
		meant := program
		if name == "git" && inTool {
			meant = "" // the git on the PATH of the tool's caller
		}
		if status, asked, err := ask(argv, meant); asked && !errors.Is(err, errInPlace) {
			return status, err
		}
	}
	if os.Getenv(supervisorVariable) != "" {
		switch name {
		case "git":
			if argv, err = steerGit(program, argv); err != nil {
				return 0, err
			}
		case "scp", "sftp": // They start ssh by its absolute path.
			argv = slices.Insert(argv, 1, "-S", "ssh")
		}
	}
	// Some programs find their own files from argv[0] and the PATH, where they would find the shim.
	return 0, become(append([]string{program}, argv[1:]...))
}

// passedVariable counts the shims that one process has been through.
const passedVariable = "GUARD_SHIM"

// realProgram returns the program that a shim stands in for.
func realProgram(name string) (string, error) {
	env := os.Environ()
	if name == shim.ConfinedShell {
		return "/bin/sh", nil
	}
	if strings.HasPrefix(name, "git-remote-") { // beside the real git programs that the others lead to
		if real, err := os.Readlink(filepath.Join(getenv(env, "GIT_EXEC_PATH"), "git-http-fetch")); err == nil {
			return filepath.Join(filepath.Dir(real), name), nil
		}
	}
	// A version manager's own shim may lead back here. Then the next program is the one meant.
	mark, passed := fmt.Sprintf("%s:%d:", name, os.Getpid()), 0
	if count, ok := strings.CutPrefix(getenv(env, passedVariable), mark); ok {
		passed = len(count)
	}
	os.Setenv(passedVariable, mark+strings.Repeat("+", passed+1))
	return nextProgram(name, env, passed)
}

// nextProgram finds a program on the PATH of env that is not guard, after skipping some.
func nextProgram(name string, env []string, skip int) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	self, _ := os.Stat(selfProgram())
	for path := range onPath(name, env) {
		if info, err := os.Stat(path); err == nil && !os.SameFile(info, self) {
			if skip--; skip < 0 {
				return path, nil
			}
		}
	}
	return "", &Failure{statusNotFound, name + ": command not found"}
}
