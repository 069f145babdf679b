package shell

import (
	"path"
	"slices"
	"strings"

	"guard/internal/words"
)

// A Find is a parsed find command.
type Find struct {
	// Roots are the starting points.
	Roots []Word
	// Delete is set by -delete.
	Delete bool
	// Names are the patterns of the -name tests that are not negated.
	Names []string
	// Filtered is set when a test selects only some of the files.
	Filtered bool

	terms []findTerm
}

// A findTerm is an operator, test or action, with its arguments.
type findTerm struct {
	name string
	args []Word
}

const (
	findExecs  words.List = "-exec -execdir -ok -okdir"
	findValues words.List = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -type -xtype -size " +
		"-perm -user -group -uid -gid -inum -links -samefile -newer -anewer -cnewer -mtime -atime -ctime -mmin -amin " +
		"-cmin -used -fstype -maxdepth -mindepth -regextype -printf -fprint -fprint0 -fls -fprintf -context"
	// findPassive select nothing: they are always true.
	findPassive words.List = "-depth -xdev -mount -follow -maxdepth -mindepth -regextype -print -print0 -printf -ls -prune -delete -noleaf"
)

// ParseFind reads the arguments of the find command c.
func ParseFind(c *Command) Find {
	var f Find
	args := c.Args[1:]
	for len(args) > 0 && words.List("-H -L -P -E -x -s -O2 -O3").Has(args[0].Text) {
		args = args[1:]
	}
	for len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") && args[0].Text != "(" && args[0].Text != "!" {
		f.Roots, args = append(f.Roots, args[0]), args[1:]
	}
	if len(f.Roots) == 0 {
		f.Roots = []Word{Literal(".")}
	}
	for negated := false; len(args) > 0; {
		term, n := findTerm{name: args[0].Text}, 0
		args = args[1:]
		switch {
		case findExecs.Has(term.name):
			for n < len(args) && args[n].Text != ";" && (args[n].Text != "+" || n == 0 || args[n-1].Text != "{}") {
				n++
			}
			term.args, args = args[:n], args[min(n+1, len(args)):]
		case len(args) > 0 && (findValues.Has(term.name) || strings.HasPrefix(term.name, "-newer")):
			term.args, args = args[:1], args[1:]
		}
		if (term.name == "-name" || term.name == "-iname") && len(term.args) > 0 && !negated {
			f.Names = append(f.Names, term.args[0].Text)
		}
		f.Delete = f.Delete || term.name == "-delete"
		f.Filtered = f.Filtered || !findPassive.Has(term.name) && !findExecs.Has(term.name) && term.name != "-type"
		negated = term.name == "!" || term.name == "-not"
		f.terms = append(f.terms, term)
	}
	return f
}

func (a *analyzer) findExec(c *Command, sc scope) {
	for _, term := range ParseFind(c).terms {
		if findExecs.Has(term.name) {
			a.exec(a.replace(term.args, "{}", a.word(c.mark())), nil, sc.subshell())
		}
	}
}

// A truth is the result of a test that may depend on more than a file's name.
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

type findEval struct {
	terms []findTerm
	name  string
	isDir bool
}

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
		if !e.accept("-a -and") {
			t = min(t, e.test())
		}
	}
	return t
}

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
		kinds := strings.Split(pattern, ",")
		return truthOf(e.isDir && slices.Contains(kinds, "d") || !e.isDir && slices.Contains(kinds, "f"))
	}
	return maybe
}

// globMatch matches as find does, where * also crosses a slash.
func globMatch(pattern, name string) bool {
	flat := strings.NewReplacer("/", "\x00", "[!", "[^")
	ok, err := path.Match(flat.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return ok || err != nil
}
