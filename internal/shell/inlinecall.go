package shell

import (
	"strings"

	"guard/internal/programs"
	"guard/internal/words"
)

// The functions, in any of the languages, with which inline code opens a file, runs a command or deletes a tree.
const (
	openCalls words.List = "open openSync fopen"
	readCalls words.List = "read readFile readFileSync readlines binread foreach createReadStream readTextFile " +
		"readTextFileSync file file_get_contents readfile read_file slurp dotenv_values " +
		"copy copy2 copyfile copyFile copyFileSync cp require"
	writeCalls words.List = "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile " +
		"file_put_contents"
	shellCalls words.List = "system popen Popen run call check_call check_output getoutput getstatusoutput " +
		"exec execSync execFile execFileSync spawn spawnSync shell_exec passthru capture2 capture3"
	treeCalls words.List = "rmtree rm_rf rm_r remove_tree rmSync"

	allCalls = openCalls + " " + readCalls + " " + writeCalls + " " + shellCalls + " " + treeCalls + " write"

	// fileClasses are the receivers whose method write takes a path. That of any other takes the data.
	fileClasses words.List = "File IO Bun"
	// pathStarts are the names with which an expression for a path begins.
	pathStarts words.List = "Path pathlib os path"
)

// A program is an inline script that is being searched for file accesses and shell-outs.
type program struct {
	a      *analyzer
	c      *Command // the interpreter
	sc     scope
	lang   *programs.Interpreter
	tokens []token
	values map[string]string // variables that hold a string or a path

	pos, end int // the part of tokens that is being evaluated
}

// at returns token i. Outside the code, its kind is endOfCode.
func (p *program) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

// visit looks at what starts with token i.
func (p *program) visit(i int) {
	switch t := p.tokens[i]; {
	case t.kind == identifier:
		p.visitMethod(i)
		p.visitName(i)
	case t.kind == backticks && p.lang.Backticks:
		p.a.script(t.value(), p.sc.subshell())
	case t.kind == quoted && p.lang.Awk:
		p.visitAwkString(i)
	case t.is("(") && (p.at(i+1).text == "Path" || p.at(i+2).is("/")): // (dir / "name").read_text()
		p.seek(i)
		p.expression()
	}
}

// visitName follows an assignment, a method of a known path, or a call.
func (p *program) visitName(i int) {
	name, next := p.tokens[i].text, p.at(i+1)
	receiver := p.at(i - 2).text
	switch {
	case name == "Path", next.is(".") && p.values[name] != "":
		p.seek(i)
		p.expression()
	case next.is("="):
		delete(p.values, name)
		if first := p.at(i + 2); first.isString() || pathStarts.Has(first.text) {
			p.seek(i + 2)
			p.values[name] = p.expression()
		}
	case next.is("(") && allCalls.Has(name):
		p.seek(i + 2)
		p.call(name, receiver)
	case !p.lang.BareCalls:
	case name == "open", next.isString() && allCalls.Has(name):
		p.seek(i + 1)
		p.call(name, receiver)
	}
}

// visitAwkString follows getline < "file", "cmd" | getline and print | "cmd".
func (p *program) visitAwkString(i int) {
	before, text := p.at(i-1), p.tokens[i].value()
	followsGetline := p.at(i-2).text == "getline" || p.at(i-3).text == "getline"
	isPipedTo := before.is("|") && !p.at(i-2).is("|")
	isPipedFrom := p.at(i+1).is("|") && p.at(i+2).text == "getline"
	switch {
	case before.is("<") && followsGetline:
		p.open(text, false)
	case isPipedTo, isPipedFrom:
		p.a.script(text, p.sc.subshell())
	}
}

// call reads the arguments of a call of receiver.name, and records what the call does.
func (p *program) call(name, receiver string) {
	args := p.arguments()
	takesHandle := name == "open" && p.lang.BareCalls // Perl names the file handle first.
	if takesHandle && len(args) > 1 && args[0] == unknown {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || args[0] == unknown:
	case openCalls.Has(name):
		p.openWithMode(args)
	case readCalls.Has(name):
		p.open(args[0], false)
	case writeCalls.Has(name), name == "write" && fileClasses.Has(receiver):
		p.open(args[0], true)
	case treeCalls.Has(name):
		if path := p.path(args[0]); path.Known {
			p.a.exec([]Word{Literal("rm"), Literal("-r"), path}, nil, p.sc)
		}
	case shellCalls.Has(name):
		p.runCommand(args)
	}
}

// runCommand follows a command that the code gives either as a line for a shell or as a list of words.
func (p *program) runCommand(args []string) {
	if len(args) == 1 || strings.Contains(args[0], " ") {
		p.a.script(args[0], p.sc.subshell())
		return
	}
	argv := make([]Word, len(args))
	for i, arg := range args {
		argv[i] = p.a.word(arg)
	}
	p.a.exec(argv, nil, p.sc.subshell())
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
		write = len(args[1]) <= len("wb+") && isWriteMode(args[1])
	}
	p.open(path, write)
}

func isWriteMode(mode string) bool { return strings.ContainsAny(mode, "wax") }

// open records a file that the code opens, as a redirection of the interpreter.
func (p *program) open(path string, write bool) {
	p.c.Redirects = append(p.c.Redirects, Redirect{Path: p.path(path), Write: write})
}

// path makes a word of a path in the code, with a leading "~" expanded.
func (p *program) path(s string) Word {
	if startsAtHome(s) {
		s = p.a.variable("HOME", p.sc).raw + s[1:]
	}
	return p.a.word(s)
}
