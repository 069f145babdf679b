package shell

import (
	"slices"
	"strings"

	"guard/internal/programs"
)

// launcher follows the command that c runs, if c has a row in the table of launchers. It reports whether it found one.
func (a *analyzer) launcher(c *Command, sc scope) bool {
	l := programs.FindLauncher(c.Name)
	if l == nil {
		return false
	}
	f, launches := parseLauncher(l, c.Args[1:])
	if !launches || f.Has(l.Inert) {
		return false
	}
	if !l.SameShell {
		sc = a.child(c, sc)
	}
	if dir, ok := f.Value(l.Chdir); ok {
		sc.state.dir, _ = resolve(sc.state.dir, dir)
	}
	if l.Remote {
		sc.remote, sc.state = true, &state{}
	}
	if script, ok := f.Value(l.Script); ok {
		a.script(script.raw, sc)
		return true
	}
	if split, ok := f.Value(l.Split); ok {
		c.Inner = len(c.Args) - len(f.Operands)
		a.script(c.Name+" "+split.raw+quoteAll(f.Operands), sc)
		return true
	}

	assignments, args := cutAssignments(l, f.Operands)
	if len(args) == 0 {
		startsShell := l.DefaultsToShell || f.Has(l.ShellFlags)
		return startsShell && a.scriptFile(Literal("-"), sc)
	}
	c.Inner = len(c.Args) - len(args)
	if l.Joined {
		a.script(joinRaw(args), sc)
		return true
	}
	if entrypoint, ok := f.Value(l.Entrypoint); ok {
		args = slices.Concat([]Word{entrypoint}, args)
	}
	if name, _, hasVersion := strings.Cut(args[0].Text, "@"); hasVersion && name != "" {
		args = slices.Concat([]Word{Literal(name)}, args[1:]) // npx prisma@latest
	}
	a.exec(args, slices.Concat(c.Env, assignments), sc)
	return true
}

// parseLauncher returns the launcher's own flags, with the launched command as the operands.
// It returns false if the subcommand is not one that launches.
func parseLauncher(l *programs.Launcher, args []Word) (Flags, bool) {
	syntax := Syntax{Values: l.Values, Stop: true}
	if l.Abbreviates {
		syntax.Long = "--help"
	}
	f := syntax.Parse(args)
	// The launcher may have more flags after each of its own operands.
	skipOperand := func() {
		more := syntax.Parse(f.Operands[1:])
		f.List, f.Operands, f.Dash = append(f.List, more.List...), more.Operands, more.Dash
	}
	if l.Verbs != "" {
		if programs.VerbGroups.Has(f.Operand(0)) {
			skipOperand()
		}
		if !l.Verbs.Has(f.Operand(0)) {
			return f, false
		}
		skipOperand()
	}
	for i := 0; i < l.Skip && len(f.Operands) > 0; i++ {
		skipOperand()
	}
	for l.AfterDashes && f.Dash < 0 && len(f.Operands) > 0 {
		skipOperand()
	}
	return f, true
}

// cutAssignments splits a launcher's operands into the NAME=VALUE words before the command, and the command.
// It drops the words there that mean nothing, such as "-" and "--".
func cutAssignments(l *programs.Launcher, operands []Word) (assignments, command []Word) {
	command = operands
	for len(command) > 0 && !l.Joined { // The shell that gets a joined line reads the assignments itself.
		first := command[0].Text
		isFiller := first == "-" || first != "" && first == l.OptionalVerb
		if isAssignment(first) {
			assignments = append(assignments, command[0])
		} else if !isFiller {
			break
		}
		command = command[1:]
	}
	if len(command) > 1 && command[0].Text == "--" {
		command = command[1:]
	}
	return assignments, command
}
