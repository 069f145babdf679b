package shell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An expansion answers the expand package's questions about one word.
type expansion struct {
	a         *analyzer
	sc        scope
	outputs   map[syntax.Node]string // of the word's substitutions
	defaulted []string               // variables with a fallback, as in ${NAME:-x}
	sawMark   bool
}

// substitute follows every substitution under node,
// also those in a branch that the expansion will not take.
func (a *analyzer) substitute(node syntax.Node, sc scope) *expansion {
	e := &expansion{a: a, sc: sc, outputs: map[syntax.Node]string{}}
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CmdSubst:
			var text strings.Builder
			for _, c := range a.capture(n.Stmts, sc) {
				text.WriteString(c.output)
			}
			e.outputs[n] = text.String()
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
	return op == syntax.DefaultUnset || op == syntax.DefaultUnsetOrNull ||
		op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull
}

func stringVar(s string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: s}
}

func listVar(list []Word) expand.Variable {
	v := expand.Variable{Set: true, Kind: expand.Indexed, List: []string{}}
	for _, w := range list {
		v.List = append(v.List, w.raw)
	}
	return v
}

// Get implements [expand.Environ].
func (e *expansion) Get(name string) expand.Variable {
	v := e.lookup(name)
	if name != "PWD" && name != "IFS" && strings.Contains(v.Str, markOpen) {
		e.sawMark = true
	}
	return v
}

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

// word keeps a result unknown when an operator such as ${x:1} cut its mark away.
func (e *expansion) word(raw string, whole []string) Word {
	if e.sawMark && !slices.ContainsFunc(whole, func(s string) bool { return strings.Contains(s, markOpen) }) {
		raw += unknown
	}
	return e.a.word(raw)
}

var errTooLarge = errors.New("expansion too large")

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

func (a *analyzer) readDir(dir string) ([]fs.DirEntry, error) {
	if a.globbed > maxGlobbed {
		return nil, errTooLarge
	}
	entries, err := os.ReadDir(dir)
	// Opening a directory costs about as much as listing this many entries.
	const openCost = 20
	a.globbed += len(entries) + openCost
	return entries, err
}

// fields expands words as a command's arguments.
func (a *analyzer) fields(list []*syntax.Word, sc scope) []Word {
	out := make([]Word, 0, min(len(list), maxWords))
	for _, w := range list {
		if a.Truncated {
			break
		}
		if lit := w.Lit(); lit != "" && !strings.ContainsAny(lit, `\~{*?[`) {
			out = append(out, a.word(lit))
			continue
		}
		if first, ok := w.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(first.Value, "~:") { // To bash a colon ends the name too.
			home := &syntax.DblQuoted{Parts: []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: "HOME"}}}}
			w = &syntax.Word{Parts: append([]syntax.WordPart{home, &syntax.Lit{Value: first.Value[1:]}}, w.Parts[1:]...)}
		}
		e := a.substitute(w, sc)
		cfg := e.config()
		fields, pattern := e.fields(cfg, w), ""
		if i := slices.IndexFunc(fields, hasGlob); i >= 0 && mayGlob(w) {
			pattern = a.word(fields[i]).Text
			if !sc.remote && !e.sawMark && (sc.state.dir != "" || strings.HasPrefix(pattern, "/")) {
				cfg.ReadDir2 = a.readDir
				if matches := visible(e.fields(cfg, w), fields); len(matches) > 0 {
					fields = matches
				}
				e.sawMark = a.globbed > maxGlobbed
			}
		}
		for _, field := range fields {
			word := e.word(field, fields)
			word.Pattern = pattern
			out = append(out, word)
		}
	}
	return out
}

// visible drops the hidden files that the expand package lets a pattern such as *.env match.
func visible(matches, patterns []string) []string {
	hidden := func(s string) bool { return strings.HasPrefix(path.Base(s), ".") }
	if slices.ContainsFunc(patterns, hidden) {
		return matches
	}
	return slices.DeleteFunc(matches, hidden)
}

func hasGlob(s string) bool { return s != "[" && strings.ContainsAny(s, "*?[(") }

// mayGlob reports whether the word has an unquoted part that could hold a glob.
func mayGlob(w *syntax.Word) bool {
	return slices.ContainsFunc(w.Parts, func(p syntax.WordPart) bool {
		switch p := p.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return false
		case *syntax.Lit:
			return hasGlob(p.Value)
		}
		return true
	})
}

// single expands a word without splitting it, by expand.Literal or expand.Document.
func (a *analyzer) single(w *syntax.Word, sc scope, how func(*expand.Config, *syntax.Word) (string, error)) (word Word) {
	if w == nil {
		return Literal("")
	}
	e := a.substitute(w, sc)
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

func (a *analyzer) heredoc(r *syntax.Redirect, sc scope) Word {
	if delim := r.Word.Lit(); r.Hdoc != nil && (delim == "" || strings.Contains(delim, `\`)) {
		return a.word(r.Hdoc.Lit())
	}
	return a.single(r.Hdoc, sc, expand.Document)
}
