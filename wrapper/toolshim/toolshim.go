// Package toolshim is guard when it is started through a symlink that has a tool's name.
// Package internal/shim makes those symlinks.
package toolshim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/git"
	"guard/internal/programs"
	"guard/internal/shim"
	"guard/wrapper/caller"
	"guard/wrapper/environ"
	"guard/wrapper/gitshim"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// Run stands in for the tool argv[0], and returns its exit status.
// It asks the supervisor to run the tool, or replaces this process with the real one.
func Run(argv []string, agents []*agent.Profile) (int, error) {
	if program, ok := gitshim.Nested(argv[0]); ok {
		return gitshim.RunNested(program, argv, agents)
	}
	name := filepath.Base(argv[0])
	argv[0] = name
	address := protocol.OwnAddress()
	if address.InTool && address.Socket == protocol.NoSocket {
		return 0, protocol.Unreachable(name+" was not started: it would inherit its caller's credential", agents)
	}
	program, err := realProgram(name)
	if err != nil {
		return 0, err
	}
	isGit := name == shim.Git
	onlyCallsTools := programs.ToolCallers.Has(name)
	mayDeleteSecrets := isGit && git.ParseArgv("", argv).RemovesWorktree()
	if !onlyCallsTools || address.InTool || mayDeleteSecrets {
		meant := program
		if isGit && address.InTool {
			meant = "" // The supervisor looks for git on the PATH of the tool's caller.
		}
		status, asked, err := caller.AskToRun(meant, argv)
		if asked && !errors.Is(err, caller.ErrInPlace) {
			return status, err
		}
	}
	if onlyCallsTools && protocol.Confined() {
		argv, err = steer(program, argv)
		if err != nil {
			return 0, err
		}
	}
	if isGit && protocol.Confined() {
		if status, ran, err := gitshim.RunSkipping(program, argv); ran {
			return status, err
		}
	}
	// argv[0] becomes the real path, because some programs find their own files by looking it up on the PATH.
	return 0, process.Become(append([]string{program}, argv[1:]...))
}

// steer returns the arguments with which one of [programs.ToolCallers] starts its tools through their shims.
func steer(program string, argv []string) ([]string, error) {
	if argv[0] == shim.Git {
		return gitshim.Steer(program, argv)
	}
	return slices.Insert(argv, 1, "-S", "ssh"), nil // scp and sftp would start ssh by its absolute path.
}

// passesVariable counts the shims that one process has been through, as NAME:PID: and a plus sign for each.
const passesVariable = "GUARD_SHIM"

// realProgram returns the program that a shim stands in for.
func realProgram(name string) (string, error) {
	if name == shim.ConfinedShell {
		return "/bin/sh", nil
	}
	if program, ok := gitshim.RemoteHelper(name); ok {
		return program, nil
	}
	// A version manager's own shim may lead back here, in the same process. The next program on the PATH is then meant.
	env := os.Environ()
	prefix := fmt.Sprintf("%s:%d:", name, os.Getpid())
	passes := 0
	if marks, ok := strings.CutPrefix(environ.Get(env, passesVariable), prefix); ok {
		passes = len(marks)
	}
	os.Setenv(passesVariable, prefix+strings.Repeat("+", passes+1))
	return process.LookPastShims(name, env, passes)
}
