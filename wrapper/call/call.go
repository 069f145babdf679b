// Package call describes the one call of guard exec that a supervisor serves.
package call

import (
	"errors"
	"os"
	"path/filepath"

	"guard/internal/agent"
	"guard/internal/discover"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// Info is what the supervisor knows about its call. It is complete before the command starts, and then
// does not change, so every part of the supervisor reads it without a lock.
type Info struct {
	Agents []*agent.Profile
	Engine *engine.Engine
	Policy *policy.Policy
	// Capabilities says what the back end can do. It may wait for the back end, which gets ready during the search.
	Capabilities func() sandbox.Capabilities

	Dir    string // the real path of the working directory, or of its nearest parent if it has been deleted
	Scope  discover.Scope
	Script *shell.Script // the call's commands
	// Approved says that the user was asked about Script, and said yes.
	Approved bool

	Env      []string // the first caller's variables that are not secret
	Withheld []string // its secret variables

	// Observer is told of what the commands are about to destroy. It may be nil.
	Observer sandbox.Observer

	Tools *shim.Installed
	// SpareShims is a temporary directory that holds the shims, if their usual place cannot be written.
	SpareShims string
	// Socket is where the supervisor listens. It is empty until it does, and [protocol.NoSocket] if it cannot.
	Socket string
	// InheritedSocket, unless it is 0, is the descriptor that each command needs in order to reach Socket.
	InheritedSocket int
}

// ErrDeletedDir is the error for a command whose working directory is gone.
var ErrDeletedDir = errors.New("the working directory has been deleted\ncd to one that exists")

// Load reads the settings and the variables for the first caller's request.
// It fills in Agents, Engine, Policy, Dir, Env and Withheld.
func Load(r *protocol.Request, agents []*agent.Profile) (*Info, error) {
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return nil, err
	}
	c := &Info{Agents: agents}
	c.Dir, err = nearestDir(r.Dir)
	if err != nil {
		return nil, err
	}
	c.Engine, err = engine.New(engine.Options{
		Dirs:        dirs,
		Agents:      agents,
		Dir:         c.Dir,
		SessionDirs: agent.SessionDirs(os.Getenv),
		LookupEnv:   os.LookupEnv,
		Environ:     os.Environ,
		// The engine needs no git here. The supervisor acts only on a rule that denies,
		// and the state of a repository can only make a rule ask.
		Git: func(git.Request) error { return errors.ErrUnsupported },
	})
	if err != nil {
		return nil, err
	}
	c.Policy = c.Engine.Policy
	c.Env, c.Withheld = secret.Partition(environ.Without(r.Env, protocol.Variable))
	for _, name := range agent.Preloaded(agents, c.Env, c.Dir) {
		c.Withheld = append(c.Withheld, name+"="+environ.Get(c.Env, name))
		c.Env = environ.Without(c.Env, name)
	}
	c.Env = environ.With(c.Env, agent.Repairs(agents, c.Env)...)
	c.keepMasks()
	return c, nil
}

// nearestDir returns the real path of the working directory. If that has been deleted,
// a command can still reach the directories around it, so the nearest of those counts.
func nearestDir(dir string) (string, error) {
	if dir == "" {
		dir = platform.DeletedDir()
	}
	if !filepath.IsAbs(dir) {
		return "", ErrDeletedDir
	}
	for !fsys.IsDir(dir) {
		dir = filepath.Dir(dir)
	}
	real, _ := fsys.Resolve(dir)
	return real, nil
}

// SessionID returns the id of the agent's session that the call belongs to, or "".
func (c *Info) SessionID() string { return agent.SessionID(c.Agents, os.Getenv) }

// ShellOptions returns the options with which the call's own commands are analysed.
func (c *Info) ShellOptions(dir string) shell.Options {
	return shell.Options{Dir: dir, Env: os.LookupEnv, Secret: secret.Variable}
}
