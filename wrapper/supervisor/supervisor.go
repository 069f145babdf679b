// Package supervisor is the process that serves one call of guard exec, from outside its sandboxes.
//
// It sets itself up (setup.go), runs the first caller's command (firstcall.go), and answers the shims
// and guard commands inside the sandboxes (serve.go). Every request for a command passes through dispatch.go,
// which decides what it is granted. The supervisor stays for as long as anything that the command started does.
package supervisor

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"guard/internal/agent"
	"guard/internal/announce"
	"guard/internal/discover"
	"guard/wrapper/call"
	"guard/wrapper/hints"
	"guard/wrapper/opens"
	"guard/wrapper/platform"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
	"guard/wrapper/watch"
)

// A supervisor ties the parts together. Every field is set before the command starts.
type supervisor struct {
	first   *protocol.Conn // to the first caller
	backend *platform.Backend
	family  *process.Family
	// busy counts the children, the output streams and the requests. The supervisor ends when it reaches zero.
	busy sync.WaitGroup

	isAgentCall bool // the agent's hook has seen the call, and would see it again

	call      *call.Info
	sandboxes *sandboxes.Set
	writes    *announce.Board // for guard's own writes of secret files
	watcher   *watch.Watcher
	hints     *hints.Advisor
	keeper    *keeper // nil if nothing is kept for guard undo
	gate      *opens.Gate
	home      *discover.Home
}

// Options are what the supervisor is started with.
type Options struct {
	Mode    platform.LaunchMode
	Agents  []*agent.Profile
	Started func() // called once the command has run for a moment
}

// Main is the supervisor's main function. Its standard input is the connection to the first caller.
func Main(o Options) {
	started := time.Now()
	s := &supervisor{first: protocol.ConnOf(syscall.Stdin)}
	s.family = process.NewFamily(&s.busy)
	var err error
	s.backend, err = platform.OpenBackend(o.Mode, o.Agents)
	if err != nil {
		s.first.Tell(&protocol.Refused{Cause: err.Error()})
		return
	}
	message, _ := s.first.Receive()
	switch m := message.(type) {
	case *protocol.Describe:
		s.first.Tell(&protocol.Description{
			Name:         s.backend.Name(),
			Detail:       s.backend.Detail(),
			Capabilities: s.backend.Capabilities(),
		})
	case *protocol.Request:
		defer s.cleanUp()
		if err := s.runCall(m, o, started); err != nil {
			s.first.TellFailure(err)
			return
		}
		s.home.Renew()
		s.outlastCommands()
	}
}

// stayForBackground has the supervisor disregard requests to end, if the call has left processes behind.
// A logout or a shutdown sends those to every process at once. A server then still has to write its files,
// and without the supervisor the kernel would fail each such call with ENOSYS.
func (s *supervisor) stayForBackground() {
	if orphans, _ := s.family.Orphans(); len(orphans) == 0 {
		return
	}
	for _, request := range [...]os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		if !signal.Ignored(request) {
			signal.Notify(make(chan os.Signal, 1), request) // A tool that starts later would inherit signal.Ignore.
		}
	}
}

// outlastCommands returns when nothing that the call has started is left.
func (s *supervisor) outlastCommands() {
	s.busy.Wait()
	if !platform.AdoptsOrphans && s.call.Socket != protocol.NoSocket {
		s.family.OutlastOrphans()
	}
}

func (s *supervisor) cleanUp() {
	defer s.keeper.close() // It is slow, and nobody should find the socket meanwhile.
	if s.call == nil {
		return
	}
	if s.call.Socket != protocol.NoSocket {
		platform.StopListening(s.call.Socket)
	}
	if s.call.SpareShims != "" {
		os.RemoveAll(s.call.SpareShims)
	}
}
