package rules

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/task"
	"guard/internal/words"
)

// These functions check code that is not on the command line: the project's tasks, and git's aliases.
// Only the rules about destruction apply to it, since the sandbox keeps secrets from it anyway.

// A nesting describes the code that the current command is part of, if that is not the command line itself.
type nesting struct {
	caller *shell.Command // the command of the line that leads to it; nil outside such code
	depth  int
	// isTask is set for the project's own code, which its authors have run before.
	// What guard cannot resolve there is no reason to ask, and the files that it removes are usually its output.
	isTask bool
	// isRoutine is set for a build, a test or their like, which may well throw away data of its own.
	isRoutine bool
}

// spending counts the work of one check that has limits.
type spending struct {
	pieces, code, read int // see maxPieces and the limits after it
	lookedBack         int // see maxLookBack
}

// Limits on the nested code of one command line.
const (
	maxNesting     = 5
	maxPieces      = 1_000     // tasks and aliases
	maxNestedBytes = 512 << 10 // of their code
	maxTaskFiles   = 4 << 20   // bytes read to find them
)

// nestedCode checks the code that the current command runs by name.
func (x *check) nestedCode() {
	if x.nesting.depth >= maxNesting || x.spent.pieces >= maxPieces {
		return
	}
	x.gitAlias()
	x.wrapped()
	for _, t := range task.Find(x.cmd, x.taskFile) {
		x.spent.code += len(t.Code)
		if t.Code == "" || x.spent.code > maxNestedBytes {
			continue
		}
		opts := x.options(t.Dir)
		opts.Via, opts.Params = x.cmd, t.Params
		commands := shell.Analyze(t.Code, opts).Commands
		if t.IsFile {
			commands = slices.DeleteFunc(commands, func(c *shell.Command) bool { return c.Conditional })
		}
		x.within(commands, nesting{isTask: true, isRoutine: isRoutine(t.Name)})
	}
}

// within checks commands that the current one runs, as if the line had them in its place.
func (x *check) within(commands []*shell.Command, inner nesting) {
	x.spent.pieces++
	script, index, cmd, outer := x.script, x.index, x.cmd, x.nesting
	defer func() { x.script, x.index, x.cmd, x.nesting = script, index, cmd, outer }()
	x.nesting = nesting{
		caller:    cmp.Or(outer.caller, cmd),
		depth:     outer.depth + 1,
		isTask:    outer.isTask || inner.isTask,
		isRoutine: outer.isRoutine || inner.isRoutine,
	}
	x.script = slices.Concat(script[:index], commands)
	for i, c := range commands {
		x.index, x.cmd = index+i, c
		x.destruction()
	}
}

// reports says whether a rule applies to the code.
func (n nesting) reports(id ID) bool {
	switch {
	case !n.isTask:
		return true
	case id == FilesUnresolved || id == ShellLimit:
		return false
	case !n.isRoutine:
		return true
	}
	return strings.HasPrefix(string(id), "git.") || id == FilesRuin || id == FilesDevice || id == InfraDestroy
}

// isRoutine reports whether a task's name says that it is run many times a day, to build or to check.
func isRoutine(name string) bool {
	const (
		routine words.List = programs.CheckVerbs + " all default build compile bundle generate gen codegen " +
			"proto docs doc fmt format install prepare ci spec integration smoke bench verify watch " +
			"dist package gradlew mvnw"
		removing words.List = "clean distclean reset wipe nuke purge destroy drop"
	)
	parts := append(secret.Words(name), programs.Family(name))
	return routine.HasAny(parts) && !removing.HasAny(parts)
}

// taskFile returns the text that a file will have when the current command starts.
// It returns nothing for a secret file, whose content must not reach a message.
func (x *check) taskFile(path string) string {
	if writer := x.written[path]; writer != nil {
		return writer.Output().Text
	}
	if x.spent.read > maxTaskFiles {
		return ""
	}
	text, _ := fsys.ReadUpTo(path, maxNestedBytes+1)
	x.spent.read += len(text)
	if text == "" || len(text) > maxNestedBytes || x.judge(path).Kind.Unreadable() {
		return ""
	}
	return text
}

// gitAlias checks what the current command stands for, if it is one of the aliases in git's config.
// It asks git only about a subcommand that git does not have.
func (x *check) gitAlias() {
	const extensions words.List = "lfs filter-repo subtree svn flow annex crypt send-email gui citool"
	g := x.cmd.Git()
	if g == nil || g.Sub == "" || x.cmd.Remote {
		return
	}
	if git.IsBuiltin(g.Sub) || extensions.Has(g.Sub) {
		return
	}
	key, value := "alias."+g.Sub, ""
	for _, e := range x.events {
		if e.git == nil || e.git.Sub != "config" {
			continue
		}
		if i := slices.Index(e.git.Operands, key); i >= 0 {
			value = e.git.Operand(i + 1)
		}
	}
	if value == "" && !strings.Contains(x.cmd.Source, key+"=") { // The analysis has followed one that -c defines.
		dir := g.Dir
		if !fsys.IsDir(dir) {
			dir = x.dir // The user's own aliases hold anywhere.
		}
		value = x.repo(dir).Setting(key)
	}
	if value == "" {
		return
	}
	opts := x.options(g.Dir)
	if strings.HasPrefix(value, "!") && g.Dir != "" { // git runs such an alias at the top of the work tree.
		opts.Dir = cmp.Or(git.WorkTree(g.Dir), g.Dir)
	}
	opts.Via = x.cmd
	x.within(shell.Analyze(x.cmd.ExpandAlias(g, shell.Literal(value)), opts).Commands, nesting{})
}

// wrapped checks a command that is among the arguments of a program that guard does not know. That program may be
// a launcher, or the value of a launcher's flag that guard does not know either.
func (x *check) wrapped() {
	c := x.cmd
	if c.Inner > 0 || len(c.Args) < 2 {
		return
	}
	start := slices.IndexFunc(c.Args, func(w shell.Word) bool { return afterLastSlash(w.Text) == "git" })
	runsGit := start > 0 && git.IsBuiltin(git.Parse("", shell.Texts(c.Args[start+1:])).Sub)
	if !runsGit && !followsUnknownFlag(c) || !mayLaunch(c.Name) {
		return
	}
	if !runsGit {
		start = 1
	}
	x.within(c.Tail(start, x.options(c.Dir)).Commands, nesting{})
}

// followsUnknownFlag reports whether the launcher of c has a flag, right before it, that may take a value.
func followsUnknownFlag(c *shell.Command) bool {
	if c.Via == nil || c.Via.Inner < 2 || programs.FindLauncher(c.Via.Name) == nil {
		return false
	}
	flag := c.Via.Args[c.Via.Inner-1].Text
	return strings.HasPrefix(flag, "-") && flag != "--" && !strings.Contains(flag, "=")
}

// mayLaunch reports whether guard knows nothing of a program that would keep it from running its arguments.
func mayLaunch(name string) bool {
	const onlyDescribe words.List = "command tldr help info apropos whatis cheat"
	if onlyDescribe.Has(name) || programs.FindFileUser(name) != nil || programs.FindInterpreter(name) != nil {
		return false
	}
	return programs.FindTool(name, nil) == nil && programs.FindManager(name) == nil
}
