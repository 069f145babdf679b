package shell

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// items returns the arguments that xargs or parallel would take from their input.
func (a *analyzer) items(input Word, byLine bool) []Word {
	separators := "\n\x00 \t"
	if byLine {
		separators = "\n\x00"
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	var items []Word
	for item := range strings.FieldsFuncSeq(input.raw, isSeparator) {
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

// replace returns args with item in place of each old.
func (a *analyzer) replace(args []Word, old string, item Word) []Word {
	out := slices.Clone(args)
	for i, w := range out {
		if strings.Contains(w.raw, old) {
			out[i] = a.word(strings.ReplaceAll(w.raw, old, item.raw))
		}
	}
	return out
}

// xargs follows the command that xargs builds from its input, and reports whether there is one.
func (a *analyzer) xargs(c *Command, sc scope) bool {
	f := Syntax{
		Values: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -R -S -s --max-chars " +
			"--process-slot-var",
		Long:     "--null --replace --eof --max-lines",
		Attached: "-i -e -l",
		Stop:     true,
	}.Parse(c.Args[1:])
	if len(f.Operands) == 0 {
		return false
	}
	c.Inner = len(c.Args) - len(f.Operands)
	input := sc.stdin
	if f.Has("-a --arg-file") {
		input = Word{}
	}
	sc.stdin, sc.pipedFrom = Word{}, nil // xargs uses up the input, and the command gets none.
	slot, replaces := f.Value("-I -J -i --replace")
	items := a.items(input, replaces || f.Has("-0 --null -d --delimiter"))
	sc.repeats = sc.repeats || replaces && !AllKnown(items)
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

// parallel follows the commands that GNU parallel runs, and reports whether it runs any.
func (a *analyzer) parallel(c *Command, sc scope) bool {
	f := Syntax{
		Values: "-j --jobs -P -n -N -L -I -a --arg-file -S --sshlogin -d --delimiter -C --colsep " +
			"--joblog --results --timeout --delay --halt --retries --tmpdir --workdir --env",
		Stop: true,
	}.Parse(c.Args[1:])
	if f.Has("--dry-run --dryrun --version --help") {
		return false
	}
	c.Inner = len(c.Args) - len(f.Operands)
	template, items := f.Operands, a.items(sc.stdin, true)
	if i := slices.IndexFunc(template, func(w Word) bool { return strings.HasPrefix(w.Text, ":::") }); i >= 0 {
		// The items follow ":::", and files that hold them follow "::::".
		items = template[i+1:]
		if template[i].Text == "::::" || len(items) > maxIterations {
			items = []Word{a.word(unknown)}
		}
		template = template[:i]
	}
	slot := "{}"
	if w, ok := f.Value("-I"); ok && w.raw != "" {
		slot = w.raw
	}
	sc.stdin, sc.pipedFrom, sc.repeats = Word{}, nil, sc.repeats || !AllKnown(items)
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

// fdExec follows the command that fd runs on what it finds.
func (a *analyzer) fdExec(c *Command, sc scope) {
	const execFlags words.List = "-x -X --exec --exec-batch"
	i := slices.IndexFunc(c.Args, func(w Word) bool { return execFlags.Has(w.Text) })
	if i < 0 || i+1 == len(c.Args) {
		return
	}
	c.Inner, sc.repeats = i+1, true
	args, found := c.Args[i+1:], a.word(c.mark())
	if strings.Contains(joinRaw(args), "{}") {
		a.exec(a.replace(args, "{}", found), nil, sc.subshell())
	} else {
		a.exec(slices.Concat(args, []Word{found}), nil, sc.subshell())
	}
}
