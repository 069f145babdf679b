package shell

import (
	"strings"

	"guard/internal/fsys"

	"mvdan.cc/sh/v3/expand"
)

// builtin applies what c does to the shell's own state.
func (a *analyzer) builtin(c *Command, sc scope) {
	st, args := sc.state, c.Args[1:]
	switch c.Name {
	case "pushd":
		st.pushed = append(st.pushed, st.dir)
		a.chdir(args, sc)
	case "cd":
		a.chdir(args, sc)
	case "popd":
		st.dir = ""
		if n := len(st.pushed); n > 0 {
			st.dir, st.pushed = st.pushed[n-1], st.pushed[:n-1]
		}
	case "unset":
		for _, name := range (Syntax{}).Parse(args).Operands {
			st.set(name.Text, expand.Variable{})
		}
	case "set":
		f := Syntax{Values: "-o", Stop: true}.Parse(args)
		st.errexit = st.errexit || f.Has("-e")
		if f.Dash == 0 {
			st.set("@", listVar(f.Operands))
		}
	case "shift":
		if v := st.get("@"); len(v.List) > 0 && len(args) == 0 {
			v.List = v.List[1:]
			st.set("@", v)
		}
	case "read", "mapfile", "readarray":
		readInput(c, st)
	}
}

// readInput sets the variables that read names. Their value is known only if one variable takes one known line.
func readInput(c *Command, st *state) {
	// An unknown value keeps the origin of the input, so that the rules know the results of a find in a loop.
	value := unknown
	for _, from := range c.Stdin.From {
		value += from.mark()
	}
	names := Syntax{Values: "-d -n -N -p -u"}.Parse(c.Args[1:]).Operands
	line := strings.TrimSpace(c.Stdin.raw)
	isOneLine := line != "" && !strings.Contains(line, "\n")
	if c.Stdin.Known && isOneLine && len(names) == 1 {
		value = line
	}
	for _, name := range names {
		st.set(name.Text, stringVar(value))
	}
}

// variable returns the value of $name.
func (a *analyzer) variable(name string, sc scope) Word {
	return a.word((&expansion{a: a, sc: sc}).lookup(name).Str)
}

// chdir follows cd and pushd.
func (a *analyzer) chdir(args []Word, sc scope) {
	var target Word
	switch f := (Syntax{}).Parse(args); {
	case len(f.Operands) == 0:
		target = a.variable("HOME", sc)
	case f.Operand(0) == "-":
		target = a.variable("OLDPWD", sc)
	default:
		target = f.Operands[0]
	}
	if sc.remote {
		return
	}
	if sc.state.dir != "" {
		sc.state.set("OLDPWD", stringVar(sc.state.dir))
	}
	sc.state.dir, _ = resolve(sc.state.dir, target)
	if len(sc.state.dir) > fsys.MaxPath {
		sc.state.dir = ""
	}
}
