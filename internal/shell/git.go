package shell

import (
	"slices"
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

// gitExec follows the commands that git runs: an alias given with -c, rebase --exec, bisect run and submodule foreach.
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
	case g.Sub == "submodule" && g.Operand(0) == "foreach" && hasCommand:
		sc.state.dir = "" // It runs in each submodule.
		a.script(joinRaw(command()), sc)
	}
}

// gitAlias follows the subcommand if the same command line defines it, as in git -c alias.x='!ls' x.
func (a *analyzer) gitAlias(c *Command, g *git.Command, sc scope) {
	for _, setting := range g.Global.Named("-c") {
		key, value, _ := c.GitValue(setting).Cut("=")
		if !strings.EqualFold(key.Text, "alias."+g.Sub) {
			continue
		}
		line, isShell := strings.CutPrefix(value.raw, "!")
		if !isShell {
			line = "git " + line
		}
		for _, w := range c.Args[1+g.SubIndex+1:] {
			line += " " + quote(w)
		}
		a.script(line, sc)
	}
}
