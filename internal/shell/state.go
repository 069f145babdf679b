package shell

import (
	"slices"

	"mvdan.cc/sh/v3/expand"
)

// A state is what one shell process remembers between commands.
type state struct {
	place
	jumpsIn []string                   // where a return, break or continue may have been
	pushed  []string                   // the stack of pushd
	errexit bool                       // set -e is on
	vars    map[string]expand.Variable // the variables that this process has set
	parent  *state                     // where other variables are looked up
}

// fork returns a subshell's state. That reads the variables of st without copying them,
// so it must not be used after st has changed.
func (st *state) fork() *state {
	return &state{place: place{dir: st.dir}, pushed: slices.Clone(st.pushed), errexit: st.errexit, parent: st}
}

func (st *state) lookup(name string) (expand.Variable, bool) {
	for ; st != nil; st = st.parent {
		if v, ok := st.vars[name]; ok {
			return v, true
		}
	}
	return expand.Variable{}, false
}

func (st *state) get(name string) expand.Variable {
	v, _ := st.lookup(name)
	return v
}

func (st *state) set(name string, v expand.Variable) {
	if st.vars == nil {
		st.vars = map[string]expand.Variable{}
	}
	st.vars[name] = v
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
