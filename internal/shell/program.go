package shell

import (
	"encoding/base64"
	"strings"

	"guard/internal/words"
)

// What inline programs call to open a file, run a command or delete a tree.
const (
	openCalls words.List = "open openSync fopen"
	readCalls words.List = "read readFile readFileSync readlines binread foreach createReadStream readTextFile readTextFileSync file " +
		"file_get_contents readfile read_file slurp dotenv_values copy copy2 copyfile copyFile copyFileSync cp require"
	writeCalls words.List = "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile file_put_contents"
	shellCalls words.List = "system popen Popen run call check_call check_output getoutput getstatusoutput exec execSync execFile " +
		"execFileSync spawn spawnSync shell_exec passthru capture2 capture3"
	treeCalls words.List = "rmtree rm_rf rm_r remove_tree rmSync"
	allCalls  words.List = openCalls + " " + readCalls + " " + writeCalls + " " + shellCalls + " " + treeCalls + " write"
)

// What they call to build a path.
const (
	joinCalls   words.List = "join joinpath resolve Path Pathname"
	keepCalls   words.List = "expanduser expand_path abspath realpath absolute str split strip decode toString"
	homeNames   words.List = "home homedir HOME"
	pathMethods words.List = "read_text read_bytes open write_text write_bytes"
)

// maxExpression bounds the tokens that are read for one call's arguments.
const maxExpression = 120

// A program is an inline script that is being searched for file accesses and shell-outs.
type program struct {
	a      *analyzer
	c      *Command
	sc     scope
	lang   *language
	tokens []token
	values map[string]string // variables that hold a string or a path

	pos, end int // the part of tokens that is being evaluated
}

func (p *program) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

func (p *program) seek(i int) { p.pos, p.end = i, i+maxExpression }

func (p *program) peek() token {
	if p.pos >= p.end {
		return token{}
	}
	return p.at(p.pos)
}

func (p *program) accept(punct string) bool {
	ok := p.peek().is(punct)
	if ok {
		p.pos++
	}
	return ok
}

func (p *program) visit(i int) {
	t, next := p.tokens[i], p.at(i+1)
	switch {
	case t.kind == punctuation && t.text != "(":
	case t.kind == backticks && p.lang.backticks:
		p.a.script(t.value(), p.sc.subshell())
	case t.kind == quoted && p.lang.names.Has("awk"):
		p.awkString(i)
	case t.is("(") && (next.text == "Path" || p.at(i+2).is("/")), t.text == "Path" && t.kind == identifier:
		p.seek(i)
		p.expression()
	case t.kind != identifier:
	case next.is("="):
		delete(p.values, t.text)
		if first := p.at(i + 2); first.isString() || words.List("Path pathlib os path").Has(first.text) {
			p.seek(i + 2)
			p.values[t.text] = p.expression()
		}
	case next.is(".") && p.values[t.text] != "":
		p.seek(i)
		p.expression()
	case next.is("(") && allCalls.Has(t.text):
		p.seek(i + 2)
		p.call(t.text, p.at(i-2).text)
	case p.lang.bare && (next.isString() && allCalls.Has(t.text) || t.text == "open"):
		p.seek(i + 1)
		p.call(t.text, p.at(i-2).text)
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

// expression evaluates literals, and strings and paths built from them. The rest is unknown.
func (p *program) expression() string {
	for value := p.term(); ; {
		switch {
		case len(value) > maxValue:
			return unknown
		case p.accept("+"):
			value += p.term()
		case p.accept("/"):
			value += "/" + p.term()
		case p.accept("%"):
			value, _, _ = strings.Cut(value, "%")
			value += unknown + p.term()
		default:
			return value
		}
	}
}

func (p *program) term() string {
	p.accept("$")
	value := unknown
	switch t := p.peek(); {
	case t.isString():
		p.pos++
		value = t.value()
	case p.accept("("):
		value = p.expression()
		p.arguments()
	case t.kind == identifier:
		p.pos++
		if known, ok := p.values[t.text]; ok {
			value = known
		} else {
			value = p.member(unknown, t.text)
		}
	}
	for p.accept(".") {
		if t := p.peek(); t.kind == identifier {
			p.pos++
			value = p.member(value, t.text)
		} else {
			value += p.term() // Perl and PHP join strings with a dot.
		}
	}
	return value
}

// member evaluates receiver.name, and calls it if arguments follow.
func (p *program) member(receiver, name string) string {
	var args []string
	if p.accept("(") {
		args = p.arguments()
	}
	switch {
	case homeNames.Has(name):
		return "~"
	case receiver != unknown && pathMethods.Has(name):
		p.open(receiver, strings.HasPrefix(name, "write") || name == "open" && len(args) > 0 && strings.ContainsAny(args[0], "wax"))
	case receiver != unknown && keepCalls.Has(name):
		return receiver
	case len(args) > 0 && (words.List("b64decode decode64 atob base64_decode").Has(name) || name == "from" && args[len(args)-1] == "base64"):
		if text, err := base64.StdEncoding.DecodeString(args[0]); err == nil {
			return string(text)
		}
	case receiver != unknown && (name == "resolve" || name == "joinpath"):
		return strings.Join(append([]string{receiver}, args...), "/")
	case receiver == unknown && len(args) > 0 && (joinCalls.Has(name) || keepCalls.Has(name)):
		return strings.Join(args, "/")
	}
	return unknown
}

// arguments evaluates a call's positional arguments, with lists flattened, and goes past its closing parenthesis.
func (p *program) arguments() []string {
	var args []string
	for !p.accept(")") && p.peek().kind != 0 && !p.peek().is(";") {
		start, t := p.pos, p.peek()
		switch {
		case p.accept(",") || p.accept("[") || p.accept("]"):
		case t.kind == identifier && p.at(start+1).is("="):
			p.pos += 2
			if value := p.expression(); words.List("file path args mode").Has(t.text) {
				args = append(args, value)
			}
		case t.is("{"):
			p.end = p.pos // an object of options
		case t.text == "my" && t.kind == identifier:
			p.pos++
		default:
			args = append(args, p.expression())
			if p.pos = max(p.pos, start+1); !p.peek().is(",") && !p.peek().is("]") && !p.peek().is(")") {
				p.end = p.pos // a call without parentheses ends here
			}
		}
	}
	return args
}

func (p *program) call(name, receiver string) {
	args := p.arguments()
	if len(args) > 1 && args[0] == unknown && name == "open" && p.lang.bare {
		args = args[1:] // Perl names the handle first.
	}
	switch {
	case len(args) == 0 || args[0] == unknown:
	case openCalls.Has(name):
		p.openWithMode(args)
	case readCalls.Has(name):
		p.open(args[0], false)
	case writeCalls.Has(name), name == "write" && words.List("File IO Bun").Has(receiver):
		p.open(args[0], true)
	case treeCalls.Has(name):
		if path := p.path(args[0]); path.Known {
			p.a.exec([]Word{Literal("rm"), Literal("-r"), path}, nil, p.sc)
		}
	case !shellCalls.Has(name):
	case len(args) == 1 || strings.Contains(args[0], " "):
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
		write = len(args[1]) <= len("wb+") && strings.ContainsAny(args[1], "wax")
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
