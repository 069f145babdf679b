package shell

import (
	"slices"
	"strings"

	"guard/internal/programs"
)

// inline finds the plain file accesses and shell-outs of the code that c gives to an interpreter, as in python -c.
// Anything that the code computes is left to the sandbox.
func (a *analyzer) inline(c *Command, sc scope) {
	lang, code := consoleCode(c)
	if lang == nil {
		lang = programs.FindInterpreter(c.Name)
		if lang == nil {
			return
		}
		code = inlineCode(lang, c)
	}
	sc = a.child(c, sc)
	if module := moduleIndex(lang, c); module > 0 && code.raw == "" {
		c.Inner = module
		a.exec(c.Args[module:], c.Env, sc)
		return
	}
	sc.stdin, sc.pipedFrom, sc.pipe = Word{}, nil, nil
	p := program{a: a, c: c, sc: sc, lang: lang, tokens: tokenize(code.raw, lang), values: map[string]string{}}
	for i := range p.tokens {
		p.visit(i)
	}
}

// inlineCode returns the code in the arguments or the input of c. It is empty if the code is in a file.
func inlineCode(lang *programs.Interpreter, c *Command) Word {
	f := Syntax{Values: lang.Code + " " + lang.Values, Attached: "-i -M", Stop: true}.Parse(c.Args[1:])
	switch code := f.Values(lang.Code); {
	case len(code) > 0:
		return newWord(strings.Join(listVar(code).List, "\n"), nil)
	case f.Has("-m -f --file"):
	case lang.Awk && len(f.Operands) > 0:
		return f.Operands[0]
	case f.Operand(0) == "eval" && len(f.Operands) > 1: // deno eval CODE
		return f.Operands[len(f.Operands)-1]
	case len(f.Operands) == 0 || f.Operand(0) == "-":
		return c.Stdin
	}
	return Word{}
}

// moduleIndex returns the index in c.Args of the module in "python -m MODULE", or 0.
func moduleIndex(lang *programs.Interpreter, c *Command) int {
	// A -m that comes later than this is more likely a flag of the script.
	const lastPlace = 3
	if lang.Module == "" {
		return 0
	}
	flag := slices.IndexFunc(c.Args, func(w Word) bool { return w.Text == lang.Module })
	if flag < 1 || flag > lastPlace {
		return 0
	}
	return flag + 1
}

// consoleCode returns the code that c gives to a framework's console, as in rails runner CODE, and its language.
// The language is nil for any other command.
func consoleCode(c *Command) (*programs.Interpreter, Word) {
	// An interpreter may come first, as in python manage.py shell.
	for start := 0; start <= 1 && start+1 < len(c.Args); start++ {
		args := c.Args[start:]
		console := programs.FindConsole(args[0].Text, args[1].Text)
		if console == nil || start > 0 && programs.FindInterpreter(c.Name) == nil {
			continue
		}
		lang := programs.FindInterpreter(console.Language)
		f := Syntax{Values: console.Code + " " + console.Values}.Parse(args[2:])
		if code, inFlag := f.Value(console.Code); inFlag {
			return lang, code
		}
		if len(f.Operands) > 0 && f.Operand(0) != "-" {
			return lang, f.Operands[0]
		}
		return lang, c.Stdin
	}
	return nil, Word{}
}
