package supervisor

import (
	"fmt"

	"guard/internal/consent"
	"guard/internal/words"
	"guard/wrapper/process"
)

// outsideVerbs are guard's own commands that have to see what a sandbox hides, and so run outside it.
const outsideVerbs words.List = "trust log doctor check"

// guardCommand runs one of guard's own commands, other than exec.
func (j *job) guardCommand(verb string) (*process.Process, error) {
	r := j.request
	if err := j.authorize(j.planner.Need(j.commands()[0])); err != nil {
		return nil, err
	}
	allowsFinding := verb == "scan" && len(r.Argv) > 2 && r.Argv[2] == consent.AllowFlag
	switch {
	case verb == "env":
		return nil, j.envCommand()
	case verb == "undo":
		return j.undoCommand()
	case outsideVerbs.Has(verb), allowsFinding:
		r.Program, r.Env = j.call.Policy.Self, j.call.Env
		return startOutside(j.first, r)
	}
	return nil, fmt.Errorf("guard %s does not run through the supervisor", verb)
}
