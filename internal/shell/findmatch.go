package shell

import (
	"path"
	"slices"
	"strings"

	"guard/internal/words"
)

// A truth is the result of a test that may depend on more than a file's name.
// The order of the values makes min the logical and, max the logical or, and yes-t the negation.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// MayMatch reports whether find could select a file that is not empty.
// The name is as find would print it, starting with a root.
func (f Find) MayMatch(name string, isDir bool) bool {
	e := findEval{terms: f.terms, name: name, isDir: isDir}
	return e.or() != no
}

// A findEval evaluates the expression of a find command for one file, by recursive descent.
type findEval struct {
	terms []findTerm // those not yet read
	name  string
	isDir bool
}

// accept consumes the next term if it is one of names.
func (e *findEval) accept(names words.List) bool {
	if len(e.terms) == 0 || !names.Has(e.terms[0].name) {
		return false
	}
	e.terms = e.terms[1:]
	return true
}

func (e *findEval) or() truth {
	t := e.and()
	for e.accept("-o -or ,") {
		t = max(t, e.and())
	}
	return t
}

func (e *findEval) and() truth {
	t := yes
	for len(e.terms) > 0 && !words.List("-o -or , )").Has(e.terms[0].name) {
		isOperator := e.accept("-a -and")
		if !isOperator {
			t = min(t, e.test())
		}
	}
	return t
}

// test evaluates one test, a negation or a group in parentheses.
func (e *findEval) test() truth {
	switch {
	case len(e.terms) == 0:
		return maybe
	case e.accept("! -not"):
		return yes - e.test()
	case e.accept("("):
		t := e.or()
		e.accept(")")
		return t
	}
	term := e.terms[0]
	e.terms = e.terms[1:]
	switch {
	case findPassive.Has(term.name):
		return yes
	case term.name == "-empty":
		return no
	case len(term.args) != 1 || !term.args[0].Known:
		return maybe
	}
	pattern, name := term.args[0].Text, e.name
	if strings.HasPrefix(term.name, "-i") {
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	switch term.name {
	case "-name", "-iname":
		return truthOf(globMatch(pattern, path.Base(name)))
	case "-path", "-ipath", "-wholename", "-iwholename":
		return truthOf(globMatch(pattern, name))
	case "-type":
		kind := "f"
		if e.isDir {
			kind = "d"
		}
		return truthOf(slices.Contains(strings.Split(pattern, ","), kind))
	}
	return maybe
}

// globMatch matches as find does, where * also crosses a slash. A malformed pattern matches everything.
func globMatch(pattern, name string) bool {
	// path.Match stops * at a slash, so each is replaced by a byte that no name holds.
	flat := strings.NewReplacer("/", "\x00", "[!", "[^")
	ok, err := path.Match(flat.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok || err != nil
}
