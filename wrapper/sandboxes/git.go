package sandboxes

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"guard/internal/git"
	"guard/internal/shim"
	"guard/wrapper/platform"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// Git returns the runner for the supervisor's own git commands, which get the variables env.
// Each runs in a sandbox that is granted nothing, since a repository's settings can name programs for git to start.
func (s *Set) Git(env []string) git.Runner {
	return func(r git.Request) error { return s.runGit(r, env, new(Sandbox)) }
}

// SnapshotGit is like [Set.Git], for a git that has to read an agent's snapshots.
func (s *Set) SnapshotGit() git.Runner {
	return func(r git.Request) error { return s.runGit(r, s.call.Env, &Sandbox{SeesSnapshots: true}) }
}

// StartGit starts a request for git that the static check has made, in the sandbox that [Set.Git] uses.
// That is quicker to make than a command's, since nothing waits to see what it opens or destroys.
func (s *Set) StartGit(r *protocol.Request) (*process.Process, error) {
	r.Program = s.call.Tools.Programs[shim.Git]
	if r.Program == "" {
		return nil, errors.New("git is not installed")
	}
	return s.Start(r, &Sandbox{isOwn: true, ownGit: true})
}

func (s *Set) runGit(g git.Request, env []string, sb *Sandbox) error {
	sb.ownGit = true
	sb.isOwn = true
	r := &protocol.Request{
		Program: s.call.Tools.Programs[shim.Git],
		Argv:    append([]string{shim.Git}, g.Args...),
		Env:     env,
		Dir:     g.Dir,
		Umask:   0o022,
		Files:   map[int]int{},
	}
	if r.Program == "" {
		return errors.New("git is not installed")
	}
	return s.runPiped(r, g, sb)
}

// runPiped runs a request's command in sb, with the input and the reader of output that g has.
func (s *Set) runPiped(r *protocol.Request, g git.Request, sb *Sandbox) error {
	defer r.CloseFiles()
	var streams [3]*os.File // the supervisor's ends of git's standard streams
	for number := range streams {
		ours, theirs, err := platform.Pipe()
		if err != nil {
			return err
		}
		if number == syscall.Stdin {
			ours, theirs = theirs, ours
		}
		streams[number], r.Files[number] = os.NewFile(uintptr(ours), "git"), theirs
		defer streams[number].Close()
	}
	p, err := s.Start(r, sb)
	r.CloseFiles()
	if err != nil {
		return err
	}
	defer s.Retire(p)

	go feed(streams[syscall.Stdin], g.Stdin)
	stderr := make(chan string, 1)
	go func() { stderr <- readStart(streams[syscall.Stderr]) }()
	readErr := g.Read(streams[syscall.Stdout])
	streams[syscall.Stdout].Close()
	if status := awaitExit(p); status != 0 {
		return git.Outcome(readErr, fmt.Errorf("exit status %d", status), <-stderr)
	}
	return readErr
}

// feed copies input, which may be nil, to a program's standard input, and closes that.
func feed(stdin *os.File, input io.Reader) {
	if input != nil {
		_, _ = io.Copy(stdin, input) // If the program has stopped reading, its status says why.
	}
	stdin.Close()
}

// readStart reads r to its end, and returns as much of the start as a message needs.
func readStart(r io.Reader) string {
	start, _ := io.ReadAll(io.LimitReader(r, 4<<10))
	_, _ = io.Copy(io.Discard, r)
	return string(start)
}

// awaitExit returns the status of a process that has no terminal.
// One that is suspended has tried to ask for a password, and would wait for ever, so it is killed.
func awaitExit(p *process.Process) int {
	for {
		e := <-p.Events
		if !e.Stopped {
			return e.Status
		}
		_ = syscall.Kill(p.Target, syscall.SIGKILL)
	}
}
