package gitshim

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/proc"
	"guard/internal/shim"
	"guard/internal/term"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// ParentVariable tells a git what the git that started it is doing.
// It holds a subcommand, and for a push also a space and the remote.
const ParentVariable = "GUARD_GIT"

// announce sets [ParentVariable] for the programs that a git command starts.
func announce(command *git.Command) {
	doing := command.Sub
	if pushCommands.Has(command.Sub) {
		doing += " " + command.Remote()
	}
	os.Setenv(ParentVariable, doing)
}

// Nested returns the real git, if the shim called name was started by git or by one of its hooks, aliases or scripts.
// git puts GIT_EXEC_PATH first on the PATH of all those, which is how they are recognised.
func Nested(name string) (program string, ok bool) {
	programs := os.Getenv(execPathVariable)
	if filepath.Base(name) != shim.Git || programs == "" {
		return "", false
	}
	found, _ := process.LookPath(name, os.Environ())
	if filepath.Dir(found) != filepath.Clean(programs) {
		return "", false
	}
	if program, ok := besideRealPrograms(shim.Git); ok && fsys.IsFile(program) {
		return program, true
	}
	program, err := process.LookPastShims(shim.Git, os.Environ(), 0)
	return program, err == nil
}

// RunNested runs a git that [Nested] has recognised, and returns its status. All it adds is the scan of a push.
func RunNested(program string, argv []string, agents []*agent.Profile) (int, error) {
	command := git.ParseArgv("", argv)
	program, err := adoptParent(program, command.Sub)
	if err != nil {
		return 0, err
	}
	parent, remote, _ := strings.Cut(os.Getenv(ParentVariable), " ")
	announce(command)
	argv = append([]string{program}, argv[1:]...)
	if !packsForRemote(command, parent) || !protocol.Confined() {
		return 0, process.Become(argv)
	}
	return scanAndPack(argv, &protocol.ScanPush{Verb: parent, Remote: remote}, agents)
}

// adoptParent does what [Steer] would have done for the git that started this one, which may have been run
// by its full path. It returns the git to run in place of usual, because two versions of git cannot be mixed.
func adoptParent(usual, subcommand string) (string, error) {
	args, _ := proc.Args(os.Getppid())
	parent, _ := proc.Program(os.Getppid())
	parent, _ = fsys.Resolve(parent)
	isGit := filepath.Base(parent) == shim.Git
	isGitProgram := strings.HasPrefix(filepath.Base(parent), "git-")
	if len(args) == 0 || !isGit && !isGitProgram {
		return usual, nil // The parent is an alias, a hook or a script.
	}
	announce(git.ParseArgv("", args))
	madeFor, err := os.Readlink(filepath.Join(os.Getenv(execPathVariable), shim.GitLink))
	if err != nil || !isGit {
		return usual, nil
	}
	if fsys.SameFile(parent, usual) || fsys.SameFile(parent, madeFor) {
		return usual, nil
	}
	if usesSamePrograms(parent) {
		return parent, nil
	}
	if strings.HasPrefix(subcommand, "remote-http") {
		fmt.Fprint(os.Stderr, term.Message(parent+" is not the git that the session began with, "+
			"so it gets no saved https login\nif it needs one, use "+madeFor))
	}
	os.Unsetenv(execPathVariable)
	return parent, interceptPack(parent)
}
