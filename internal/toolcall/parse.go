package toolcall

import (
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/shell"
)

// A call is a tool's arguments, split as far as its row allows.
// The value of a flag that the row does not list is taken for an operand, which only makes the checks stricter.
type call struct {
	flags    []shell.Flag
	operands []string
	verbs    []string // the arguments that could be the subcommand
}

func parse(t *programs.Tool, args []string) call {
	syntax := shell.Syntax{Values: t.Values, Attached: t.Attached, Stop: t.FlagsFirst}
	if t.Values == "" && t.Attached == "" {
		syntax.Values = t.Files + " " + programs.CommonValues
	}
	for _, option := range slices.Concat(t.Only.Options, t.Unsafe.Options) {
		syntax.Values = syntax.Values.With(option.Flag)
	}
	f := syntax.Parse(shell.Literals(args))
	c := call{flags: f.List, operands: shell.Texts(f.Operands), verbs: possibleVerbs(args)}

	// ssh also takes options between the host and the remote command.
	if t.Protocol == programs.SSH && len(f.Operands) > 1 && f.Dash < 0 {
		afterHost := syntax.Parse(f.Operands[1:])
		c.flags = append(c.flags, afterHost.List...)
		c.operands = append(c.operands[:1], shell.Texts(afterHost.Operands)...)
	}
	return c
}

// possibleVerbs returns the operands up to the first that cannot be the value of a flag.
func possibleVerbs(args []string) (verbs []string) {
	mayBeValue := false
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			mayBeValue = !strings.Contains(arg, "=")
			continue
		}
		verbs = append(verbs, arg)
		if !mayBeValue {
			break
		}
		mayBeValue = false
	}
	return verbs
}

// firstOperands returns the first n operands, or all if there are fewer.
func (c call) firstOperands(n int) []string { return c.operands[:min(n, len(c.operands))] }

// isAmong reports whether any entry of calls matches c.
func (c call) isAmong(calls *programs.Calls) bool {
	matches := func(f shell.Flag) bool { return matchesFlag(calls, f) }
	return slices.ContainsFunc(c.flags, matches) || c.hasSubcommand(calls)
}

func matchesFlag(calls *programs.Calls, f shell.Flag) bool {
	return calls.Flags.Has(f.Name) || slices.Contains(calls.Options, programs.Option{Flag: f.Name, Value: f.Value.Text})
}

// hasSubcommand reports whether one of the verbs or phrases of calls matches c.
func (c call) hasSubcommand(calls *programs.Calls) bool {
	for _, phrase := range calls.Phrases {
		for i := 0; i+len(phrase) <= len(c.operands); i++ {
			if slices.Equal(c.operands[i:i+len(phrase)], phrase) {
				return true
			}
		}
	}
	return calls.Verbs.HasAny(c.verbs)
}

// does reports whether c makes the edit. Any start of the flag that turns the edit off counts as that flag.
func (c call) does(edit programs.Edit) bool {
	turnsOff := func(f shell.Flag) bool { return strings.HasPrefix(edit.Unless, f.Name) }
	return slices.Equal(c.firstOperands(len(edit.Command)), edit.Command) && !slices.ContainsFunc(c.flags, turnsOff)
}

// withoutValues returns args without the argument that holds the value of each of the flags.
// It drops only one for each flag, so that a second mention of the same file stays.
func withoutValues(args []string, flags []shell.Flag) []string {
	args = slices.Clone(args)
	for _, f := range flags {
		if i := slices.IndexFunc(args, func(arg string) bool { return holdsValue(arg, f) }); i >= 0 {
			args = slices.Delete(args, i, i+1)
		}
	}
	return args
}

// holdsValue reports whether arg is the value of f: alone, as --flag=VALUE, or after short flags, as in -viVALUE.
func holdsValue(arg string, f shell.Flag) bool {
	before, ok := strings.CutSuffix(arg, f.Value.Text)
	if !ok {
		return false
	}
	isShortFlags := strings.HasPrefix(before, "-") && !strings.ContainsAny(before[1:], "-/=@,:")
	return before == "" || before == f.Name+"=" || isShortFlags && strings.HasSuffix(before, f.Name[1:])
}
