package shell

import (
	"slices"
	"strconv"
	"strings"

	"guard/internal/git"
)

// Git returns c parsed as a git command, or nil if it is another program. The result holds the text
// of each word; [Command.GitOperands] and [Command.GitValue] lead back to the words themselves.
// Its Dir is empty unless the repository is known to be the one around that directory, on this machine.
func (c *Command) Git() *git.Command {
	if c.Name != "git" {
		return nil
	}
	g := git.Parse(c.Dir, Texts(c.Args[1:]))
	g.Dir = c.gitDir(g, c.Dir)
	onOtherMachine := c.Remote && g.Global.Has("-C")
	if onOtherMachine || g.Relocated() || slices.ContainsFunc(c.Env, relocatesGit) {
		g.Dir = ""
	}
	return g
}

// gitDir applies git's -C options to dir. The result is empty if it depends on something unknown.
func (c *Command) gitDir(g *git.Command, dir string) string {
	for _, o := range g.Global.Named("-C") {
		dir, _ = resolve(dir, c.GitValue(o))
	}
	return dir
}

func relocatesGit(assignment Word) bool {
	return strings.HasPrefix(assignment.Text, "GIT_DIR=") || strings.HasPrefix(assignment.Text, "GIT_WORK_TREE=")
}

// GitOperands returns the words of the operands of g, which [Command.Git] returned.
func (c *Command) GitOperands(g *git.Command) []Word {
	operands := make([]Word, len(g.OperandIndex))
	for i, index := range g.OperandIndex {
		operands[i] = c.Args[1+index]
	}
	return operands
}

// GitValue returns the value of an option that [Command.Git] found, as a word.
func (c *Command) GitValue(o git.Option) Word {
	w := c.Args[1+o.Index]
	if nameLength := len(w.Text) - len(o.Value); nameLength > 0 {
		return w.with(w.raw[min(nameLength, len(w.raw)):])
	}
	return w
}

// gitExec follows the commands that git runs: an alias given with -c, rebase --exec, bisect run and their like.
func (a *analyzer) gitExec(c *Command, sc scope) {
	g := c.Git()
	if g.Sub == "" {
		return
	}
	sc = sc.subshell()
	sc.state.dir = c.gitDir(g, sc.state.dir)
	a.gitAlias(c, g, sc)
	hasCommand := len(g.Operands) > 1
	command := func() []Word { return c.Args[1+g.OperandIndex[1]:] }
	switch {
	case g.Sub == "rebase":
		for _, o := range g.Named("-x --exec") {
			a.script(c.GitValue(o).raw, sc)
		}
	case g.Sub == "bisect" && g.Operand(0) == "run" && hasCommand:
		a.exec(command(), nil, sc)
	case g.Sub == "for-each-repo" && len(g.Operands) > 0:
		sc.state.dir = ""
		a.exec(slices.Concat([]Word{Literal("git")}, c.Args[1+g.OperandIndex[0]:]), nil, sc)
	case g.Sub == "submodule" && g.Operand(0) == "foreach" && hasCommand:
		sc.state.dir = "" // It runs in each submodule.
		a.script(joinRaw(command()), sc)
	}
}

// gitByAnotherName returns c as a call of git, if it is one of git's own programs, such as git-clean,
// or a front end that passes git's subcommands on. Otherwise it returns nil.
func gitByAnotherName(c *Command) []Word {
	if sub, dashed := strings.CutPrefix(c.Name, "git-"); dashed && git.IsBuiltin(sub) {
		return slices.Concat([]Word{Literal("git"), Literal(sub)}, c.Args[1:])
	}
	if c.Name == "hub" && git.IsBuiltin(git.Parse("", Texts(c.Args[1:])).Sub) {
		return slices.Concat([]Word{Literal("git")}, c.Args[1:])
	}
	return nil
}

// gitAlias follows the subcommand if the same command defines it, as in git -c alias.x='!ls' x.
func (a *analyzer) gitAlias(c *Command, g *git.Command, sc scope) {
	if git.IsBuiltin(g.Sub) {
		return
	}
	if value, isSet := a.gitSetting(c, g, "alias."+g.Sub, a.child(c, sc)); isSet {
		a.script(c.ExpandAlias(g, value), a.child(c, sc))
	}
}

// gitSetting returns the value that the options or the variables of a git command give to a key of git's config.
func (a *analyzer) gitSetting(c *Command, g *git.Command, key string, sc scope) (value Word, isSet bool) {
	set := func(name, to Word) {
		if strings.EqualFold(name.Text, key) {
			value, isSet = to, true
		}
	}
	count, _ := strconv.Atoi(a.variable("GIT_CONFIG_COUNT", sc).Text)
	for i := range min(count, maxIterations) {
		set(a.variable("GIT_CONFIG_KEY_"+strconv.Itoa(i), sc), a.variable("GIT_CONFIG_VALUE_"+strconv.Itoa(i), sc))
	}
	for _, o := range g.Global.Named("-c --config-env") {
		name, to, _ := c.GitValue(o).Cut("=")
		if o.Name == "--config-env" {
			to = a.variable(to.Text, sc)
		}
		set(name, to)
	}
	return value, isSet
}

// ExpandAlias returns the command line that git runs for g, which [Command.Git] returned,
// if its subcommand is an alias with this value. That line runs in the directory that -C has led to.
func (c *Command) ExpandAlias(g *git.Command, value Word) string {
	line, isShell := strings.CutPrefix(value.raw, "!")
	if !isShell {
		// The other aliases still hold. The one in use is left out, as git refuses a loop.
		program := "git"
		for _, o := range g.Global.Named("-c") {
			if !strings.HasPrefix(strings.ToLower(o.Value), "alias."+strings.ToLower(g.Sub)+"=") {
				program += " -c " + quote(c.GitValue(o))
			}
		}
		line = program + " " + line
	}
	return line + quoteAll(c.Args[1+g.SubIndex+1:])
}
