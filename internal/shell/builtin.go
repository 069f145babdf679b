package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// builtin applies what c does to the shell's own state.
func (a *analyzer) builtin(c *Command, sc scope) {
	st, args := sc.state, c.Args[1:]
	if c.isReliable = a.isReliable(c); c.isReliable {
		st.failsIn = nil
	}
	switch c.Name {
	case "pushd":
		st.pushed = append(st.pushed, st.dir)
		a.chdir(args, sc)
	case "cd":
		a.chdir(args, sc)
	case "popd":
		st.place = place{}
		if n := len(st.pushed); n > 0 {
			st.dir, st.pushed = st.pushed[n-1], st.pushed[:n-1]
		}
	case "test", "[":
		if len(args) >= 2 && len(args) <= 3 && args[0].Text == "-d" {
			a.testDir(args[1], sc)
		}
	case "return", "break", "continue":
		st.jumpsIn = union(st.jumpsIn, []string{st.dir})
		st.cannotPass, st.failsIn = true, nil
	case "exit":
		st.cannotPass, st.failsIn = true, nil
	case "false":
		st.cannotPass = true
	case "unset":
		for _, name := range (Syntax{}).Parse(args).Operands {
			st.set(name.Text, expand.Variable{})
		}
	case "set":
		f := Syntax{Values: "-o", Stop: true}.Parse(args)
		option, _ := f.Value("-o")
		st.errexit = (st.errexit || f.Has("-e") || option.Text == "errexit") && f.Operand(0) != "+e"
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
