package shell

import (
	"slices"

	"guard/internal/words"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// stmts follows a list of statements, in order.
func (a *analyzer) stmts(list []*syntax.Stmt, sc scope) {
	for i, s := range list {
		a.stmt(s, sc)
		if _, isSimple := s.Cmd.(*syntax.CallExpr); isSimple && sc.state.errexit && !s.Negated {
			a.done = a.doneIfOK
		} else if i < len(list)-1 {
			a.settle(sc.state)
		}
	}
}

// condition follows statements whose result is tested, and in which set -e therefore has no effect.
func (a *analyzer) condition(list []*syntax.Stmt, sc scope) {
	errexit := sc.state.errexit
	sc.state.errexit = false
	a.stmts(list, sc)
	sc.state.errexit = sc.state.errexit || errexit
}

// capture follows statements in a subshell, and returns the commands whose output is collected.
func (a *analyzer) capture(list []*syntax.Stmt, sc scope) []*Command {
	var writers []*Command
	sc = sc.subshell()
	sc.pipe, sc.into, sc.empties = &writers, Word{}, false
	a.stmts(list, sc)
	return writers
}

// branch follows code that may or may not run, and returns where it ends. The variables that it changes become unknown.
// It starts at the scope's place, and is taken never to run if that cannot be reached.
func (a *analyzer) branch(sc scope, follow func(scope)) place {
	inner, first, before := sc.subshell(), len(a.Commands), a.done
	inner.conditional = true
	follow(inner)
	a.flow = flowAt(before)
	end := place{dir: inner.state.dir, cannotPass: true}
	if !sc.state.cannotPass {
		end, sc.state.jumpsIn = inner.state.place, union(sc.state.jumpsIn, inner.state.jumpsIn)
	}
	if endsInExit(a.Commands[first:]) {
		return end // The code that follows runs only if this branch did not.
	}
	for name, v := range inner.state.vars {
		if a.overwrites(sc.state, name, v) {
			v = stringVar(unknown)
		}
		sc.state.set(name, v)
	}
	return end
}

// repeat follows the body of a loop whose turns cannot be counted. If one turn changes the directory, that is unknown.
func (a *analyzer) repeat(body []*syntax.Stmt, sc scope) {
	a.settle(sc.state)
	start := place{dir: sc.state.dir}
	sc.state.place, sc.repeats = start, true
	end := a.branch(sc, func(sc scope) { a.untilJump(sc.state, func() { a.stmts(body, sc) }) })
	if end.dir != start.dir && !end.cannotPass {
		start.dir = ""
	}
	sc.state.place = place{dir: start.dir, failsIn: end.failsIn}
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
	sc.state.place = place{dir: sc.state.dir, failsIn: []string{sc.state.dir}}
	if s.Background {
		sc = sc.subshell()
	}
	before := a.done
	a.flow = flowAt(before)
	a.redirected(s, sc)
	if s.Background {
		a.flow = flowAt(before)
	} else if s.Negated {
		a.doneIfOK, sc.state.place = before, a.negated(sc.state.place)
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
		a.condition(cmd.Cond, sc)
		a.flow = flowAt(before)
		a.repeat(cmd.Do, sc)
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
	sc.state.failsIn = nil // An else has no condition.
	a.condition(cmd.Cond, sc)
	a.done = a.doneIfOK
	st, cond := sc.state, sc.state.place
	then := a.branch(sc, func(sc scope) { a.stmts(cmd.Then, sc) })
	a.flow = flowAt(before)
	st.place = a.pick(cond.failsIn, cond.dir)
	if cmd.Else != nil {
		a.compound(cmd.Else, sc)
	}
	if len(cond.failsIn) == 0 {
		st.place = then
	} else {
		st.place = a.either(then, st.place)
	}
}

// caseClause follows every item of a case. The first that matches a known word is no more conditional than the case.
func (a *analyzer) caseClause(cmd *syntax.CaseClause, sc scope) {
	word := a.literal(cmd.Word, sc)
	matches := func(pattern *syntax.Word) bool { return globMatch(pattern.Lit(), word.Text) }
	isExpanded := func(pattern *syntax.Word) bool { return pattern.Lit() == "" }
	undecided, end := word.Known, place{dir: sc.state.dir, cannotPass: word.Known}
	for _, item := range cmd.Items {
		isTaken := undecided && slices.ContainsFunc(item.Patterns, matches)
		undecided = undecided && !isTaken
		itemEnd := a.branch(sc, func(inner scope) {
			inner.conditional = sc.conditional || !isTaken
			a.stmts(item.Stmts, inner)
		})
		if isTaken || !word.Known || slices.ContainsFunc(item.Patterns, isExpanded) {
			end = a.either(end, itemEnd)
		}
	}
	if undecided {
		end = a.either(place{dir: sc.state.dir}, end)
	}
	sc.state.place = end
}

// binary follows &&, || and pipes.
func (a *analyzer) binary(cmd *syntax.BinaryCmd, sc scope) {
	before := a.done
	switch cmd.Op {
	case syntax.AndStmt:
		a.condition([]*syntax.Stmt{cmd.X}, sc)
		left, leftEnd := a.flow, sc.state.place
		a.done = left.doneIfOK
		sc.conditional = sc.conditional || a.done != nil && testCommands.Has(a.done.command.Name)
		a.stmt(cmd.Y, sc)
		a.done = left.done
		if leftEnd.cannotPass {
			sc.state.cannotPass, sc.state.failsIn = true, nil
		}
		sc.state.failsIn = union(sc.state.failsIn, leftEnd.failsIn)
	case syntax.OrStmt:
		a.condition([]*syntax.Stmt{cmd.X}, sc)
		left, leftEnd, first := a.flow, sc.state.place, len(a.Commands)
		a.done, sc.state.place = before, a.pick(leftEnd.failsIn, leftEnd.dir)
		rightEnd := a.branch(sc, func(sc scope) { a.stmt(cmd.Y, sc) })
		leftEnd.failsIn = nil
		sc.state.place = a.either(leftEnd, rightEnd)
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
		a.repeat(cmd.Do, sc)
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
		a.settle(sc.state)
		a.untilJump(sc.state, func() { a.stmts(cmd.Do, sc) })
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
	if len(c.Args) == 0 {
		sc.state.failsIn = nil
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
	if unary, ok := cmd.X.(*syntax.UnaryTest); ok && unary.Op == syntax.TsDirect && len(c.Args) == 2 {
		a.testDir(c.Args[1], sc)
	}
}
