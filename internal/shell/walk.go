package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/words"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// stmts follows a list of statements, in order.
func (a *analyzer) stmts(list []*syntax.Stmt, sc scope) {
	for _, s := range list {
		dir, first := sc.state.dir, len(a.Commands)
		a.stmt(s, sc)
		_, isSimple := s.Cmd.(*syntax.CallExpr)
		switch {
		case !isSimple:
		case sc.state.errexit:
			a.done = a.doneIfOK
		case sc.state.dir != dir:
			// Without && or set -e, the next statement also runs after a cd that fails.
			sc.state.dir = a.afterCd(dir, sc.state.dir, a.Commands[:first])
		}
	}
}

// afterCd returns the directory in which the shell is after a cd, or "" if that is not known.
// The cd fails, and leaves it in from, if to does not exist and none of the earlier commands seems to make it.
func (a *analyzer) afterCd(from, to string, earlier []*Command) string {
	if _, err := os.Stat(to); to == "" || err == nil {
		return to
	}
	a.lookedBack += len(earlier)
	if a.lookedBack > maxLookBack {
		return ""
	}
	base := filepath.Base(to)
	namesIt := func(w Word) bool { return strings.Contains(w.raw, base) }
	for _, c := range earlier {
		if strings.Contains(c.output, base) || slices.ContainsFunc(c.Args, namesIt) {
			return to
		}
	}
	return from
}

// capture follows statements in a subshell, and returns the commands whose output is collected.
func (a *analyzer) capture(list []*syntax.Stmt, sc scope) []*Command {
	var writers []*Command
	sc = sc.subshell()
	sc.pipe, sc.into, sc.empties = &writers, Word{}, false
	a.stmts(list, sc)
	return writers
}

// branch follows code that may or may not run. What it may have changed becomes unknown.
func (a *analyzer) branch(sc scope, follow func(scope)) {
	inner, first, before := sc.subshell(), len(a.Commands), a.done
	inner.conditional = true
	follow(inner)
	a.flow = flowAt(before)
	if endsInExit(a.Commands[first:]) {
		return // The code that follows runs only if this branch did not.
	}
	if inner.state.dir != sc.state.dir {
		sc.state.dir = ""
	}
	for name, v := range inner.state.vars {
		if a.overwrites(sc.state, name, v) {
			v = stringVar(unknown)
		}
		sc.state.set(name, v)
	}
}

func endsInExit(commands []*Command) bool {
	if len(commands) == 0 {
		return false
	}
	last := commands[len(commands)-1].Name
	return last == "exit" || last == "return"
}

// overwrites reports whether setting a variable to v would replace another value, or an inherited one.
func (a *analyzer) overwrites(st *state, name string, v expand.Variable) bool {
	if old, ok := st.lookup(name); ok {
		return old.Str != v.Str || !slices.Equal(old.List, v.List)
	}
	if a.opts.Env == nil {
		return false
	}
	_, ok := a.opts.Env(name)
	return ok
}

// stmt follows one statement.
func (a *analyzer) stmt(s *syntax.Stmt, sc scope) {
	a.steps++
	if a.steps > 2*maxCommands {
		a.Truncated = true
	}
	if s == nil || a.Truncated {
		return
	}
	if s.Background {
		sc = sc.subshell()
	}
	before := a.done
	a.flow = flowAt(before)
	a.redirected(s, sc)
	if s.Background {
		a.flow = flowAt(before)
	} else if s.Negated {
		a.doneIfOK = before
	}
}

// redirected applies the redirections of a statement, and follows its command.
func (a *analyzer) redirected(s *syntax.Stmt, sc scope) {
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
		// The redirections of a compound command are reported as a command without a name.
		a.emit(c, sc)
		if s.Cmd == nil {
			sc.addWriter(c) // $(<file) prints the file.
		} else if slices.ContainsFunc(c.Redirects, func(r Redirect) bool { return !r.Write }) {
			sc.stdin = a.word(c.mark())
		}
	}
	a.compound(s.Cmd, sc)
}

// compound follows any command but a simple one.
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
		a.ifClause(cmd, sc)
	case *syntax.WhileClause:
		before := a.done
		a.stmts(cmd.Cond, sc)
		a.flow, sc.repeats = flowAt(before), true
		a.branch(sc, func(sc scope) { a.stmts(cmd.Do, sc) })
	case *syntax.ForClause:
		a.loop(cmd, sc)
	case *syntax.CaseClause:
		a.caseClause(cmd, sc)
	case *syntax.FuncDecl:
		if cmd.Name == nil {
			a.stmt(cmd.Body, sc) // zsh runs an anonymous function at once.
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

// ifClause follows if, elif or else.
func (a *analyzer) ifClause(cmd *syntax.IfClause, sc scope) {
	before := a.done
	a.stmts(cmd.Cond, sc)
	a.done = a.doneIfOK
	a.branch(sc, func(sc scope) { a.stmts(cmd.Then, sc) })
	a.flow = flowAt(before)
	if cmd.Else != nil {
		a.compound(cmd.Else, sc)
	}
}

// caseClause follows every item of a case. The first that matches a known word is no more conditional than the case.
func (a *analyzer) caseClause(cmd *syntax.CaseClause, sc scope) {
	word := a.literal(cmd.Word, sc)
	matches := func(pattern *syntax.Word) bool { return globMatch(pattern.Lit(), word.Text) }
	undecided := word.Known
	for _, item := range cmd.Items {
		isTaken := undecided && slices.ContainsFunc(item.Patterns, matches)
		undecided = undecided && !isTaken
		a.branch(sc, func(inner scope) {
			inner.conditional = sc.conditional || !isTaken
			a.stmts(item.Stmts, inner)
		})
	}
}

// binary follows &&, || and pipes.
func (a *analyzer) binary(cmd *syntax.BinaryCmd, sc scope) {
	before := a.done
	switch cmd.Op {
	case syntax.AndStmt:
		a.stmt(cmd.X, sc)
		left := a.flow
		a.done = left.doneIfOK
		sc.conditional = sc.conditional || a.done != nil && testCommands.Has(a.done.command.Name)
		a.stmt(cmd.Y, sc)
		a.done = left.done
	case syntax.OrStmt:
		a.stmt(cmd.X, sc)
		left, first := a.flow, len(a.Commands)
		a.done = before
		a.branch(sc, func(sc scope) { a.stmt(cmd.Y, sc) })
		a.flow = flowAt(left.done)
		if endsInExit(a.Commands[first:]) {
			a.flow = flowAt(left.doneIfOK)
		}
	default:
		writers := a.capture([]*syntax.Stmt{cmd.X}, sc)
		left := a.done
		sc = sc.subshell()
		sc.stdin, sc.pipedFrom = a.word(outputOf(writers)), writers
		a.done = before // Both sides of a pipe start at once.
		a.stmt(cmd.Y, sc)
		a.flow = flow{done: moved(a.done, before, left), doneIfOK: moved(a.doneIfOK, before, left)}
	}
}

// testCommands do nothing but test a condition.
const testCommands words.List = "test [ [["

// loop follows a for loop once for each item. Past the limits, one last turn with an unknown item stands for the rest.
func (a *analyzer) loop(cmd *syntax.ForClause, sc scope) {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		a.substitute(cmd.Loop, sc)
		sc.repeats = true
		a.branch(sc, func(sc scope) { a.stmts(cmd.Do, sc) })
		return
	}
	items := a.fields(iter.Items, sc)
	if !iter.InPos.IsValid() {
		items = []Word{a.word(unknown)} // Without "in", the loop is over the positional parameters.
	}
	before := a.done
	defer func() { a.flow = flowAt(before) }() // An unknown item may stand for none at all.
	for i, item := range items {
		last := i == maxIterations || i > 0 && a.steps > maxUnrolled
		if last {
			item.raw = unknown
		}
		sc.repeats = sc.repeats || last || !item.Known
		sc.state.set(iter.Name.Value, stringVar(item.raw))
		a.stmts(cmd.Do, sc)
		if last {
			break
		}
	}
}

// call follows a simple command. Its words are expanded in outer, and it runs in sc, which has its redirections.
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

// test reports [[ ... ]] as a command whose arguments are its operands.
func (a *analyzer) test(cmd *syntax.TestClause, sc scope) {
	c := &Command{Args: []Word{Literal("[[")}, Source: clauseSource(cmd, sc.src)}
	syntax.Walk(cmd, func(n syntax.Node) bool {
		w, isWord := n.(*syntax.Word)
		if isWord {
			c.Args = append(c.Args, a.literal(w, sc))
		}
		return !isWord
	})
	a.emit(c, sc)
}
