package shell

import (
	"iter"
	"slices"
)

// A cd may fail or be skipped, so a later command may run in one of several directories. One analysis picks one
// directory at each such point, and [Script.Detours] follows the line again for each of the other picks.

// A place is where the shell is once a statement has ended.
type place struct {
	// dir is the working directory if the statement has succeeded, or "" if that is not known.
	dir string
	// cannotPass is set if it never does. dir then serves only to follow the code that would have come next.
	cannotPass bool
	// failsIn lists where the shell may be if the statement has failed. It is empty if that does not happen.
	failsIn []string
}

// passesIn is the counterpart of failsIn.
func (p place) passesIn() []string {
	if p.cannotPass {
		return nil
	}
	return []string{p.dir}
}

// union returns the directories of both lists, each once.
func union(dirs, more []string) []string {
	for _, dir := range more {
		if !slices.Contains(dirs, dir) {
			dirs = append(slices.Clip(dirs), dir)
		}
	}
	return dirs
}

// A route says which directory an analysis takes at each point where there are several.
type route struct {
	picks []int // by point. After these it takes the first, which is where the line leads if all goes well.
	blind bool  // it takes the directory for unknown instead
}

// pick returns the place at which the next statement starts, if that runs in one of dirs.
// If there is none, that statement never runs, and is followed in fallback.
func (a *analyzer) pick(dirs []string, fallback string) place {
	switch {
	case len(dirs) == 0:
		return place{dir: fallback, cannotPass: true}
	case len(dirs) == 1:
		return place{dir: dirs[0]}
	case a.route.blind:
		return place{}
	}
	point, taken := len(a.choices), 0
	a.choices = append(a.choices, len(dirs))
	if point < len(a.route.picks) {
		taken = min(a.route.picks[point], len(dirs)-1)
	}
	return place{dir: dirs[taken]}
}

// settle prepares for a statement that runs whether or not the last one has succeeded.
func (a *analyzer) settle(st *state) {
	if len(st.failsIn) > 1 || len(st.failsIn) == 1 && st.failsIn[0] != st.dir {
		st.place = a.pick(union(st.passesIn(), st.failsIn), st.dir)
	}
}

// either returns the place after code that ends as p does, or as q does.
func (a *analyzer) either(p, q place) place {
	merged := a.pick(union(p.passesIn(), q.passesIn()), p.dir)
	merged.failsIn = union(p.failsIn, q.failsIn)
	return merged
}

// negated returns the place after a statement with "!", which without it ends as p does.
func (a *analyzer) negated(p place) place {
	swapped := a.pick(p.failsIn, p.dir)
	swapped.failsIn = p.passesIn()
	return swapped
}

// untilJump follows a function or one turn of a loop, which return, break or continue may end early.
func (a *analyzer) untilJump(st *state, follow func()) {
	outer := st.jumpsIn
	st.jumpsIn = nil
	follow()
	st.failsIn, st.jumpsIn = union(st.failsIn, st.jumpsIn), outer
}

// Detours yields what the line would run if a cd failed or were skipped, once for each way in which that can happen.
// If there are too many ways, the last script has no directory for the commands that depend on them.
func (s *Script) Detours() iter.Seq[*Script] {
	return func(yield func(*Script) bool) {
		pending := s.branchingOff(nil)
		for runs := min(maxDetours, maxCommands/max(len(s.Commands), 1)); len(pending) > 0; runs-- {
			if len(pending) > runs {
				yield(s.again(route{blind: true}))
				return
			}
			detour := s.again(route{picks: pending[0]})
			if !yield(detour) {
				return
			}
			pending = append(pending[1:], detour.branchingOff(pending[0])...)
		}
	}
}

// branchingOff returns the picks that differ in one later point from those with which s was made.
// It stops once there are too many to follow.
func (s *Script) branchingOff(picks []int) (others [][]int) {
	for point := len(picks); point < len(s.choices) && len(others) <= maxDetours; point++ {
		for taken := 1; taken < s.choices[point]; taken++ {
			other := make([]int, point+1)
			copy(other, picks)
			other[point] = taken
			others = append(others, other)
		}
	}
	return others
}
