package shell

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An expansion supplies the expand package with the variables and the substitutions of one word.
type expansion struct {
	a           *analyzer
	sc          scope
	outputs     map[syntax.Node]string // what each of the word's substitutions yields
	defaulted   []string               // variables with a fallback, as in ${NAME:-x}
	usedUnknown bool                   // the result depends on something unknown
}

// substitute follows every substitution under node,
// also those in a branch that the expansion will not take. It returns an expansion that has their outputs.
func (a *analyzer) substitute(node syntax.Node, sc scope) *expansion {
	e := &expansion{a: a, sc: sc, outputs: map[syntax.Node]string{}}
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			e.outputs[n] = outputOf(a.capture(n.Stmts, sc))
			return false
		case *syntax.ProcSubst:
			e.outputs[n] = "/dev/fd/" + unknown
			if n.Op == syntax.CmdOut {
				a.stmts(n.Stmts, sc.subshell())
				return false
			}
			for _, c := range a.capture(n.Stmts, sc) {
				e.outputs[n] += c.mark()
			}
			return false
		case *syntax.ParamExp:
			if n.Param != nil && n.Exp != nil && hasFallback(n.Exp.Op) {
				e.defaulted = append(e.defaulted, n.Param.Value)
			}
		}
		return true
	})
	return e
}

func hasFallback(op syntax.ParExpOperator) bool {
	switch op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		return true
	}
	return false
}

// Get implements [expand.Environ].
func (e *expansion) Get(name string) expand.Variable {
	v := e.lookup(name)
	// The expand package reads these two for its own use, whether or not the word names them.
	if name != "PWD" && name != "IFS" && strings.Contains(v.Str, markOpen) {
		e.usedUnknown = true
	}
	return v
}

// lookup returns a variable that the script has set, a special one, or else an inherited one.
func (e *expansion) lookup(name string) expand.Variable {
	st, opts := e.sc.state, e.a.opts
	if v, ok := st.lookup(name); ok {
		return v
	}
	if n, err := strconv.Atoi(name); err == nil {
		if params := st.get("@").List; n > 0 && n <= len(params) {
			return stringVar(params[n-1])
		}
	}
	switch {
	case name == "IFS":
		return expand.Variable{}
	case name == "*":
		return e.lookup("@")
	case name == "PWD" && st.dir != "":
		return stringVar(st.dir)
	case name == "HOME" && e.sc.remote:
		return stringVar("~")
	case name == "$" || name == "RANDOM":
		return stringVar(AnyNumber)
	case name == "PWD" || name == "OLDPWD" || e.sc.remote:
		return stringVar(unknown)
	}
	if opts.Env != nil {
		if value, ok := opts.Env(name); ok {
			if opts.Secret != nil && opts.Secret(name, value) {
				return stringVar(mark(name))
			}
			return stringVar(value)
		}
	}
	if slices.Contains(e.defaulted, name) {
		return expand.Variable{}
	}
	if !syntax.ValidName(name) {
		return stringVar(unknown)
	}
	// The user's shell may define what the hook's environment lacks.
	return stringVar(mark(name))
}

// AnyNumber stands for $$ and $RANDOM, which are only ever numbers.
const AnyNumber = "99999"

// Each implements [expand.Environ].
func (e *expansion) Each(func(string, expand.Variable) bool) {}

// Set implements [expand.WriteEnviron].
func (e *expansion) Set(name string, v expand.Variable) error {
	e.sc.state.set(name, v)
	return nil
}

func (e *expansion) config() *expand.Config {
	return &expand.Config{
		Env: e,
		CmdSubst: func(w io.Writer, n *syntax.CmdSubst) error {
			_, err := io.WriteString(w, e.outputs[n])
			return err
		},
		ProcSubst: func(n *syntax.ProcSubst) (string, error) { return e.outputs[n], nil },
		ExtGlob:   true,
		GlobStar:  true,
	}
}

// word makes a word of raw, which is one of the fields in whole.
// The word stays unknown when an operator such as ${x:1} has cut the mark of an unknown value away.
func (e *expansion) word(raw string, whole []string) Word {
	hasMark := func(s string) bool { return strings.Contains(s, markOpen) }
	if e.usedUnknown && !slices.ContainsFunc(whole, hasMark) {
		raw += unknown
	}
	return e.a.word(raw)
}

// fields expands w into fields. If it fails, or there are too many, the last one is unknown.
func (e *expansion) fields(cfg *expand.Config, w *syntax.Word) (fields []string) {
	// The expand package panics on some zsh syntax.
	defer func() {
		if recover() != nil {
			fields = append(fields, unknown)
		}
	}()
	for field, err := range expand.FieldsSeq(cfg, w) {
		if err != nil || len(fields) == maxFields {
			return append(fields, unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

// fields expands words as a command's arguments.
func (a *analyzer) fields(list []*syntax.Word, sc scope) []Word {
	out := make([]Word, 0, min(len(list), maxWords))
	for _, w := range list {
		if a.Truncated {
			break
		}
		if text, isPlain := plainText(w); isPlain {
			out = append(out, a.word(text))
			continue
		}
		w = expandTildeBeforeColon(w)
		e := a.substitute(w, sc)
		fields, pattern := e.glob(w)
		for _, field := range fields {
			word := e.word(field, fields)
			word.Pattern = pattern
			out = append(out, word)
		}
	}
	return out
}

// plainText returns the value of a word that has nothing to expand, as most have.
func plainText(w *syntax.Word) (text string, isPlain bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, part.Value != "" && !strings.ContainsAny(part.Value, `\~{*?[`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		text = (&syntax.Word{Parts: part.Parts}).Lit()
		return text, text != "" && !strings.Contains(text, `\`)
	}
	return "", false
}

// expandTildeBeforeColon rewrites ~:REST as "$HOME":REST. bash expands that tilde, and the expand package does not.
func expandTildeBeforeColon(w *syntax.Word) *syntax.Word {
	first, ok := w.Parts[0].(*syntax.Lit)
	if !ok || !strings.HasPrefix(first.Value, "~:") {
		return w
	}
	home := &syntax.DblQuoted{Parts: []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: "HOME"}}}}
	return &syntax.Word{Parts: append([]syntax.WordPart{home, &syntax.Lit{Value: first.Value[1:]}}, w.Parts[1:]...)}
}

// An expander is [expand.Literal] or [expand.Document].
type expander func(*expand.Config, *syntax.Word) (string, error)

// single expands a word without splitting it.
func (a *analyzer) single(w *syntax.Word, sc scope, how expander) (word Word) {
	if w == nil {
		return Literal("")
	}
	e := a.substitute(w, sc)
	// The expand package panics on some zsh syntax.
	defer func() {
		if recover() != nil {
			word = a.word(unknown)
		}
	}()
	text, err := how(e.config(), w)
	if err != nil || len(text) > maxValue {
		text = unknown
	}
	return e.word(text, []string{text})
}

// literal expands a word as the value of an assignment.
func (a *analyzer) literal(w *syntax.Word, sc scope) Word { return a.single(w, sc, expand.Literal) }
