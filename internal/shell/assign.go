package shell

import (
	"slices"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// assign performs an assignment, and returns it as a NAME=VALUE word.
func (a *analyzer) assign(as *syntax.Assign, sc scope) Word {
	name := as.Name.Value
	if as.Array != nil {
		sc.state.set(name, a.arrayValue(as, sc))
		return a.word(name + "=" + unknown)
	}
	value := a.literal(as.Value, sc).raw
	if as.Append {
		value = sc.state.get(name).Str + value
	}
	if as.Index != nil || len(value) > maxValue {
		value = unknown
	}
	sc.state.set(name, stringVar(value))
	return a.word(name + "=" + value)
}

// arrayValue returns the value of the variable after NAME=(...) or NAME+=(...).
func (a *analyzer) arrayValue(as *syntax.Assign, sc scope) expand.Variable {
	var elems []*syntax.Word
	for _, elem := range as.Array.Elems {
		if elem.Value != nil {
			elems = append(elems, elem.Value)
		}
	}
	v := listVar(a.fields(elems, sc))
	if as.Append {
		v.List = slices.Concat(sc.state.get(as.Name.Value).List, v.List)
	}
	if len(v.List) > maxFields {
		return stringVar(unknown)
	}
	return v
}

// declare follows export, local and their like, which are also reported as commands.
func (a *analyzer) declare(cmd *syntax.DeclClause, sc scope) {
	c := &Command{Args: []Word{Literal(cmd.Variant.Value)}, Source: clauseSource(cmd, sc.src)}
	for _, as := range cmd.Args {
		switch {
		case as.Name == nil:
			c.Args = append(c.Args, a.fields([]*syntax.Word{as.Value}, sc)...)
		case as.Naked:
			c.Args = append(c.Args, Literal(as.Name.Value))
		default:
			c.Args = append(c.Args, a.assign(as, sc))
		}
	}
	a.emit(c, sc)
	sc.state.failsIn = nil
}
