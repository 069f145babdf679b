package rules

import (
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A pattern is a row in a rule's table: some programs, a subcommand, and the flags that matter.
// The tables hold only constants, so they cost nothing when guard starts.
type pattern struct {
	programs words.List
	sub      []operand  // these must follow one another, with only flags and their values between them
	flags    words.List // if set, one of these must be given
	unless   words.List // none of these may be given, as a flag or as an operand
}

// An operand describes one word of a subcommand. A word matches if it satisfies any of the fields.
type operand struct {
	is         words.List
	startsWith words.List
	contains   words.List
	anything   bool
}

func (o *operand) matches(word string) bool {
	if o.anything || o.is.Has(word) {
		return true
	}
	return o.startsWith.Any(word, strings.HasPrefix) || o.contains.Any(word, strings.Contains)
}

// matchAny reports whether c matches a row of the table.
func matchAny(table []pattern, c *shell.Command) bool {
	for i := range table {
		if table[i].matches(c) {
			return true
		}
	}
	return false
}

// matches reports whether the pattern covers c and no exception applies.
func (p *pattern) matches(c *shell.Command) bool {
	if !p.covers(c) {
		return false
	}
	f := shell.Syntax{Whole: true}.Parse(c.Own())
	excepted := f.Has(p.unless) || p.unless.HasAny(shell.Texts(f.Operands))
	return !excepted && !harmlessRun(f)
}

// covers reports whether c has the pattern's program, subcommand and flags. It ignores the exceptions,
// which a caller could fake by giving one as the value of a flag.
func (p *pattern) covers(c *shell.Command) bool {
	if !p.programs.Has(c.Name) {
		return false
	}
	args := c.Own()
	if p.flags != "" && !hasFlag(args, p.flags) {
		return false
	}
	// A pattern does not know which flags take a value, so the subcommand may start at any argument.
	for ; len(args) >= len(p.sub); args = args[1:] {
		if startsWithOperands(args, p.sub) {
			return true
		}
	}
	return false
}

// hasFlag reports whether args have one of the flags, whether the program reads -ab as one flag or as two.
func hasFlag(args []shell.Word, flags words.List) bool {
	return shell.Syntax{Whole: true}.Parse(args).Has(flags) || shell.Syntax{}.Parse(args).Has(flags)
}

// startsWithOperands reports whether args start with the wanted operands.
// It skips flags, and a word after a flag that may be its value.
func startsWithOperands(args []shell.Word, want []operand) bool {
	mayBeValue := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg.Text, "-")
		switch {
		case len(want) == 0:
			return true
		case !isFlag && want[0].matches(arg.Text):
			want = want[1:]
		case !isFlag && !mayBeValue:
			return false
		}
		mayBeValue = isFlag && !strings.Contains(arg.Text, "=")
	}
	return len(want) == 0
}

// harmlessRun reports whether a command only asks for help, or is a dry run.
func harmlessRun(f shell.Flags) bool {
	if mode, _ := f.Value("--dry-run"); mode.Text == "none" { // kubectl's way to say that it is no dry run
		return false
	}
	if f.Has("--help -help --dry-run --dryrun --what-if --pretend --preview-only --generate-cli-skeleton") {
		return true
	}
	last := len(f.Operands) - 1
	return last >= 0 && (f.Operand(0) == "help" || f.Operand(last) == "help")
}

// hostedTool returns the tool that an interpreter or package manager runs, as a command of its own:
// manage.py in "python manage.py flush". It returns nil if there is none.
func hostedTool(c *shell.Command) *shell.Command {
	if !strings.HasPrefix(c.Name, "python") && !words.List("php ruby node yarn pnpm bun java").Has(c.Name) {
		return nil
	}
	args := c.Own()
	for len(args) > 0 && (strings.HasPrefix(args[0].Text, "-") || args[0].Text == "run") {
		args = args[1:]
	}
	if len(args) == 0 {
		return nil
	}
	return &shell.Command{Name: strings.TrimSuffix(afterLastSlash(args[0].Text), ".jar"), Args: args}
}

// afterLastSlash is unlike [path.Base] in that it returns "" for text that ends in a slash.
func afterLastSlash(text string) string { return text[strings.LastIndexByte(text, '/')+1:] }
