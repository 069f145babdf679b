package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A pattern is a simple rule's row: a program, a subcommand and the flags that matter.
type pattern struct {
	programs words.List
	// sub holds operands that must follow one another, each with alternatives: "auth token|status".
	// A final * matches any ending.
	sub    string
	flags  words.List // one of these must be given
	unless words.List // none of these may be, as a flag or an operand
}

func (p *pattern) matches(c *shell.Command) bool {
	if !p.programs.Has(c.Name) {
		return false
	}
	f := shell.Syntax{Whole: true}.Parse(c.Own())
	operands := shell.Texts(f.Operands)
	if p.flags != "" && !f.Has(p.flags) || f.Has(p.unless) || p.unless.HasAny(operands) || harmlessRun(f) {
		return false
	}
	want := strings.Fields(p.sub)
	// Without each program's flags, an operand cannot be told from a flag's value. So start anywhere.
	for ; len(operands) >= len(want); operands = operands[1:] {
		if slices.EqualFunc(want, operands[:len(want)], matchAlternative) {
			return true
		}
	}
	return false
}

func matchAlternative(alternatives, word string) bool {
	for want := range strings.SplitSeq(alternatives, "|") {
		if prefix, open := strings.CutSuffix(want, "*"); word == want || open && strings.HasPrefix(word, prefix) {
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
