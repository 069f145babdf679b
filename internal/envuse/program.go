package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Program is what a command runs, whatever its launchers and its further arguments are.
// It is the unit that one Yes covers. The zero value stands for a command that has no such identity:
// inline code, or a general tool such as cat or curl, whose arguments decide all that it does.
type Program struct {
	// File is the absolute path of a script or an executable. It is empty for an installed program.
	File string
	// Name identifies an installed program: "alembic", or "pnpm dev" for one that runs tasks.
	Name string
	// Command is the shortest way to type it: "python manage.py", "npm run dev".
	Command []string
}

// Known reports whether the command had an identity.
func (p Program) Known() bool { return len(p.Command) > 0 }

// Identify returns the program that c runs. For a launcher, such as "uv run", it is the one that is launched.
func Identify(c *shell.Command) Program {
	p := identify(c, 0)
	// An unknown part of a word reads "$NAME".
	if slices.ContainsFunc(p.Command, func(word string) bool { return strings.Contains(word, "$") }) {
		return Program{}
	}
	return p
}

func identify(c *shell.Command, depth int) Program {
	runsInKnownDir := !c.Remote && c.Dir != ""
	if len(c.Args) == 0 || !runsInKnownDir || depth > maxDepth {
		return Program{}
	}
	name, operands := c.Target()
	launcher := programs.FindLauncher(c.Name)
	switch {
	case name == "docker-compose":
		return Program{Name: "docker compose", Command: []string{"docker", "compose"}}
	case launcher != nil && c.Inner > 0:
		if launcher.Remote || programs.RunAsRoot.Has(c.Name) {
			return Program{}
		}
		return identifyArgs(shell.Texts(c.Args[c.Inner:]), c.Dir, depth)
	case programs.NodeManagers.Has(c.Name), programs.TaskRunners.Has(c.Name):
		return identifyTask(c, operands)
	case c.Name == "java":
		return javaProgram(c)
	case programs.Shells.Has(c.Name), programs.FindInterpreter(c.Name) != nil, programs.NodeRunners.Has(c.Name):
		return interpreted(c, depth)
	case launcher != nil, programs.FindFileUser(c.Name) != nil, programs.GeneralTools.Has(c.Name):
		return Program{}
	}
	if path, _ := c.Path(c.Args[0]); strings.Contains(c.Args[0].Text, "/") && !isInstalled(path) {
		return Program{File: path, Command: []string{c.Args[0].Text}}
	}
	if isPythonModule(c) {
		return Program{Name: name, Command: []string{c.Via.Name, "-m", c.Args[0].Text}}
	}
	return Program{Name: name, Command: []string{name}}
}

func identifyArgs(argv []string, dir string, depth int) Program {
	commands := shell.AnalyzeArgs(argv, shell.Options{Dir: dir}).Commands
	if len(commands) == 0 {
		return Program{}
	}
	return identify(commands[0], depth+1)
}

// identifyTask identifies a call of a program that runs the task which its first operand names.
func identifyTask(c *shell.Command, operands []string) Program {
	if c.Name == "pnpm" { // Its -w takes no value, unlike npm's.
		own := slices.DeleteFunc(slices.Clone(c.Args), func(w shell.Word) bool { return w.Text == "-w" })
		_, operands = (&shell.Command{Name: c.Name, Args: own}).Target()
	}
	operands = slices.DeleteFunc(operands, isNoTask)
	if c.Name == "yarn" && len(operands) > 2 && operands[0] == "workspace" {
		operands = operands[2:]
	}
	command := []string{c.Name}
	// For these, "run" is itself the task.
	runTakesName := c.Name != "cargo" && c.Name != "dotnet" && !programs.GoalRunners.Has(c.Name)
	if runTakesName && len(operands) > 1 && programs.RunVerbs.Has(operands[0]) {
		command, operands = append(command, operands[0]), operands[1:]
	}
	if len(operands) == 0 {
		return Program{Name: c.Name, Command: command}
	}
	return Program{Name: c.Name + " " + operands[0], Command: append(command, operands[0])}
}

// isNoTask reports whether an operand is NAME=VALUE, or the number in "make -j 4".
func isNoTask(word string) bool {
	return strings.Contains(word, "=") || strings.Trim(word, "0123456789") == ""
}

// javaProgram identifies a call of java by the class, the archive or the module that it runs.
func javaProgram(c *shell.Command) Program {
	syntax := shell.Syntax{Values: programs.JavaValues, Whole: true, Stop: true}
	main := syntax.Parse(c.Own()).Operand(0)
	if main == "" {
		return Program{}
	}
	return Program{Name: "java " + main, Command: []string{"java", main}}
}

// interpreted identifies the script or the module that an interpreter or a shell runs.
func interpreted(c *shell.Command, depth int) Program {
	syntax, inline := shell.Syntax{Values: "-o -O --rcfile", Stop: true}, programs.InlineShell
	if in := programs.FindInterpreter(c.Name); in != nil {
		if in.Awk {
			return Program{}
		}
		syntax.Values, inline = in.Code+" "+in.Values+" "+programs.InterpreterValues, in.Code
	}
	f := syntax.Parse(c.Own())
	if c.Inner > 0 && c.Args[c.Inner-1].Text == "-m" {
		p := identifyArgs(shell.Texts(c.Args[c.Inner:]), c.Dir, depth)
		if p.Known() {
			p.Command = append([]string{c.Name, "-m"}, p.Command...)
		}
		return p
	}
	operands := f.Operands
	if len(operands) > 1 && operands[0].Text == "watch" { // tsx watch FILE
		operands = operands[1:]
	}
	onlyParses := programs.Shells.Has(c.Name) && f.Has("-n")
	if f.Has(inline) || onlyParses || len(operands) == 0 || operands[0].Text == "-" {
		return Program{}
	}
	path, known := c.Path(operands[0])
	if !known || fsys.Within(path, "/dev") {
		return Program{}
	}
	if isInstalled(path) {
		argv := shell.Texts(operands)
		argv[0] = commandName(path)
		return identifyArgs(argv, c.Dir, depth)
	}
	return Program{File: path, Command: []string{c.Name, operands[0].Text}}
}

// AsTyped returns the ways in which the arguments of a running process may have been typed. For a script,
// the kernel has put the interpreter and the script's path in place of the name: "node /usr/bin/pnpm dev".
func AsTyped(argv []string, dir string) [][]string {
	name := filepath.Base(argv[0])
	isInterpreter := programs.Shells.Has(name) || programs.FindInterpreter(name) != nil
	if len(argv) < 2 || !isInterpreter || strings.HasPrefix(argv[1], "-") {
		return [][]string{argv}
	}
	path := filepath.Clean(fsys.Abs(argv[1], "", dir))
	byName := append([]string{commandName(path)}, argv[2:]...)
	switch {
	case isInstalled(path), programs.NodeManagers.Has(commandName(path)): // A version manager may keep one anywhere.
		return [][]string{byName}
	case filepath.IsAbs(argv[1]) && filepath.Base(filepath.Dir(path)) == "bin":
		// It may have been found on the PATH, in a directory of conda's, pyenv's or the user's own.
		return [][]string{argv, byName}
	}
	return [][]string{argv}
}

// commandName returns the name by which an installed script is called: "npm" for npm-cli.js.
func commandName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "-cli")
}

// isInstalled reports whether path is a program that a package has brought, which one calls by its name alone.
func isInstalled(path string) bool {
	dir := filepath.Dir(path)
	if fsys.Within(dir, "/usr/bin") || fsys.Within(dir, "/usr/local/bin") || fsys.Within(dir, "/bin") {
		return true
	}
	if strings.HasSuffix(path, "/bin/rails") { // The installed rails does nothing but run the project's.
		return true
	}
	inVirtualEnv := filepath.Base(dir) == "bin" && fsys.IsFile(filepath.Dir(dir)+"/pyvenv.cfg")
	return inVirtualEnv || policy.InDependency(dir) && !strings.Contains(dir+"/", "/.git/")
}

// Inert reports whether c cannot load settings or pass them on: it is a plain builtin such as cd,
// a command that only looks at names, or a filter such as tail that reads a pipe.
func Inert(c *shell.Command) bool {
	if len(c.Args) == 0 {
		return true
	}
	if c.Name == "guard" || !shell.AllKnown(c.Args) {
		return false
	}
	readsPipe := c.Stdin.Text != "" && programs.PipeFilters.Has(c.Name)
	return readsPipe || programs.InertCommands.Has(c.Name)
}
