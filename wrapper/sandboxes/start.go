package sandboxes

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/ipc"
	"guard/internal/policy"
	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// Start runs a request's command in sb, which must be new. It adds the sandbox's variables to the request.
func (s *Set) Start(r *protocol.Request, sb *Sandbox) (*process.Process, error) {
	token := rand.Text()
	r.Env = environ.With(r.Env, s.Variables(sb, r.Env)...)
	if s.call.Socket != "" {
		address := protocol.Address{Socket: s.call.Socket, Token: token, InTool: sb.HoldsToolCredential()}
		r.Env = environ.With(r.Env, protocol.Variable+"="+address.String())
	}

	allowWrites, err := s.writes.Starting()
	if err != nil {
		return nil, err
	}
	defer allowWrites()
	// The lock is held until sb is in s.running, so that its command finds it there and no save is missed.
	s.mu.Lock()
	defer s.mu.Unlock()
	sb.plan = s.planFor(sb)
	if !sb.ownGit {
		sb.plan.Observer = s.call.Observer
	}
	s.hideNamedCopies(sb)
	sb.priorOrphans, _ = s.family.Orphans()
	var p *process.Process
	sb.handle, err = s.backend.Enter(sb.plan, func(launcher platform.Launcher) error {
		if err := s.checkHidden(sb); err != nil {
			return err
		}
		if r.Dir != "" {
			// A relative entry of the PATH is looked up from there. If this fails, so does starting the command.
			_ = syscall.Chdir(r.Dir)
		}
		return platform.WithUmask(r.Umask, func() (err error) {
			p, err = s.family.Start(s.withSocket(r), launcher)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	p.Token = token
	s.running[token] = sb
	s.granted = s.granted.Plus(sb.Grant)
	return p, nil
}

// withSocket returns the request with the supervisor's socket among its files, if that has to be inherited.
func (s *Set) withSocket(r *protocol.Request) *protocol.Request {
	if s.call.InheritedSocket == 0 {
		return r
	}
	with := *r
	with.Files = map[int]int{}
	maps.Copy(with.Files, r.Files)
	with.Files[ipc.InheritedFD] = s.call.InheritedSocket
	return &with
}

// Retire forgets the sandbox of a command that has ended, unless the command may have left a process in it.
func (s *Set) Retire(p *process.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sb := s.running[p.Token]
	orphans, err := s.family.Orphans()
	if sb == nil || err != nil {
		return
	}
	isNew := func(pid int) bool { return !slices.Contains(sb.priorOrphans, pid) }
	if !slices.ContainsFunc(orphans, isNew) {
		sb.handle.Close()
		delete(s.running, p.Token)
	}
}

// Confine calls work on a thread that is confined as a command in sb would be.
// Where [platform.ConfinesThreads] is false, work runs unconfined.
func (s *Set) Confine(sb *Sandbox, work func() error) error {
	s.mu.Lock()
	plan := s.planFor(sb)
	s.mu.Unlock()
	handle, err := s.backend.Enter(plan, func(platform.Launcher) error { return work() })
	if err == nil {
		handle.Close()
	}
	return err
}

// checkHidden verifies, from inside a new sandbox, that the secret files are hidden. Another command may have moved
// a directory since the plan was made, and a mask would then have missed its file. It is called with s.mu held.
func (s *Set) checkHidden(sb *Sandbox) error {
	for _, m := range s.secrets {
		dir := filepath.Dir(m.Path)
		canCheck := platform.ConfinesThreads && m.Dir != fsys.Inode{}
		mayRead := sb.Opens(m) || grant.IsRC(m) && !s.call.Capabilities().Views
		if !canCheck || mayRead {
			continue
		}
		isPinned := slices.ContainsFunc(s.call.Scope.Projects, func(top string) bool { return fsys.Within(top, dir) })
		if !isPinned && !sb.plan.Covered(m.Path) && !hiddenIn(dir, m) {
			return fmt.Errorf("%s was moved while the sandbox was being made, so the command was not started\n"+
				"run it again", s.call.Policy.Short(dir))
		}
	}
	return nil
}

// hiddenIn reports whether dir is the directory that m was found in, and gives no access to the real file.
func hiddenIn(dir string, m policy.Match) bool {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return errors.Is(err, unix.EACCES)
	}
	defer unix.Close(fd)
	var dirInfo unix.Stat_t
	if unix.Fstat(fd, &dirInfo) != nil || dirInfo.Ino != m.Dir.Ino {
		return false
	}
	// A mask or a view is on another file system. Looking at that first spares the gate a question for each file.
	name, device := filepath.Base(m.Path), uint64(dirInfo.Dev) //nolint:unconvert // Dev is narrower on macOS
	if mounted, err := fsys.DeviceAt(fd, name); err != nil || mounted != device {
		return true
	}
	file, err := unix.Openat(fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer unix.Close(file)
	var opened unix.Stat_t // The broker hands out a view in the file's place.
	return unix.Fstat(file, &opened) == nil && opened.Dev != dirInfo.Dev
}
