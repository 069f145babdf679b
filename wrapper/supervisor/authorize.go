package supervisor

import (
	"cmp"
	"fmt"
	"slices"

	"guard/internal/grant"
	"guard/internal/secret"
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
		j.conn.NotifyBeforeStart(need.Note)
	}
	if need.Acts && j.inherited.Masked {
		if err := j.unmask(need); err != nil {
			return need, err
		}
	}
	// An offer is guard's guess at what the command needs. The flags of guard exec take its place.
	if need.Offer && j.inherited.Masked {
		need = grant.Need{}
	} else if need.Offer && (len(j.inherited.Paths) > 0 || j.inherited.WithoutSecrets) {
		need = grant.Need{Grant: grant.Grant{Settings: need.Settings}}
	}
	if err := j.authorize(need); err != nil {
		if !need.Optional || need.Err != nil {
			return need, j.askNextTime(need, err)
		}
		// Nobody could be asked, as in a git hook, and the command may well work without the file.
		// Where opens are seen, it is stopped if it does not.
		if !j.call.Capabilities().SeesOpens {
			j.conn.NotifyBeforeStart(fmt.Sprintf("%s runs without the .env that it may load\n"+
				"to ask the user for it: guard exec%s -- %[1]s",
				call.CommandLine(r.Argv), j.planner.Retry(need, r.Dir)))
		}
		need.Paths = nil
	}
	if len(need.Paths) > 0 || len(j.inherited.Paths) > 0 {
		need.Masked = false // A command that gets real values gets no placeholders beside them.
	}
	return need, nil
}

// unmask takes the placeholders away from a command that changes something outside the project.
// It fails if they are what the request itself has asked for.
func (j *job) unmask(need grant.Need) error {
	r := j.request
	if inTest := j.sender != nil && j.sender.Inheritable.Masked; !inTest && need.Offer {
		return fmt.Errorf("%s changes things outside the project, so it does not run on placeholders\n"+
			"run it without guard exec --masked", call.CommandLine(r.Argv))
	}
	// A test may have loaded the masked file into the variables that it passes on.
	r.Env = slices.DeleteFunc(slices.Clone(r.Env), secret.HasStandIn)
	j.inherited.Masked = false
	return nil
}

// askNextTime has the hook ask before the agent's next such call, if an offer to a command in a script was refused.
// It returns the error for this one.
func (j *job) askNextTime(need grant.Need, refusal error) error {
	if !need.Offer || need.Err != nil || !j.isAgentCall {
		return refusal
	}
	r := j.request
	line := grant.Line{Script: j.call.Script, Dir: j.call.Dir}
	if !j.planner.RecordRefusal(grant.Process{Argv: r.Argv, Dir: r.Dir}, need.Paths, line) {
		return refusal
	}
	return fmt.Errorf("%s %s, and the user has not agreed to that\n%s",
		call.CommandLine(r.Argv), need.Ask, cmp.Or(j.planner.WhyNoPrompt(), grant.AskAgain))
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
		retry = fmt.Sprintf("to give it that: guard exec%s -- %s", j.planner.Retry(need, j.call.Dir), j.call.Retry())
		if !need.Acts {
			retry += "\nor with placeholders: guard exec --masked -- " + j.call.Retry()
		}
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
