package supervisor

import (
	"errors"
	"path/filepath"

	"guard/internal/cmdline"
	"guard/internal/grant"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// A job is one request for a command, on its way to being started. Nothing in the request is trusted.
//
// Its methods that return a process return none, and no error, if they have answered the caller in another way.
type job struct {
	*supervisor
	conn      *protocol.Conn
	request   *protocol.Request
	sender    *sandboxes.Sandbox // nil for the first caller
	planner   *grant.Planner
	inherited grant.Grant // what it has already been granted

	// hasOwnFiles says that the supervisor has replaced some of the request's files, so the sender cannot run it.
	hasOwnFiles bool
	// afterSuccess, if set, is called when the command has succeeded. Its error makes the command fail.
	afterSuccess func() error
}

func (s *supervisor) newJob(conn *protocol.Conn, r *protocol.Request, sender *sandboxes.Sandbox) *job {
	return &job{supervisor: s, conn: conn, request: r, sender: sender, planner: s.sandboxes.Planner()}
}

// dispatch gives the request what it is entitled to, and starts it.
func (j *job) dispatch() (*process.Process, error) {
	r := j.request
	if j.sender != nil {
		isUndo := len(r.Argv) > 1 && r.Argv[0] == "guard" && r.Argv[1] == "undo" // It may bring the directory back.
		if r.Dir == "" && !isUndo {
			return nil, call.ErrDeletedDir
		}
		j.inherit()
	}
	if r.Argv[0] == shim.ConfinedShell {
		if j.sender != nil && j.sender.CheckPackage != nil {
			return j.startPublishScript()
		}
		r.Argv[0], j.inherited.Settings = "sh", true
	}
	if verb, ok := guardVerb(r.Argv); ok && verb != "exec" {
		return j.guardCommand(verb)
	}
	if err := j.unwrapExec(); err != nil {
		return nil, err
	}
	if j.inherited.Unconfined {
		r.Env = append(r.Env, j.call.Withheld...)
		r.Env = environ.With(r.Env, j.sandboxes.DaemonVariables(j.inherited, r.Env)...)
		return startOutside(j.first, r)
	}
	if lfs := j.senderLFS(); lfs != nil && filepath.Base(r.Argv[0]) == shim.Git {
		p, answered, err := j.gitForLFS(lfs)
		if answered {
			return p, err
		}
	}
	return j.command()
}

// inherit gives the job what its sender passes on, and takes the rest of the sender's grant out of its variables.
func (j *job) inherit() {
	r := j.request
	j.inherited = j.sender.Inheritable
	r.Env = j.sandboxes.WithoutFallbacks(j.sandboxes.WithoutNPMSettings(j.call.WithoutSecrets(r.Env)))
	isPackageScript := r.Argv[0] == shim.ConfinedShell // It needs the PATH that the package manager made.
	if j.sender.HoldsToolCredential() && !isPackageScript {
		r.Env = environ.With(r.Env, "PATH="+j.sender.CallerPath)
	}
}

// guardVerb returns the subcommand, if argv is one of guard's own commands.
func guardVerb(argv []string) (verb string, ok bool) {
	if len(argv) < 2 || argv[0] != "guard" {
		return "", false
	}
	return argv[1], true
}

// unwrapExec takes each leading guard exec off the request, and adds what its flags ask for to j.inherited.
func (j *job) unwrapExec() error {
	r := j.request
	for {
		if verb, _ := guardVerb(r.Argv); verb != "exec" {
			return nil
		}
		e, err := cmdline.ParseExec(r.Argv[2:])
		if err != nil || e.Caller {
			return errors.Join(err, errors.New("cannot run these arguments of guard exec"))
		}
		need := j.planner.Need(j.commands()[0])
		if j.sender == nil {
			err = need.Err // Whoever starts guard outside a sandbox can read the files anyway.
		} else {
			err = j.authorize(need)
		}
		if err != nil {
			return err
		}
		j.takeFromEnvFiles(need.Vars)
		r.Argv, r.Program = e.Argv, ""
		j.inherited = j.inherited.Plus(need.Grant)
	}
}

// takeFromEnvFiles sets those of the granted variables that the user's environment lacks, from the project's .env.
func (j *job) takeFromEnvFiles(names []string) {
	r := j.request
	for _, name := range names {
		if environ.Has(j.call.Withheld, name) || environ.Get(r.Env, name) != "" {
			continue
		}
		if value, _, found := j.planner.FromEnvFile(name, r.Dir); found {
			r.Env = environ.With(r.Env, name+"="+value)
		} else {
			j.conn.NotifyBeforeStart(name + " is neither set nor in the project's .env, so the command runs without it")
		}
	}
}

// commands returns the request's command, followed by those that it launches.
func (j *job) commands() []*shell.Command {
	return shell.AnalyzeArgs(j.request.Argv, shell.Options{Dir: j.request.Dir}).Commands
}
