package shell

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type analyzer struct {
	Script
	opts       Options
	funcs      map[string]*function
	globbed    int
	steps      int
	words      int
	lookedBack int
}

type function struct {
	body    *syntax.Stmt
	src     string
	running bool
}

// A scope is the surroundings of the statement being followed.
type scope struct {
	state  *state
	src    string // the text that the syntax tree points into
	stdin  Word
	into   Word
	pipe   *[]*Command // collects the commands that write to the current pipe
	via    *Command
	remote bool
	depth  int
}

func (sc scope) subshell() scope {
	sc.state = sc.state.fork()
	return sc
}

func start(opts Options) (*analyzer, scope) {
	return &analyzer{opts: opts}, scope{state: &state{dir: opts.Dir}}
}

func (a *analyzer) word(raw string) Word {
	if a.words++; a.words > maxWords {
		a.Truncated = true
	}
	return newWord(raw, a.Commands)
}

// descend counts one more level of nesting, and reports whether that is within the limits.
func (a *analyzer) descend(sc *scope) bool {
	sc.depth++
	if sc.depth > maxDepth {
		a.Truncated = true
	}
	return !a.Truncated
}

// tooNested starts the error with which the parser gives up at its own limit.
const tooNested = "nesting is deeper than"

// script follows shell source text.
func (a *analyzer) script(src string, sc scope) {
	if a.Truncated = a.Truncated || len(src) > maxSource; !a.descend(&sc) {
		return
	}
	sc.src = src
	for _, lang := range [...]syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		file, err := syntax.NewParser(syntax.Variant(lang)).Parse(strings.NewReader(src), "")
		if err == nil {
			a.stmts(file.Stmts, sc)
			return
		}
		if problem, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(problem.Text, tooNested) {
			a.Truncated = true
			return
		}
	}
	a.guess(src, sc)
}

// guess splits text that does not parse at its separators.
// A shell still runs the lines before a syntax error.
func (a *analyzer) guess(src string, sc scope) {
	first := len(a.Commands)
	for part := range strings.FieldsFuncSeq(src, func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }) {
		c := &Command{Source: strings.TrimSpace(part)}
		for field := range strings.FieldsSeq(part) {
			if a.Truncated {
				break
			}
			if len(c.Args) == 0 && (syntax.IsKeyword(field) || isAssignment(field)) {
				continue
			}
			field = strings.Trim(field, `"'`)
			if field == "~" || strings.HasPrefix(field, "~/") || strings.Contains(field, "$") {
				field = unknown + field
			}
			c.Args = append(c.Args, a.word(field))
		}
		if len(c.Args) > 0 {
			a.run(c, sc)
		}
	}
	for _, c := range a.Commands[first:] {
		c.Guessed = true
	}
}

func isAssignment(s string) bool {
	name, _, ok := strings.Cut(s, "=")
	return ok && syntax.ValidName(name)
}

func (a *analyzer) stmts(list []*syntax.Stmt, sc scope) {
	for _, s := range list {
		dir, first := sc.state.dir, len(a.Commands)
		a.stmt(s, sc)
		// After a lone cd that fails, the next statement runs where the shell already was.
		if _, lone := s.Cmd.(*syntax.CallExpr); lone && sc.state.dir != dir && !sc.state.errexit {
			sc.state.dir = a.arrived(dir, sc.state.dir, first)
		}
	}
}

// arrived returns where a cd leaves the shell: still in from, if to does not exist and none of the first n commands seems to make it.
func (a *analyzer) arrived(from, to string, n int) string {
	if _, err := os.Stat(to); to == "" || err == nil {
		return to
	}
	if a.lookedBack += n; a.lookedBack > maxLookBack {
		return ""
	}
	base := filepath.Base(to)
	if slices.ContainsFunc(a.Commands[:n], func(c *Command) bool {
		return strings.Contains(c.output, base) || slices.ContainsFunc(c.Args, func(w Word) bool { return strings.Contains(w.raw, base) })
	}) {
		return to
	}
	return from
}

// capture follows statements in a subshell, and returns the commands whose output is collected.
func (a *analyzer) capture(list []*syntax.Stmt, sc scope) []*Command {
	var writers []*Command
	sc = sc.subshell()
	sc.pipe, sc.into = &writers, Word{}
	a.stmts(list, sc)
	return writers
}

// branch follows code that may or may not run. What it may have changed becomes unknown.
func (a *analyzer) branch(sc scope, follow func(scope)) {
	inner, first := sc.subshell(), len(a.Commands)
	follow(inner)
	if n := len(a.Commands); n > first && (a.Commands[n-1].Name == "exit" || a.Commands[n-1].Name == "return") {
		return
	}
	if inner.state.dir != sc.state.dir {
		sc.state.dir = ""
	}
	for name, v := range inner.state.vars {
		old, had := sc.state.lookup(name)
		if had && (old.Str != v.Str || !slices.Equal(old.List, v.List)) || !had && a.inherited(name) {
			v = stringVar(unknown)
		}
		sc.state.set(name, v)
	}
}

func (a *analyzer) inherited(name string) bool {
	if a.opts.Env == nil {
		return false
	}
	_, ok := a.opts.Env(name)
	return ok
}

func (a *analyzer) stmt(s *syntax.Stmt, sc scope) {
	if a.steps++; a.steps > 2*maxCommands {
		a.Truncated = true
	}
	if s == nil || a.Truncated {
		return
	}
	if s.Background {
		sc = sc.subshell()
	}
	call, simple := s.Cmd.(*syntax.CallExpr)
	if simple || len(s.Redirs) > 0 {
		c := &Command{Source: source(s, sc.src)}
		outer := sc
		a.redirect(c, s.Redirs, &sc)
		if simple {
			// Substitutions in the words are not subject to the command's redirections.
			outer.stdin = sc.stdin
			a.call(c, call, outer, sc)
			return
		}
		a.emit(c, sc)
		if s.Cmd == nil {
			sc.write(c) // $(<file)
		} else if slices.ContainsFunc(c.Redirects, func(r Redirect) bool { return !r.Write }) {
			sc.stdin = a.word(c.mark())
		}
	}
	a.compound(s.Cmd, sc)
}

// source returns the text of a statement without its here-documents.
func source(s *syntax.Stmt, src string) string {
	from, to := s.Pos().Offset(), uint(0)
	if s.Cmd != nil {
		to = s.Cmd.End().Offset()
	}
	for _, r := range s.Redirs {
		to = max(to, r.Word.End().Offset())
	}
	if from > to || to > uint(len(src)) {
		return ""
	}
	return newWord(src[from:to], nil).Text
}

func (a *analyzer) compound(cmd syntax.Command, sc scope) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.Block:
		a.stmts(cmd.Stmts, sc)
	case *syntax.Subshell:
		a.stmts(cmd.Stmts, sc.subshell())
	case *syntax.BinaryCmd:
		a.binary(cmd, sc)
	case *syntax.IfClause:
		a.stmts(cmd.Cond, sc)
		a.branch(sc, func(sc scope) { a.stmts(cmd.Then, sc) })
		if cmd.Else != nil {
			a.compound(cmd.Else, sc)
		}
	case *syntax.WhileClause:
		a.stmts(cmd.Cond, sc)
		a.branch(sc, func(sc scope) { a.stmts(cmd.Do, sc) })
	case *syntax.ForClause:
		a.loop(cmd, sc)
	case *syntax.CaseClause:
		a.substitute(cmd.Word, sc)
		for _, item := range cmd.Items {
			a.branch(sc, func(sc scope) { a.stmts(item.Stmts, sc) })
		}
	case *syntax.FuncDecl:
		if cmd.Name == nil {
			a.stmt(cmd.Body, sc) // zsh runs an anonymous function at once
			return
		}
		if a.funcs == nil {
			a.funcs = map[string]*function{}
		}
		a.funcs[cmd.Name.Value] = &function{body: cmd.Body, src: sc.src}
	case *syntax.DeclClause:
		a.declare(cmd, sc)
	case *syntax.TestClause:
		a.test(cmd, sc)
	case *syntax.TimeClause:
		a.stmt(cmd.Stmt, sc)
	case *syntax.CoprocClause:
		a.stmt(cmd.Stmt, sc.subshell())
	default:
		a.substitute(cmd, sc)
	}
}

func (a *analyzer) binary(cmd *syntax.BinaryCmd, sc scope) {
	switch cmd.Op {
	case syntax.AndStmt:
		a.stmt(cmd.X, sc)
		a.stmt(cmd.Y, sc)
	case syntax.OrStmt:
		a.stmt(cmd.X, sc)
		a.branch(sc, func(sc scope) { a.stmt(cmd.Y, sc) })
	default:
		var text strings.Builder
		for _, c := range a.capture([]*syntax.Stmt{cmd.X}, sc) {
			text.WriteString(c.output)
		}
		sc = sc.subshell()
		sc.stdin = a.word(text.String())
		a.stmt(cmd.Y, sc)
	}
}

func (a *analyzer) loop(cmd *syntax.ForClause, sc scope) {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		a.substitute(cmd.Loop, sc)
		a.branch(sc, func(sc scope) { a.stmts(cmd.Do, sc) })
		return
	}
	items := a.fields(iter.Items, sc)
	if !iter.InPos.IsValid() {
		items = []Word{a.word(unknown)}
	}
	for i, item := range items {
		last := i == maxIterations || i > 0 && a.steps > maxUnrolled
		if last {
			item.raw = unknown
		}
		sc.state.set(iter.Name.Value, stringVar(item.raw))
		a.stmts(cmd.Do, sc)
		if last {
			break
		}
	}
}

// redirect records the files that c opens, and points sc at its input and output.
func (a *analyzer) redirect(c *Command, list []*syntax.Redirect, sc *scope) {
	outer := *sc
	for _, r := range list {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			sc.stdin = a.heredoc(r, outer)
			continue
		case syntax.WordHdoc:
			sc.stdin = a.word(a.literal(r.Word, outer).raw + "\n")
			continue
		}
		op := r.Op.String()
		write := strings.Contains(op, ">") && r.Op != syntax.RdrInOut
		outer.stdin = sc.stdin
		for _, path := range a.fields([]*syntax.Word{r.Word}, outer) {
			if strings.HasSuffix(op, "&") && strings.Trim(path.Text, "0123456789-") == "" {
				continue // a descriptor, not a file
			}
			c.Redirects = append(c.Redirects, Redirect{Path: path, Write: write, Append: strings.Contains(op, ">>")})
			switch {
			case !write:
				sc.stdin = a.contents(path)
			case r.N == nil || r.N.Value == "1":
				sc.into, sc.pipe = path, nil
			}
		}
	}
}

// contents returns what reading a process substitution gives. For a file it is empty.
func (a *analyzer) contents(path Word) Word {
	var text strings.Builder
	if strings.HasPrefix(path.Text, "/dev/fd/") {
		for _, c := range path.From {
			text.WriteString(c.output)
		}
	}
	return a.word(text.String())
}

func (a *analyzer) call(c *Command, call *syntax.CallExpr, outer, sc scope) {
	c.Args = a.fields(call.Args, outer)
	for _, as := range call.Assigns {
		if len(c.Args) == 0 {
			a.assign(as, outer)
		} else if as.Name != nil {
			c.Env = append(c.Env, a.word(as.Name.Value+"="+a.literal(as.Value, outer).raw))
		}
	}
	if len(c.Args) > 0 || len(c.Redirects) > 0 {
		a.run(c, sc)
	}
}

// assign performs an assignment, and returns it as a NAME=VALUE word.
func (a *analyzer) assign(as *syntax.Assign, sc scope) Word {
	name := as.Name.Value
	if as.Array != nil {
		var elems []*syntax.Word
		for _, elem := range as.Array.Elems {
			if elem.Value != nil {
				elems = append(elems, elem.Value)
			}
		}
		v := listVar(a.fields(elems, sc))
		if as.Append {
			v.List = slices.Concat(sc.state.get(name).List, v.List)
		}
		if len(v.List) > maxFields {
			v = stringVar(unknown)
		}
		sc.state.set(name, v)
		return a.word(name + "=" + unknown)
	}
	value := a.literal(as.Value, sc).raw
	if as.Append {
		value = sc.state.get(name).Str + value
	}
	if as.Index != nil || len(value) > maxValue {
		value = unknown
	}
	sc.state.set(name, stringVar(value))
	return a.word(name + "=" + value)
}

// declare follows export, local and their like, which are also reported as commands.
func (a *analyzer) declare(cmd *syntax.DeclClause, sc scope) {
	c := &Command{Args: []Word{Literal(cmd.Variant.Value)}, Source: source(&syntax.Stmt{Cmd: cmd, Position: cmd.Pos()}, sc.src)}
	for _, as := range cmd.Args {
		switch {
		case as.Name == nil:
			c.Args = append(c.Args, a.fields([]*syntax.Word{as.Value}, sc)...)
		case as.Naked:
			c.Args = append(c.Args, Literal(as.Name.Value))
		default:
			c.Args = append(c.Args, a.assign(as, sc))
		}
	}
	a.emit(c, sc)
}

// test reports [[ ... ]] as a command whose arguments are its operands.
func (a *analyzer) test(cmd *syntax.TestClause, sc scope) {
	c := &Command{Args: []Word{Literal("[[")}, Source: source(&syntax.Stmt{Cmd: cmd, Position: cmd.Pos()}, sc.src)}
	syntax.Walk(cmd, func(n syntax.Node) bool {
		w, isWord := n.(*syntax.Word)
		if isWord {
			c.Args = append(c.Args, a.literal(w, sc))
		}
		return !isWord
	})
	a.emit(c, sc)
}

// emit adds c to the script.
func (a *analyzer) emit(c *Command, sc scope) {
	if len(c.Args) > 0 {
		c.Name = programName(c.Args[0])
	}
	c.Dir, c.Stdin, c.Into, c.Piped = sc.state.dir, sc.stdin, sc.into, sc.pipe != nil
	c.Via, c.Remote = sc.via, sc.remote
	c.index = len(a.Commands)
	c.output = c.mark()
	a.Commands = append(a.Commands, c)
	if len(a.Commands) > maxCommands {
		a.Truncated = true
	}
}

func (sc scope) write(c *Command) {
	if sc.pipe != nil {
		*sc.pipe = append(*sc.pipe, c)
	}
}

// run adds c to the script, followed by whatever it starts.
func (a *analyzer) run(c *Command, sc scope) {
	if a.Truncated {
		return
	}
	a.emit(c, sc)
	if len(c.Args) == 0 {
		return
	}
	if fn := a.funcs[c.Args[0].Text]; fn != nil && !fn.running {
		c.Inner = 1
		a.callFunction(fn, c.Args[1:], sc)
		return
	}
	a.builtin(c, sc)
	if text, ok := predict(c); ok && len(text) <= maxValue {
		c.output = text
	}
	if !a.launch(c, sc) {
		sc.write(c)
	}
}

func (a *analyzer) callFunction(fn *function, args []Word, sc scope) {
	if !a.descend(&sc) {
		return
	}
	params, had := sc.state.vars["@"]
	sc.state.set("@", listVar(args))
	sc.src, fn.running = fn.src, true
	a.stmt(fn.body, sc)
	fn.running = false
	if delete(sc.state.vars, "@"); had {
		sc.state.set("@", params)
	}
}
