package shell

import (
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/words"
)

// launch follows what c starts. It reports whether that, and not c, writes the output.
func (a *analyzer) launch(c *Command, sc scope) bool {
	sc.via = c
	if programs.Shells.Has(c.Name) || c.Args[0].Text == "$SHELL" {
		return a.shell(c, a.child(c, sc))
	}
	if args := gitByAnotherName(c); args != nil {
		a.exec(args, c.Env, sc)
		return true
	}
	switch c.Name {
	case "eval":
		c.Inner = 1
		a.script(joinRaw(c.Args[1:]), sc)
		return true
	case "trap":
		if len(c.Args) > 2 {
			c.Inner = 1
			a.script(c.Args[1].raw, sc.subshell())
		}
	case "source", ".":
		if len(c.Args) > 1 {
			a.scriptFile(c.Args[1], sc)
		}
	case "xargs":
		return a.xargs(c, sc.subshell())
	case "parallel":
		return a.parallel(c, sc.subshell())
	case "find":
		a.findExec(c, sc)
	case "fd", "fdfind":
		a.fdExec(c, sc)
	case "git":
		a.gitExec(c, sc)
	default:
		launched := a.launcher(c, sc)
		if !launched {
			a.inline(c, sc)
		}
		return launched
	}
	return false
}

// child returns the scope of a process that c starts, which has the variables that are set for c.
func (a *analyzer) child(c *Command, sc scope) scope {
	sc = sc.subshell()
	for _, w := range c.Env {
		name, value, _ := strings.Cut(w.raw, "=")
		sc.state.set(name, stringVar(value))
	}
	return sc
}

// exec follows a command that is given as words.
func (a *analyzer) exec(args, env []Word, sc scope) {
	if len(args) > 0 && a.descend(&sc) {
		a.run(&Command{Args: args, Env: env, Source: strings.Join(Texts(args), " ")}, sc)
	}
}

// shell follows the script of a nested shell, and reports whether that script is known.
func (a *analyzer) shell(c *Command, sc scope) bool {
	// A shell turns an option off with a plus. Read as a dash, it is at least not taken for the script.
	const plusFlags words.List = "+o +O +x +e"
	args := slices.Clone(c.Args[1:])
	for i, w := range args {
		if plusFlags.Has(w.Text) {
			args[i] = Literal("-" + w.Text[1:])
		}
	}
	f := Syntax{Values: "-o -O --rcfile --init-file", Stop: true}.Parse(args)
	sc.state.errexit = f.Has("-e")
	switch {
	case f.Has("-n"): // It only checks the syntax.
		return false
	case f.Has("-c --command") && len(f.Operands) > 0:
		c.Inner = len(c.Args) - len(f.Operands)
		if len(f.Operands) > 1 {
			sc.state.set("0", stringVar(f.Operands[1].raw))
		}
		sc.state.set("@", listVar(f.Operands[min(2, len(f.Operands)):]))
		a.script(f.Operands[0].raw, sc)
		return true
	case f.Has("-s") || len(f.Operands) == 0:
		sc.state.set("@", listVar(f.Operands))
		return a.scriptFile(Literal("-"), sc)
	}
	return a.scriptFile(f.Operands[0], sc)
}

// scriptFile follows a script that comes from a pipe, and reports whether its text is known.
// A script on disk is left to the sandbox.
func (a *analyzer) scriptFile(path Word, sc scope) bool {
	text := a.contents(path)
	if path.Text == "-" || path.Text == "/dev/stdin" {
		text, sc.stdin = sc.stdin, Word{}
	}
	if text.raw != "" {
		a.script(text.raw, sc)
	}
	return text.raw != ""
}
