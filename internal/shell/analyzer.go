package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An analyzer follows one command line as a shell would run it, and collects its commands in Script.
type analyzer struct {
	Script
	flow
	opts  Options
	route route
	funcs map[string]*function // the shell functions that have been defined so far

	// The work that has been done, which the limits in shell.go bound.
	steps      int // statements followed
	words      int // words made
	globbed    int // directory entries listed
	lookedBack int // commands searched by expectDir
}

// A function is the definition of a shell function.
type function struct {
	body    *syntax.Stmt
	src     string // the text that body points into
	running bool   // a recursive call is not followed
}

// A scope is the surroundings of the statement being followed.
// It is passed by value, so a change reaches only what is nested. Its state is shared.
type scope struct {
	state       *state
	src         string      // the text that the syntax tree points into
	stdin       Word        // the standard input, as far as it is known
	into        Word        // the file that the standard output goes to
	empties     bool        // into was opened with ">"
	pipedFrom   []*Command  // the commands that write to the standard input
	repeats     bool        // the code may run more often than it is followed
	conditional bool        // the code may not run at all
	pipe        *[]*Command // collects the commands that write to the current pipe
	via         *Command    // the launcher that started this code
	remote      bool        // the code runs on another host or in a container
	depth       int         // levels of nested shells, functions and launchers
}

// subshell returns a scope whose changes to variables and the directory do not reach sc.
func (sc scope) subshell() scope {
	sc.state = sc.state.fork()
	return sc
}

// addWriter records that the output of c goes to the current pipe, if there is one.
func (sc scope) addWriter(c *Command) {
	if sc.pipe != nil {
		*sc.pipe = append(*sc.pipe, c)
	}
}

// analyze returns the script of the commands that follow finds along a route.
func analyze(opts Options, r route, follow func(*analyzer, scope)) *Script {
	a, sc := newAnalyzer(opts)
	a.route = r
	a.again = func(r route) *Script { return analyze(opts, r, follow) }
	follow(a, sc)
	return &a.Script
}

func newAnalyzer(opts Options) (*analyzer, scope) {
	a, sc := &analyzer{opts: opts}, scope{state: &state{place: place{dir: opts.Dir}}, via: opts.Via}
	if opts.Via != nil {
		a.flow = flowAt(opts.Via.ran.prior)
		for _, w := range a.adopt(opts.Via.Env) {
			name, value, _ := strings.Cut(w.raw, "=")
			sc.state.set(name, stringVar(value))
		}
	}
	if params := a.adopt(opts.Params); len(params) > 0 {
		sc.state.set("0", stringVar(params[0].raw))
		sc.state.set("BASH_SOURCE", listVar(params[:1]))
		sc.state.set("@", listVar(params[1:]))
	}
	return a, sc
}

// adopt returns the words of another analysis without their marks, which refer to the commands of that one.
func (a *analyzer) adopt(list []Word) []Word {
	list = slices.Clone(list)
	for i, w := range list {
		if !w.Known {
			list[i] = a.word(w.Prefix() + unknown + w.Suffix())
		}
	}
	return list
}

// word makes a word of text that may hold marks, and counts it.
func (a *analyzer) word(raw string) Word {
	a.words++
	if a.words > maxWords {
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

// emit fills in the surroundings of c, and adds it to the script.
func (a *analyzer) emit(c *Command, sc scope) {
	if len(c.Args) > 0 {
		c.Name = programName(c.Args[0])
	}
	c.Dir, c.Stdin, c.Into, c.Piped = sc.state.dir, sc.stdin, sc.into, sc.pipe != nil
	c.Via, c.Remote = sc.via, sc.remote
	c.Empties, c.PipedFrom, c.Repeats, c.Conditional = sc.empties, sc.pipedFrom, sc.repeats, sc.conditional
	a.follow(c)
	c.index = len(a.Commands)
	c.output = c.mark()
	a.Commands = append(a.Commands, c)
	if len(a.Commands) > maxCommands {
		a.Truncated = true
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
	if text, ok := predictOutput(c); ok && len(text) <= maxValue {
		c.output = text
	}
	delegates := a.launch(c, sc)
	if !delegates {
		sc.addWriter(c)
		a.flow = c.after() // What it starts, as a trap or find -exec does, may run later or never.
	}
}

// callFunction follows the body of fn with args as its positional parameters, and then restores the caller's.
func (a *analyzer) callFunction(fn *function, args []Word, sc scope) {
	if !a.descend(&sc) {
		return
	}
	params, hadParams := sc.state.vars["@"]
	sc.state.set("@", listVar(args))
	sc.src, fn.running = fn.src, true
	a.untilJump(sc.state, func() { a.stmt(fn.body, sc) })
	fn.running = false
	delete(sc.state.vars, "@")
	if hadParams {
		sc.state.set("@", params)
	}
}
