package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"guard/internal/agent"
	"guard/internal/announce"
	"guard/internal/discover"
	"guard/internal/engine"
	"guard/internal/ipc"
	"guard/internal/policy"
	"guard/internal/shim"
	"guard/wrapper/call"
	"guard/wrapper/hints"
	"guard/wrapper/opens"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
	"guard/wrapper/watch"
)

// setUp finds out what there is to protect, builds the supervisor's parts, and starts to listen.
// It returns the directories in which a save could make a file secret.
func (s *supervisor) setUp() (suspectDirs []string, err error) {
	c := s.call
	if err := makeOwnDirs(c.Policy); err != nil {
		return nil, err
	}
	c.Capabilities = s.backend.Capabilities
	c.Scope = discover.ScopeOf(c.Dir, agent.SessionDirs(os.Getenv), c.Script)
	s.writes = &announce.Board{State: c.Policy.State}
	s.sandboxes = sandboxes.NewSet(c, s.backend, s.family, s.writes)
	s.watcher = watch.New(c, s.sandboxes, s.writes)
	s.gate = opens.New(c, s.sandboxes, s.family, &s.busy)
	s.gate.FollowMoves = s.watcher.FollowMoves
	s.sandboxes.Gate = s.gate.Answer
	s.hints = hints.New(c, s.sandboxes, s.gate.Saw)
	c.Tools = shim.Open(s.sandboxes.Planner(), c.SessionID(), c.Scope)

	secrets, suspectDirs, err := discover.Search(c.Policy, c.Scope, s.sandboxes.Git(c.Env))
	if err != nil {
		return nil, err
	}
	s.sandboxes.AddFound(secrets)
	s.home = &discover.Home{Policy: c.Policy, Git: s.sandboxes.Git(c.Env)}
	// A Seatbelt profile has no room for all those paths, and a search would make macOS ask for access to each folder.
	if !c.Scope.Contained && platform.ConfinesThreads {
		s.sandboxes.AddDistant(s.home.Secrets(c.Scope.Projects))
	}
	s.listen()
	if c.Tools.Shims == "" {
		err = makeSpareShims(c)
	}
	return suspectDirs, err
}

// makeOwnDirs creates guard's directories, so that a command cannot be the one to create them.
// Only a full disk is an error. After any other failure a command would fail in the same way, but it could make room.
func makeOwnDirs(p *policy.Policy) error {
	err := errors.Join(os.MkdirAll(p.Config, 0o755), os.MkdirAll(p.State, 0o700), os.MkdirAll(p.Data, 0o755))
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk is too full to make guard's own directories in %s, "+
			"so the command was not started\n"+
			"the user has to free some space, in another terminal", p.Home)
	}
	return nil
}

// listen starts to serve the sandboxes. Where it cannot, commands still run, but a push is stopped.
func (s *supervisor) listen() {
	serve := func(conn *ipc.Conn) { s.serve(&protocol.Conn{Conn: conn}) }
	socket, err := s.backend.Listen(serve)
	if err != nil && platform.ConfinesThreads {
		if outer := agent.Enclosing(s.call.Agents); outer != nil && outer.Sandbox.AllowsSocketPairs {
			socket, s.call.InheritedSocket, err = ipc.ListenInherited(serve)
		}
	}
	if err == nil {
		s.call.Socket = socket
		return
	}
	s.call.Socket = protocol.NoSocket
	// An agent's own sandbox never allows a socket. There, only the commands that need one are told.
	if agent.Enclosing(s.call.Agents) == nil {
		warning := protocol.Unreachable("tools get no credential and pushes are stopped", s.call.Agents)
		s.first.NotifyBeforeStart(warning.Error() + "\nthe cause: " + err.Error())
	}
}

// makeSpareShims makes shims for this call alone, on a disk that is neither full nor read-only.
// Without them a push would leave unscanned.
func makeSpareShims(c *call.Info) error {
	for _, parent := range [...]string{"/dev/shm", os.TempDir(), "/tmp"} {
		if !filepath.IsAbs(parent) {
			continue
		}
		dir, err := os.MkdirTemp(parent, "guard-shims-")
		if err != nil {
			continue
		}
		options := c.Engine.Options()
		options.Dirs.Data, options.Dirs.State = dir, dir // Their cache goes there too, so no later call finds it.
		planner := engine.Under(c.Engine.Config, options).Planner
		spare := shim.Open(planner, "", c.Scope)
		if spare.Shims != "" {
			c.SpareShims, c.Tools.Shims = dir, spare.Shims
			return nil
		}
		os.RemoveAll(dir)
	}
	return fmt.Errorf("cannot write to %s or to a temporary directory, so the command was not started\n"+
		"the user has to free some space, or set TMPDIR to a directory that can be written",
		c.Policy.Short(c.Policy.Data))
}
