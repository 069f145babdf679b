package supervisor

import (
	"fmt"

	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/programs"
	"guard/internal/shim"
	"guard/wrapper/environ"
	"guard/wrapper/gitlogin"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// git-lfs talks to the server itself, and gets the password from "git credential fill". It also opens whatever
// the repository links to, so its sandbox shows no credential's file. It is granted only the answer to that question.

// senderLFS returns the row of git-lfs, if the request comes from a sandbox that has its grant, and otherwise nil.
func (j *job) senderLFS() *programs.Tool {
	if j.sender == nil {
		return nil
	}
	for _, name := range j.sender.Grant.Tools {
		if t := j.planner.Tool(name); t != nil && t.Protocol == programs.GitLFS {
			return t
		}
	}
	return nil
}

// gitForLFS answers the calls of git with which git-lfs asks for a password or for the config.
func (j *job) gitForLFS(lfs *programs.Tool) (p *process.Process, answered bool, err error) {
	command := git.ParseArgv(j.request.Dir, j.request.Argv)
	switch {
	case command.Sub == "credential" && len(command.Args) == 2: // fill, approve or reject, with no option
		p, err = j.startGitCredential(lfs)
		return p, true, err
	case command.Sub == "config" && (command.Has("-l --list") || command.Operand(0) == "list"):
		return nil, true, j.listConfigForLFS(lfs, command)
	}
	return nil, false, nil
}

func (j *job) listConfigForLFS(lfs *programs.Tool, list *git.Command) error {
	source, known := gitlogin.LFSSource(list)
	if !known {
		return fmt.Errorf("this git-lfs reads git's config in a way that guard does not know\n"+
			"to ask the user: guard exec --with %s -- %s", lfs.Name, j.call.Retry())
	}
	text, err := j.gitConfig().ForLFS(source)
	if err == nil {
		j.conn.Tell(&protocol.Exited{Stdout: text})
	}
	return err
}

// startGitCredential runs git credential with the grant and the settings that the https transport would have.
func (j *job) startGitCredential(lfs *programs.Tool) (*process.Process, error) {
	r := j.request
	transport := j.planner.Tool(shim.GitTransport)
	logins, env, err := j.planner.Vet(transport, grant.Call{Dir: r.Dir, Env: j.call.Changed(r.Env)})
	if err == nil {
		env, err = j.gitConfig().TransportEnv(environ.With(j.call.Env, env...), j.call.Tools.Programs[transport.Name])
	}
	if err != nil {
		return nil, j.withoutCredential(lfs, err)
	}
	r.Program, r.Env = j.call.Tools.Programs[shim.Git], env
	return j.sandboxes.Start(r, &sandboxes.Sandbox{Grant: logins, CallerPath: j.sender.CallerPath})
}
