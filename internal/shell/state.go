package shell

import (
	"slices"

	"mvdan.cc/sh/v3/expand"
)

// A state is what one shell process remembers between commands.
type state struct {
	dir     string
	pushed  []string
	errexit bool
	vars    map[string]expand.Variable // those that this process has set
	parent  *state
}

// fork returns a subshell's state. It holds only until st itself changes.
func (st *state) fork() *state {
	return &state{dir: st.dir, pushed: slices.Clone(st.pushed), errexit: st.errexit, parent: st}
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
