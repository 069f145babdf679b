package wrapper

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/cmdline"
	"guard/internal/discover"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/ipc"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/shim"
)

// A supervisor serves one call of guard exec, from outside its sandboxes.
type supervisor struct {
	agents    []*agent.Profile
	onStarted func()
	backend   *backend
	first     *ipc.Conn // to the guard exec that started it
	alive     sync.WaitGroup
	family    family

	// These are set before the command starts.
	engine      *engine.Engine
	policy      *policy.Policy
	tools       *shim.Installed
	scope       discover.Scope
	dir         string
	suspectDirs []string // where a save could make a file secret
	env         []string // its own variables that are not secret
	withheld    []string // and those that are
	socket      string   // noSocket if it cannot listen
	spare       string   // a temporary directory that has the shims, if their own place cannot
	script      *shell.Script
	approved    bool // the user has said yes to script

	mu       sync.Mutex
	fixed    []policy.Match  // stores, and guard's own paths
	secrets  []policy.Match  // project files
	boxes    map[string]*box // those in use, by token
	given    grant.Grant     // what any box has had
	note     string          // shown if the command fails
	returned bool            // the call is over, and only what it left in the background runs
	notifier *notifier

	known      []redact.Value
	isKnown    map[string]bool
	valuesRead bool             // known has what the protected files hold now
	redactor   *redact.Redactor // nil when out of date

	catching sync.Mutex // held while saves are dealt with, and before mu
}

// Supervise is the supervisor's main function. Its standard input is the link to guard exec.
// It calls started once the command has run for a moment.
func Supervise(namespaced bool, agents []*agent.Profile, started func()) {
	s := &supervisor{agents: agents, onStarted: started, first: &ipc.Conn{FD: 0}, boxes: map[string]*box{}, isKnown: map[string]bool{}}
	s.family = family{alive: &s.alive, waiting: map[int]*process{}}
	var err error
	if s.backend, err = openBackend(namespaced); err != nil {
		tell(s.first, refused, err.Error())
		return
	}
	defer s.clearUp()
	m, err := s.first.Receive()
	if err != nil {
		return
	}
	if m.Kind == describe {
		tell(s.first, describe, s.backend.Name(), s.backend.Detail())
		return
	}
	r, err := parseRequest(m)
	if err == nil {
		err = s.call(r)
	}
	if err != nil {
		tellFailure(s.first, err)
		return
	}
	s.alive.Wait()
	if !adoptsOrphans && s.socket != noSocket {
		s.family.outlastOrphans()
	}
}

func (s *supervisor) clearUp() {
	if s.socket != noSocket {
		stopListening(s.socket)
	}
	if s.spare != "" {
		os.RemoveAll(s.spare)
	}
}

// call runs the first caller's command to its end.
func (s *supervisor) call(r *request) error {
	e, err := cmdline.ParseExec(r.argv[2:])
	if err != nil {
		return err
	}
	if err := s.load(r); err != nil {
		return err
	}
	var caller *callerScript
	if e.Caller {
		if caller, err = s.readCaller(r, e.Argv); err != nil {
			return err
		}
	} else {
		s.script = shell.AnalyzeArgs(e.Argv, s.shellOptions(r.dir))
	}
	if err := s.survey(); err != nil {
		return err
	}
	outputs, err := filterOutput(r, s.currentRedactor)
	if err != nil {
		return err
	}
	if fd, ok := r.files[keeperFile]; ok {
		delete(r.files, keeperFile)
		s.alive.Go(func() { keepTerminal(&ipc.Conn{FD: fd}) })
	}
	r.env = s.withGitPrograms(s.env)
	var p *process
	if e.Caller {
		p, err = s.startCaller(r, caller)
	} else {
		r.env = with(r.env, "PATH="+s.withShims(cmp.Or(getenv(r.env, "PATH"), defaultPath)))
		p, err = s.dispatch(s.first, r, nil)
	}
	if err != nil {
		r.close()
		return err
	}
	// The copies start first. On macOS the last close of a terminal waits for its output to be read, and then drops it.
	for _, o := range outputs {
		s.alive.Go(o.copy)
	}
	r.close()
	s.watchSoon()
	releaseOutput()

	drain := func() (tail string) {
		for _, o := range outputs {
			tail += o.drain() + "\n"
		}
		return tail
	}
	p.onStop = func() { drain() }
	status := p.report(s.first)
	if hint := s.hint(drain(), status); hint != "" {
		tell(s.first, notice, hint)
	}
	s.mu.Lock()
	s.returned = true
	s.mu.Unlock()
	if r.terminal {
		takeForeground(outputs[0].from)
	}
	for _, o := range outputs {
		if err := o.failure(); err != nil {
			tell(s.first, notice, "cannot write the command's output: "+err.Error())
			status = cmp.Or(status, StatusFailed)
		}
	}
	tell(s.first, exited, strconv.Itoa(status))
	return nil
}

// releaseOutput lets go of the caller's standard error, which the supervisor had in case it crashed.
// Whoever reads it waits for every writer to close it.
func releaseOutput() {
	if null, err := unix.Open(os.DevNull, unix.O_WRONLY|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Dup2(null, 1), unix.Dup2(null, 2)
		unix.Close(null)
	}
}

// takeForeground keeps a background server from being hung up on with the PTY.
func takeForeground(master int) {
	signal.Ignore(syscall.SIGTTOU)
	_ = unix.IoctlSetPointerInt(master, unix.TIOCSPGRP, syscall.Getpgrp())
}

var errDeletedDir = errors.New("the working directory has been deleted\ncd to one that exists")

// load reads the settings and the environment.
func (s *supervisor) load(r *request) error {
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	// After its directory has been deleted, a command can still reach the ones around it.
	if s.dir = r.dir; s.dir == "" {
		s.dir = deletedDir()
	}
	if !filepath.IsAbs(s.dir) {
		return errDeletedDir
	}
	for !fsys.IsDir(s.dir) {
		s.dir = filepath.Dir(s.dir)
	}
	s.dir, _ = fsys.Resolve(s.dir)
	s.engine, err = engine.New(engine.Options{
		Dirs:        dirs,
		Agents:      s.agents,
		Dir:         s.dir,
		SessionDirs: sessionDirs(),
		LookupEnv:   os.LookupEnv,
		Environ:     os.Environ,
		// The supervisor's checks only ever deny, and the state of a repository only ever makes a rule ask.
		Git: func(git.Request) error { return errors.ErrUnsupported },
	})
	if err != nil {
		return err
	}
	s.policy = s.engine.Policy
	s.env, s.withheld = secret.Partition(without(r.env, supervisorVariable))
	return nil
}

func sessionDirs() []string { return agent.SessionDirs(os.Getenv) }

func (s *supervisor) shellOptions(dir string) shell.Options {
	return shell.Options{Dir: dir, Env: os.LookupEnv, Secret: secret.Variable}
}

// survey finds out what there is to protect, and gets ready to be asked for more.
func (s *supervisor) survey() (err error) {
	// A command must not be the one to make these. Where that fails it cannot either, unless it only has to make room first.
	err = errors.Join(os.MkdirAll(s.policy.Config, 0o755), os.MkdirAll(s.policy.State, 0o700), os.MkdirAll(s.policy.Data, 0o755))
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("the disk is too full to make guard's own directories in %s, so the command was not started\n"+
			"the user has to free some space, in another terminal", s.policy.Home)
	}
	s.scope = discover.ScopeOf(s.dir, sessionDirs(), s.script)
	s.tools = shim.Open(s.planner(), agent.SessionID(s.agents, os.Getenv), s.scope)
	s.fixed = s.policy.Existing()
	s.secrets, s.suspectDirs, err = discover.Search(s.policy, s.scope, func(dir string, args ...string) ([]byte, error) {
		return s.git(dir, s.env, args...)
	})
	if err != nil {
		return err
	}
	s.listen()
	if s.tools.Shims == "" {
		return s.spareShims()
	}
	return nil
}

// listen starts to serve the sandboxes. Where it cannot, commands still run, but a push is stopped.
func (s *supervisor) listen() {
	socket, err := listen(s.backend, s.serve)
	if err == nil {
		s.socket = socket
		return
	}
	s.socket = noSocket
	if !inClientSandbox() { // That sandbox never allows a socket, so there only the commands that need one are told.
		tell(s.first, notice, unreachable("tools get no credential and pushes are stopped").Error()+"\nthe cause: "+err.Error())
	}
}

// spareShims makes shims for this call alone, on a disk that is neither full nor read-only.
// Without them a push would leave unscanned.
func (s *supervisor) spareShims() error {
	for _, parent := range [...]string{"/dev/shm", os.TempDir(), "/tmp"} {
		if !filepath.IsAbs(parent) {
			continue
		}
		dir, err := os.MkdirTemp(parent, "guard-shims-")
		if err != nil {
			continue
		}
		options := s.engine.Options()
		options.Dirs.Data, options.Dirs.State = dir, dir // No later call is to remember them.
		planner := engine.Under(s.engine.Config, options).Planner
		if shims := shim.Open(planner, "", s.scope).Shims; shims != "" {
			s.spare, s.tools.Shims = dir, shims
			return nil
		}
		os.RemoveAll(dir)
	}
	return fmt.Errorf("cannot write to %s or to a temporary directory, so the command was not started\n"+
		"the user has to free some space, or set TMPDIR to a directory that can be written", s.policy.Short(s.policy.Data))
}

// planner returns a planner for one request. It knows the secret files as the supervisor has followed them.
func (s *supervisor) planner() *grant.Planner {
	planner := engine.Under(s.engine.Config, s.engine.Options()).Planner
	planner.Policy = s.policy // That one has its list of locations already.
	planner.Withheld = namesOf(s.withheld)
	planner.Secrets = func(string) []policy.Match {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.secrets
	}
	return planner
}

// withShims puts the shims first on a PATH.
func (s *supervisor) withShims(path string) string {
	if s.tools.Shims == "" {
		return path
	}
	return s.tools.Shims + ":" + path
}

// git runs git in a default sandbox, and returns its standard output.
func (s *supervisor) git(dir string, env []string, args ...string) ([]byte, error) {
	program := s.tools.Programs["git"]
	if program == "" {
		return nil, errors.New("git is not installed")
	}
	from, to, err := pipe()
	if err != nil {
		return nil, err
	}
	out := os.NewFile(uintptr(from), "git's output")
	defer out.Close()
	r := &request{program: program, argv: append([]string{"git"}, args...), env: env, dir: dir, files: map[int]int{1: to}}
	p, err := s.start(r, new(box))
	r.close()
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	_, err = io.Copy(&data, out)
	defer s.retire(p)
	if e := <-p.events; e.status != 0 {
		return nil, fmt.Errorf("git %s: exit status %d", strings.Join(args, " "), e.status)
	}
	return data.Bytes(), err
}

// serve answers one caller inside a sandbox.
func (s *supervisor) serve(conn *ipc.Conn) {
	defer conn.Close()
	m, _ := conn.Receive()
	s.catching.Lock()
	s.follow()
	s.catching.Unlock()
	s.mu.Lock()
	parent, secrets := s.boxes[m.Text(0)], s.secrets
	s.mu.Unlock()
	r, err := parseRequest(m)
	switch {
	case parent == nil:
		err = errors.New("this is not a sandbox of the supervisor that " + supervisorVariable + " names")
	case m.Kind == scanPush:
		s.answerPush(conn, m, parent)
		return
	case m.Kind == listHidden:
		var paths []string
		for _, m := range slices.DeleteFunc(slices.Clone(secrets), parent.grant.Opens) {
			paths = append(paths, m.Path)
		}
		_ = conn.Send(ipc.Message{Kind: hidden, Fields: [][]string{paths}})
		return
	}
	var p *process
	if err == nil {
		s.alive.Add(1)
		defer s.alive.Done()
		delete(r.files, slaveFile)
		p, err = s.dispatch(conn, r, parent)
	}
	if r != nil {
		r.close()
	}
	if err != nil {
		tellFailure(conn, err)
	} else if p != nil {
		status := p.report(conn)
		s.catchUp()       // A tool may have saved its credential file,
		s.refreshStores() // or made one, or started an agent.
		s.retire(p)
		tell(conn, exited, strconv.Itoa(status))
	}
}
