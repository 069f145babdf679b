package toolcall

import (
	"path"
	"slices"
	"strings"

	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// A call is a tool's arguments, split as far as its row allows.
// The value of a flag that the row does not list is taken for an operand, which only makes the checks stricter.
type call struct {
	args     []string
	flags    []shell.Flag
	operands []string
	verbs    []string // the arguments that could be the subcommand
}

func parse(t *programs.Tool, args []string) call {
	syntax := shell.Syntax{Values: valueFlags(t), Attached: t.Attached, Stop: t.FlagsFirst, Whole: t.OneDash}
	for _, option := range slices.Concat(t.Only.Options, t.Unsafe.Options) {
		syntax.Values = syntax.Values.With(option.Flag)
	}
	f := syntax.Parse(shell.Literals(args))
	c := call{args: args, flags: f.List, operands: shell.Texts(f.Operands), verbs: possibleVerbs(args)}
	if !t.FlagsFirst && t.Protocol != programs.PostgresShell {
		c.flags = append(c.flags, hiddenFlags(t, syntax, args)...)
	}
	for i := range c.flags {
		switch name := &c.flags[i].Name; {
		case t.OneDash:
			*name = "-" + strings.TrimLeft(*name, "-")
		case t.Protocol == programs.MySQL:
			*name = mysqlFlag(*name)
		}
	}

	// ssh also takes options between the host and the remote command.
	if t.Protocol == programs.SSH && len(f.Operands) > 1 && f.Dash < 0 {
		afterHost := syntax.Parse(f.Operands[1:])
		c.flags = append(c.flags, afterHost.List...)
		c.operands = append(c.operands[:1], shell.Texts(afterHost.Operands)...)
	}
	return c
}

// hiddenFlags returns the flags that a tool could see where parse sees a value or an operand. In "--tag -o --server=x"
// and "--tag -- --server=x", the tool may take the middle word for the value of --tag, which its row does not know.
func hiddenFlags(t *programs.Tool, syntax shell.Syntax, args []string) (flags []shell.Flag) {
	isRemote := t.RemoteRun.Has(certainVerb(t, args))
	afterDashes := false
	for i := 2; i < len(args); i++ {
		mayTakeValue := isFlag(args[i-2]) && !strings.Contains(args[i-2], "=")
		afterDashes = afterDashes || mayTakeValue && args[i-1] == "--" && !isRemote
		isHidden := afterDashes || mayTakeValue && isFlag(args[i-1]) && takesNext(syntax, args[i-1])
		// A value such as rclone's "- *.tmp" is no flag.
		if isHidden && isFlag(args[i]) && !strings.HasPrefix(strings.TrimLeft(args[i], "-"), " ") {
			flags = append(flags, syntax.Parse(shell.Literals(args[i:min(i+2, len(args))])).List...)
		}
	}
	return flags
}

// takesNext reports whether the argument after arg is taken for a value.
func takesNext(syntax shell.Syntax, arg string) bool {
	return len(syntax.Parse(shell.Literals([]string{arg, "next"})).Operands) == 0
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

// valueFlags returns the flags that are known to take a value.
func valueFlags(t *programs.Tool) words.List {
	if t.Values == "" && t.Attached == "" {
		return t.Files + " " + programs.CommonValues
	}
	return t.Values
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
	_, hasPattern := c.matchedPattern(calls)
	return slices.ContainsFunc(c.flags, matches) || c.hasSubcommand(calls) || hasPattern || calls.Bare && c.isBare()
}

// runsCode reports whether c would run the project's code with the tool's credential.
func (c call) runsCode(t *programs.Tool) bool {
	needsNone := func(f shell.Flag) bool { return f.Name == "--help" || t.NeedsNone.Has(f.Name) }
	return c.isAmong(&t.RunsCode) && !slices.ContainsFunc(c.flags, needsNone)
}

// needsCredential reports whether c is among the calls that the tool's row gives the credential to.
func (c call) needsCredential(t *programs.Tool) bool {
	everyCall := t.Only.Empty() && t.RunsCode.Empty()
	return !t.NotProxied && (everyCall || c.isAmong(&t.Only) && !c.isAmong(&t.RunsCode))
}

// isBare reports whether c has no operand, and does not ask for help or the version.
func (c call) isBare() bool {
	return len(c.operands) == 0 && !words.List("-h --help -v -V --version").HasAny(c.args)
}

// matchedPattern returns the first of the patterns of calls that an argument matches.
func (c call) matchedPattern(calls *programs.Calls) (pattern string, ok bool) {
	for _, arg := range c.args {
		if pattern, ok = calls.Patterns.Find(arg, matchesPattern); ok {
			break
		}
	}
	return pattern, ok
}

// matchesPattern is like [path.Match], except that a * matches a slash too.
func matchesPattern(arg, pattern string) bool {
	const slash = "\x00" // No argument holds this byte.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", slash), strings.ReplaceAll(arg, "/", slash))
	return matched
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
