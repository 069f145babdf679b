package supervisor

import (
	"fmt"

	"guard/internal/grant"
	"guard/internal/shell"
	"guard/wrapper/call"
)

// need returns the need of the first command in the request that has one, and the chain of launchers that ends in it.
// A grant is for one command, so a request that runs several has only the need of its own program.
func (j *job) need() (need grant.Need, chain []*shell.Command) {
	commands := j.commands()
	for i, c := range commands {
		if i > 0 && c.Via != commands[i-1] {
			return j.planner.Need(commands[0]), commands[:1]
		}
	}
	return j.planner.Launched(commands)
}

// settle returns as much of a need as the request is given, or why it must not run.
func (j *job) settle(need grant.Need) (grant.Need, error) {
	r := j.request
	if need.Note != "" && r.Program == "" {
		j.notify(need.Note)
	}
	// An offer is guard's guess at what the command needs. The flags of guard exec take its place.
	if need.Offer && j.inherited.Masked {
		need = grant.Need{}
	} else if need.Offer && len(j.inherited.Paths) > 0 {
		need = grant.Need{Grant: grant.Grant{Settings: need.Settings}}
	}
	if err := j.authorize(need); err != nil {
		if !need.Optional || need.Err != nil {
			return need, err
		}
		// Nobody could be asked, as in a git hook, and the command may well work without the file.
		j.notify(fmt.Sprintf("%s runs without the .env that it may load\nto ask the user for it: guard exec%s -- %[1]s",
			call.CommandLine(r.Argv), j.planner.Retry(need, r.Dir)))
		need.Paths = nil
	}
	if len(need.Paths) > 0 || len(j.inherited.Paths) > 0 {
		need.Masked = false // A command that gets real values gets no placeholders beside them.
	}
	return need, nil
}

// authorize returns an error unless the request may have what it needs.
func (j *job) authorize(need grant.Need) error {
	if need.Err != nil || need.Ask == "" {
		return need.Err
	}
	alreadyGranted := need.Exposes() && j.inherited.Includes(need.Grant)
	if alreadyGranted || j.approval() != nil {
		return nil
	}
	command := call.CommandLine(j.request.Argv)
	retry := "run it as a command of its own, not from a script, so that the user is asked; " +
		"or the user can run it in another terminal"
	if need.Offer {
		retry = fmt.Sprintf("to ask the user: guard exec%s -- %s\nor with placeholders: guard exec --masked -- %[2]s",
			j.planner.Retry(need, j.request.Dir), command)
	} else if j.sender == nil {
		retry = "to run it all the same: guard exec --unconfined -- " + command
	}
	return fmt.Errorf("%s %s, and the user has not agreed to that\n%s", command, need.Ask, retry)
}

// approval looks for the request among the commands that the user has said yes to, and returns that command or nil.
func (j *job) approval() *shell.Command {
	if !j.call.Approved {
		return nil
	}
	return grant.Approves(j.call.Script, j.request.Argv, j.request.Dir)
}
