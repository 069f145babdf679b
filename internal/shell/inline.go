package shell

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A language is an interpreter that takes a program in its arguments or on its input.
type language struct {
	names     words.List // without a version: python3.12 is python
	code      words.List // flags whose value is the program
	values    words.List // other flags that take a value
	comment   string
	backticks bool // `cmd` runs a shell
	bare      bool // calls need no parentheses
}

var languages = [...]language{
	{names: "python pypy ipython", code: "-c", values: "-W -X -m", comment: "#"},
	{names: "node nodejs bun deno tsx ts-node", code: "-e --eval -p --print -pe", values: "-r --require --import --input-type --loader", comment: "//"},
	{names: "ruby", code: "-e", values: "-r -I -C", comment: "#", backticks: true, bare: true},
	{names: "perl", code: "-e -E", values: "-I", comment: "#", backticks: true, bare: true},
	{names: "php", code: "-r", values: "-d", comment: "//", backticks: true},
	{names: "awk gawk mawk nawk", code: "-e --source", values: "-F -v -f --file", comment: "#"},
}

func inlineCode(c *Command) (*language, Word) {
	name := strings.TrimRight(c.Name, "0123456789.")
	i := slices.IndexFunc(languages[:], func(l language) bool { return l.names.Has(name) })
	if i < 0 {
		return nil, Word{}
	}
	lang := &languages[i]
	f := Syntax{Values: lang.code + " " + lang.values, Attached: "-i -M", Stop: true}.Parse(c.Args[1:])
	switch code := f.Values(lang.code); {
	case len(code) > 0:
		return lang, newWord(strings.Join(listVar(code).List, "\n"), nil)
	case f.Has("-m -f --file"):
	case strings.HasSuffix(name, "awk") && len(f.Operands) > 0:
		return lang, f.Operands[0]
	case f.Operand(0) == "eval" && len(f.Operands) > 1:
		return lang, f.Operands[len(f.Operands)-1]
	case len(f.Operands) == 0 || f.Operand(0) == "-":
		return lang, c.Stdin
	}
	return lang, Word{}
}

// inline finds the plain file accesses and shell-outs of an inline program.
// Anything computed is left to the sandbox.
func (a *analyzer) inline(c *Command, sc scope) {
	lang, code := inlineCode(c)
	if lang == nil {
		return
	}
	if i := slices.IndexFunc(c.Args, func(w Word) bool { return w.Text == "-m" }); i > 0 && i <= 3 && code.raw == "" && lang.values.Has("-m") {
		c.Inner = i + 1
		a.exec(c.Args[i+1:], c.Env, a.child(c, sc))
		return
	}
	sc = a.child(c, sc)
	sc.stdin, sc.pipe = Word{}, nil
	p := program{a: a, c: c, sc: sc, lang: lang, tokens: tokenize(code.raw, lang), values: map[string]string{}}
	for i := range p.tokens {
		p.visit(i)
	}
}
