package shell

import (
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
	// findOptions come before the roots.
	findOptions words.List = "-H -L -P -E -x -s -O2 -O3"
	// findExecs run a command.
	findExecs words.List = "-exec -execdir -ok -okdir"
	// findValues take one argument.
	findValues words.List = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname " +
		"-type -xtype -size -perm -user -group -uid -gid -inum -links -samefile -newer -anewer -cnewer " +
		"-mtime -atime -ctime -mmin -amin -cmin -used -fstype -maxdepth -mindepth -regextype " +
		"-printf -fprint -fprint0 -fls -fprintf -context"
	// findPassive select nothing: they are always true.
	findPassive words.List = "-depth -xdev -mount -follow -maxdepth -mindepth -regextype " +
		"-print -print0 -printf -ls -prune -delete -noleaf"
)

// ParseFind reads the arguments of the find command c.
func ParseFind(c *Command) Find {
	var f Find
	args := c.Args[1:]
	for len(args) > 0 && findOptions.Has(args[0].Text) {
		args = args[1:]
	}
	for len(args) > 0 && !startsFindExpression(args[0].Text) {
		f.Roots, args = append(f.Roots, args[0]), args[1:]
	}
	if len(f.Roots) == 0 {
		f.Roots = []Word{Literal(".")}
	}
	for negated := false; len(args) > 0; {
		var term findTerm
		term, args = cutFindTerm(args)
		f.terms = append(f.terms, term)
		isNameTest := term.name == "-name" || term.name == "-iname"
		if isNameTest && len(term.args) > 0 && !negated {
			f.Names = append(f.Names, term.args[0].Text)
		}
		if term.name == "-delete" {
			f.Delete = true
		}
		if !findPassive.Has(term.name) && !findExecs.Has(term.name) && term.name != "-type" {
			f.Filtered = true
		}
		negated = term.name == "!" || term.name == "-not"
	}
	return f
}

func startsFindExpression(arg string) bool {
	return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!"
}

// cutFindTerm splits the first term off args, which must not be empty.
func cutFindTerm(args []Word) (term findTerm, rest []Word) {
	term.name, rest = args[0].Text, args[1:]
	takesValue := findValues.Has(term.name) || strings.HasPrefix(term.name, "-newer")
	switch {
	case findExecs.Has(term.name):
		term.args, rest = cutFindCommand(rest)
	case takesValue && len(rest) > 0:
		term.args, rest = rest[:1], rest[1:]
	}
	return term, rest
}

// cutFindCommand splits off the command of -exec, which ends at ";" or at a "+" that follows "{}".
func cutFindCommand(args []Word) (command, rest []Word) {
	for i, w := range args {
		followsBraces := i > 0 && args[i-1].Text == "{}"
		if w.Text == ";" || w.Text == "+" && followsBraces {
			return args[:i], args[i+1:]
		}
	}
	return args, nil
}

// findExec follows the commands that find runs. In each, "{}" becomes an unknown word that comes from the find.
func (a *analyzer) findExec(c *Command, sc scope) {
	sc.repeats = true
	for _, term := range ParseFind(c).terms {
		if findExecs.Has(term.name) {
			a.exec(a.replace(term.args, "{}", a.word(c.mark())), nil, sc.subshell())
		}
	}
}
