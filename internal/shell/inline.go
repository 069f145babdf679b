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

// What inline programs call to open a file, run a command or delete a tree.
const (
	openCalls   words.List = "open openSync fopen"
	readCalls   words.List = "read readFile readFileSync readlines binread foreach createReadStream readTextFile readTextFileSync file file_get_contents readfile read_file slurp dotenv_values copy copy2 copyfile copyFile copyFileSync cp"
	writeCalls  words.List = "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile file_put_contents"
	pathMethods words.List = "read_text read_bytes open write_text write_bytes"
	wrapCalls   words.List = "expanduser expand_path Path resolve abspath join str"
	shellCalls  words.List = "system popen Popen run call check_call check_output getoutput getstatusoutput exec execSync execFile execFileSync spawn spawnSync shell_exec passthru capture2 capture3 qx"
	treeCalls   words.List = "rmtree rm_rf rm_r remove_tree rmSync"
)

// Code returns the program that an interpreter is given inline, if c is one.
func (c *Command) Code() (Word, bool) {
	_, code := inlineCode(c)
	return code, code.raw != ""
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
	p := program{a: a, c: c, sc: sc, lang: lang, tokens: tokenize(code.raw, lang), strings: map[string]string{}}
	for i := range p.tokens {
		p.visit(i)
	}
}

type program struct {
	a       *analyzer
	c       *Command
	sc      scope
	lang    *language
	tokens  []token
	strings map[string]string // variables that were assigned a literal
}

func (p *program) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

func (p *program) visit(i int) {
	t, awk := p.tokens[i], p.lang.names.Has("awk")
	switch {
	case t.kind == backticks && p.lang.backticks:
		p.a.script(t.value(), p.sc.subshell())
	case t.kind == quoted && awk:
		p.awkString(i)
	case t.kind != identifier:
	case p.at(i+1).is("=") && p.at(i+2).isString() && !p.at(i+3).is("+"):
		p.strings[t.text] = p.at(i + 2).value()
	case p.at(i + 1).is("("):
		p.call(i, i+2)
	case p.lang.bare && p.at(i+1).isString():
		p.call(i, i+1)
	}
}

// awkString follows getline < "file", print > "file", "cmd" | getline and print | "cmd".
func (p *program) awkString(i int) {
	before, text := p.at(i-1), p.tokens[i].value()
	switch {
	case before.is("<") && (p.at(i-2).text == "getline" || p.at(i-3).text == "getline"):
		p.open(text, false)
	case before.is("|") && !p.at(i-2).is("|"), p.at(i+1).is("|") && p.at(i+2).text == "getline":
		p.a.script(text, p.sc.subshell())
	}
}

// arguments returns the leading literal arguments that start at token i, with lists flattened,
// and whether a computed part follows the last one.
func (p *program) arguments(i int) (args []string, partial bool) {
	for ; len(args) < maxIterations; i++ {
		t := p.at(i)
		value, isVariable := p.strings[t.text]
		switch {
		case t.isString():
			args = append(args, t.value())
		case t.kind == identifier && isVariable:
			args = append(args, value)
		case t.is(",") || t.is("[") || t.is("]") || t.is("$"):
		case t.kind == identifier && p.at(i+1).is("."), t.kind == identifier && wrapCalls.Has(t.text) && p.at(i+1).is("("):
			i++ // os.path.expanduser("~/x")
		case t.kind == identifier && len(args) == 0 && p.at(i+1).is(","):
			// Perl names the handle first.
			if !p.lang.bare {
				return nil, false
			}
		case t.text == "my":
		default:
			return args, t.is("+") || t.is("%") || t.is(".")
		}
	}
	return args, false
}

func (p *program) call(i, first int) {
	name := p.tokens[i].text
	if !(openCalls + " " + readCalls + " " + writeCalls + " " + shellCalls + " " + treeCalls + " Path write").Has(name) {
		return
	}
	args, partial := p.arguments(first)
	if len(args) == 0 {
		return
	}
	if partial {
		args[len(args)-1] += unknown
	}
	switch receiver := p.at(i - 2).text; {
	case name == "Path":
		method := p.at(first + 3).text
		if method == "expanduser" {
			method = p.at(first + 7).text
		}
		if pathMethods.Has(method) {
			p.open(args[0], strings.HasPrefix(method, "write"))
		}
	case openCalls.Has(name):
		p.openWithMode(args)
	case readCalls.Has(name):
		p.open(args[0], false)
	case writeCalls.Has(name), name == "write" && words.List("File IO Bun").Has(receiver):
		p.open(args[0], true)
	case treeCalls.Has(name):
		p.a.exec([]Word{Literal("rm"), Literal("-r"), p.path(args[0])}, nil, p.sc)
	case !shellCalls.Has(name):
	case len(args) == 1:
		p.a.script(args[0], p.sc.subshell())
	default:
		argv := make([]Word, len(args))
		for j, arg := range args {
			argv[j] = p.a.word(arg)
		}
		p.a.exec(argv, nil, p.sc.subshell())
	}
}

// openWithMode reads open(path, "w"), and Perl's open(F, ">", path) and open(F, ">path").
func (p *program) openWithMode(args []string) {
	path := strings.TrimLeft(args[0], "<>+ ")
	write := strings.Contains(args[0], ">")
	switch {
	case len(args) == 1:
	case path == "":
		path = args[1]
	default:
		write = strings.ContainsAny(args[1], "wax")
	}
	p.open(path, write)
}

func (p *program) open(path string, write bool) {
	p.c.Redirects = append(p.c.Redirects, Redirect{Path: p.path(path), Write: write})
}

func (p *program) path(s string) Word {
	if s == "~" || strings.HasPrefix(s, "~/") {
		s = p.a.variable("HOME", p.sc).raw + s[1:]
	}
	return p.a.word(s)
}
