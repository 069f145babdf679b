package shell

import (
	"slices"
	"strings"

	"guard/internal/words"
)

const shells words.List = "sh bash zsh dash ksh ash mksh fish"

// launch follows what c starts. It reports whether that, and not c, writes the output.
func (a *analyzer) launch(c *Command, sc scope) bool {
	sc.via = c
	switch {
	case shells.Has(c.Name) || c.Args[0].Text == "$SHELL":
		return a.shell(c, a.child(c, sc))
	case c.Name == "eval":
		c.Inner = 1
		a.script(joinRaw(c.Args[1:]), sc)
		return true
	case c.Name == "trap" && len(c.Args) > 2:
		c.Inner = 1
		a.script(c.Args[1].raw, sc.subshell())
	case (c.Name == "source" || c.Name == ".") && len(c.Args) > 1:
		a.scriptFile(c.Args[1], sc)
	case c.Name == "xargs":
		return a.xargs(c, sc.subshell())
	case c.Name == "parallel":
		return a.parallel(c, sc.subshell())
	case c.Name == "find":
		a.findExec(c, sc)
	case c.Name == "fd" || c.Name == "fdfind":
		a.fdExec(c, sc)
	case c.Name == "git":
		a.gitExec(c, sc)
	default:
		for i := range launchers {
			if l := &launchers[i]; l.names.Has(c.Name) && a.launcher(l, c, sc) {
				return true
			}
		}
		a.inline(c, sc)
	}
	return false
}

// child returns the scope of a process that c starts.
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

func (a *analyzer) shell(c *Command, sc scope) bool {
	args := slices.Clone(c.Args[1:])
	for i, w := range args {
		if w.Text == "+o" || w.Text == "+O" || w.Text == "+x" || w.Text == "+e" {
			args[i] = Literal("-" + w.Text[1:])
		}
	}
	f := Syntax{Values: "-o -O --rcfile --init-file", Stop: true}.Parse(args)
	sc.state.errexit = f.Has("-e")
	switch {
	case f.Has("-n"):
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

// scriptFile follows a script that comes from a pipe. One on disk is left to the sandbox.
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

func (a *analyzer) launcher(l *launcher, c *Command, sc scope) bool {
	f, ok := l.parse(c.Args[1:])
	if !ok || f.Has(l.inert) {
		return false
	}
	if !l.same {
		sc = a.child(c, sc)
	}
	if dir, ok := f.Value(l.chdir); ok {
		sc.state.dir, _ = resolve(sc.state.dir, dir)
	}
	if l.remote {
		sc.remote, sc.state = true, &state{}
	}
	if script, ok := f.Value(l.script); ok {
		a.script(script.raw, sc)
		return true
	}
	args := f.Operands
	inner := len(c.Args) - len(args)
	if split, ok := f.Value("-S --split-string"); ok && c.Name == "env" {
		line := "env " + split.raw
		for _, w := range args {
			line += " " + quote(w)
		}
		c.Inner = inner
		a.script(line, sc)
		return true
	}
	env := slices.Clone(c.Env)
	for len(args) > 0 && !l.joined && (args[0].Text == "-" || isAssignment(args[0].Text) || c.Name == "dotenv" && args[0].Text == "run") {
		if isAssignment(args[0].Text) {
			env = append(env, args[0])
		}
		args, inner = args[1:], inner+1
	}
	if len(args) > 1 && args[0].Text == "--" {
		args, inner = args[1:], inner+1
	}
	if len(args) == 0 {
		// With no command, ssh and sudo -s start a shell that reads its input.
		return (c.Name == "ssh" || c.Name == "sudo" && f.Has("-s -i")) && a.scriptFile(Literal("-"), sc)
	}
	c.Inner = inner
	if l.joined {
		a.script(joinRaw(args), sc)
		return true
	}
	if entry, ok := f.Value("--entrypoint"); ok {
		args = slices.Concat([]Word{entry}, args)
	}
	if name, _, versioned := strings.Cut(args[0].Text, "@"); versioned && name != "" {
		args = slices.Concat([]Word{Literal(name)}, args[1:]) // npx prisma@latest
	}
	a.exec(args, env, sc)
	return true
}

// parse returns the launcher's own flags, with the launched command as the operands.
func (l *launcher) parse(args []Word) (Flags, bool) {
	syntax := Syntax{Values: l.values, Stop: true}
	f := syntax.Parse(args)
	next := func() {
		more := syntax.Parse(f.Operands[1:])
		f.List, f.Operands, f.Dash = append(f.List, more.List...), more.Operands, more.Dash
	}
	if l.sub != "" {
		if words.List("compose container").Has(f.Operand(0)) {
			next()
		}
		if !l.sub.Has(f.Operand(0)) {
			return f, false
		}
		next()
	}
	for range l.skip {
		if len(f.Operands) == 0 {
			break
		}
		next()
	}
	for l.dashes && f.Dash < 0 && len(f.Operands) > 0 {
		next()
	}
	return f, true
}

// items returns the arguments that xargs or parallel would take from their input.
func (a *analyzer) items(input Word, byLine bool) []Word {
	split := func(r rune) bool { return r == '\n' || r == 0 || !byLine && (r == ' ' || r == '\t') }
	var items []Word
	for item := range strings.FieldsFuncSeq(input.raw, split) {
		if len(items) == maxIterations {
			return append(items, a.word(unknown))
		}
		items = append(items, a.word(item))
	}
	if len(items) == 0 {
		return []Word{a.word(unknown)}
	}
	return items
}

func (a *analyzer) replace(args []Word, old string, item Word) []Word {
	out := slices.Clone(args)
	for i, w := range out {
		if strings.Contains(w.raw, old) {
			out[i] = a.word(strings.ReplaceAll(w.raw, old, item.raw))
		}
	}
	return out
}

func (a *analyzer) xargs(c *Command, sc scope) bool {
	f := Syntax{
		Values:   "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -R -S -s --max-chars --process-slot-var",
		Attached: "-i -e -l", Stop: true,
	}.Parse(c.Args[1:])
	if len(f.Operands) == 0 {
		return false
	}
	c.Inner = len(c.Args) - len(f.Operands)
	input := sc.stdin
	if sc.stdin = (Word{}); f.Has("-a --arg-file") {
		input = Word{}
	}
	slot, replaces := f.Value("-I -J -i --replace")
	items := a.items(input, replaces || f.Has("-0 --null -d --delimiter"))
	if !replaces {
		a.exec(slices.Concat(f.Operands, items), nil, sc)
		return true
	}
	if slot.Text == "" {
		slot = Literal("{}")
	}
	for _, item := range items {
		a.exec(a.replace(f.Operands, slot.raw, item), nil, sc)
	}
	return true
}

func (a *analyzer) parallel(c *Command, sc scope) bool {
	f := Syntax{
		Values: "-j --jobs -P -n -N -L -I -a --arg-file -S --sshlogin -d --delimiter -C --colsep --joblog --results --timeout --delay --halt --retries --tmpdir --workdir --env",
		Stop:   true,
	}.Parse(c.Args[1:])
	if f.Has("--dry-run --dryrun --version --help") {
		return false
	}
	c.Inner = len(c.Args) - len(f.Operands)
	template, items := f.Operands, a.items(sc.stdin, true)
	if i := slices.IndexFunc(template, func(w Word) bool { return strings.HasPrefix(w.Text, ":::") }); i >= 0 {
		if items = template[i+1:]; template[i].Text == "::::" || len(items) > maxIterations {
			items = []Word{a.word(unknown)}
		}
		template = template[:i]
	}
	slot := "{}"
	if w, ok := f.Value("-I"); ok && w.raw != "" {
		slot = w.raw
	}
	sc.stdin = Word{}
	line := joinRaw(template)
	for _, item := range items {
		filled := slices.Concat(template, []Word{item})
		if strings.Contains(line, slot) {
			filled = a.replace(template, slot, item)
		}
		// parallel gives its template to a shell, but people also write it as plain words.
		if len(template) <= 1 {
			a.script(joinRaw(filled), sc)
		} else {
			a.exec(filled, nil, sc)
		}
	}
	return true
}

func (a *analyzer) fdExec(c *Command, sc scope) {
	i := slices.IndexFunc(c.Args, func(w Word) bool { return words.List("-x -X --exec --exec-batch").Has(w.Text) })
	if i < 0 || i+1 == len(c.Args) {
		return
	}
	c.Inner = i + 1
	args, found := c.Args[i+1:], a.word(c.mark())
	if strings.Contains(joinRaw(args), "{}") {
		a.exec(a.replace(args, "{}", found), nil, sc.subshell())
	} else {
		a.exec(slices.Concat(args, []Word{found}), nil, sc.subshell())
	}
}
