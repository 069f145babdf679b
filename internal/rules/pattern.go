package rules

import (
	"path"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A pattern is a simple rule's row: a program, a subcommand and the flags that matter.
type pattern struct {
	programs words.List
	// sub holds operands that must follow one another, each with alternatives: "auth token|status".
	// A * matches any text.
	sub    string
	flags  words.List // one of these must be given
	unless words.List // none of these may be, as a flag or an operand
}

func (p *pattern) matches(c *shell.Command) bool {
	if !p.covers(c) {
		return false
	}
	f := shell.Syntax{Whole: true}.Parse(c.Own())
	return !f.Has(p.unless) && !p.unless.HasAny(shell.Texts(f.Operands)) && !harmlessRun(f)
}

// covers is matches without the exceptions, which a flag's value could pass for.
func (p *pattern) covers(c *shell.Command) bool {
	if !p.programs.Has(c.Name) {
		return false
	}
	args := c.Own()
	if p.flags != "" && !(shell.Syntax{Whole: true}).Parse(args).Has(p.flags) && !(shell.Syntax{}).Parse(args).Has(p.flags) {
		return false
	}
	// Without each program's flags, an operand cannot be told from a flag's value. So start anywhere.
	for want := strings.Fields(p.sub); len(args) >= len(want); args = args[1:] {
		if follow(want, args) {
			return true
		}
	}
	return false
}

// follow reports whether the wanted operands start args, but for flags and their values between them.
func follow(want []string, args []shell.Word) bool {
	afterFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg.Text, "-")
		switch {
		case len(want) == 0:
			return true
		case !isFlag && matchAlternative(want[0], arg.Text):
			want = want[1:]
		case !isFlag && !afterFlag:
			return false
		}
		afterFlag = isFlag && !strings.Contains(arg.Text, "=")
	}
	return len(want) == 0
}

func matchAlternative(alternatives, word string) bool {
	for want := range strings.SplitSeq(alternatives, "|") {
		if ok, _ := path.Match(want, word); ok {
			return true
		}
	}
	return false
}

func matchAny(table []pattern, c *shell.Command) bool {
	for i := range table {
		if table[i].matches(c) {
			return true
		}
	}
	return false
}

// harmlessRun reports a request for help, or a dry run.
func harmlessRun(f shell.Flags) bool {
	if mode, _ := f.Value("--dry-run"); mode.Text == "none" {
		return false
	}
	return f.Has("--help -help --dry-run --dryrun --what-if --pretend --preview-only --generate-cli-skeleton") ||
		f.Operand(0) == "help" || len(f.Operands) > 0 && f.Operand(len(f.Operands)-1) == "help"
}
