// Package envuse guesses, before a command runs, what it will do with the project's .env.
//
// Most loaders take an unreadable .env for a missing one, so the program would start without its settings.
// [Guess] looks the program up in [programs]. If it is not there, Guess follows the command
// into package.json, the Makefile or the imports of the program's source. It never runs anything.
package envuse

import (
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// maxDepth bounds how far scripts that run scripts are followed.
const maxDepth = 4

// Guess returns what c, apart from any command that it launches, does with .env.
func Guess(c *shell.Command) programs.Role { return commandRole(c, 0) }

func commandRole(c *shell.Command, depth int) programs.Role {
	args := shell.Texts(c.Own())
	if programs.HasFlag(args, "--help") || programs.HasFlag(args, "--version") {
		return programs.NoRole
	}
	name, operands := c.Target()
	verb := ""
	if len(operands) > 0 {
		verb = operands[0]
	}
	if role := programs.KnownRole(name, verb, args); role != programs.NoRole {
		return role
	}
	takesEnvFile := programs.EnvFileRunners.Has(name) || programs.EnvFileRunners.Has(c.Name)
	switch {
	case name == "make":
		return makeRole(c, depth)
	case programs.NodeManagers.Has(name) && c.Inner == 0:
		return packageScriptRole(c, operands, depth)
	case takesEnvFile && (programs.HasFlag(args, "--env-file") || programs.HasFlag(args, "--env-file-if-exists")):
		return programs.Consumes
	}
	if isTestFile(c, depth) {
		return programs.Checks
	}
	return sourceRole(c)
}

// OnlyDescribes reports whether c asks an installed program or a framework for its help, its version or the like.
// Many load .env before they look at their arguments. A project's own script or task may ignore those, and do its job.
func OnlyDescribes(c *shell.Command) bool {
	const verbs words.List = "help version info"
	name, operands := c.Target()
	program := Identify(c)
	runsTask := programs.TaskRunners.Has(name) || programs.NodeManagers.Has(name)
	isInstalled := program.Known() && program.File == "" && !runsTask
	if !isInstalled && !programs.FrameworkLaunchers.Has(name) {
		return false
	}
	args := shell.Texts(c.Own())
	if len(operands) == 0 { // After a subcommand, --version may say what to deploy.
		return slices.Contains(args, "--help") || slices.Contains(args, "--version")
	}
	return slices.Contains(args, "--help") || verbs.Has(operands[0])
}

// scriptRole returns the greatest role among the commands of a shell script,
// and whether the script does nothing but run checks.
func scriptRole(script, dir string, depth int) (greatest programs.Role, onlyChecks bool) {
	onlyChecks = true
	for _, c := range shell.Analyze(script, shell.Options{Dir: dir}).Commands {
		role := commandRole(c, depth+1)
		onlyLaunches := role == programs.NoRole && c.Inner > 0
		if role != programs.Checks && !onlyLaunches {
			onlyChecks = false
		}
		greatest = max(greatest, role)
	}
	return greatest, onlyChecks && greatest == programs.Checks
}

// mentionsBuild reports whether text speaks of making something that lasts, which must not hold a placeholder.
func mentionsBuild(text string) bool {
	const buildWords words.List = "build dist bundle deploy release publish"
	usesTaskRunner := strings.Contains(text, "turbo ") || strings.Contains(text, "nx ")
	return usesTaskRunner || buildWords.HasAny(secret.Words(text))
}

// workDir returns the directory in which c works, given a syntax whose Values are the flags that change it.
func workDir(c *shell.Command, chdir shell.Syntax) string {
	moved, ok := chdir.Parse(c.Own()).Value(chdir.Values)
	if !ok {
		return c.Dir
	}
	dir, _ := c.Path(moved)
	return dir
}
