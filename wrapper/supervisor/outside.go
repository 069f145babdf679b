package supervisor

import (
	"fmt"
	"sync"
	"time"

	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// startOutside has the first caller start a command, unconfined and beyond the supervisor's namespaces.
func startOutside(first *protocol.Conn, r *protocol.Request) (*process.Process, error) {
	conn, theirs, err := protocol.Pair()
	if err != nil {
		return nil, err
	}
	outside := *r
	outside.Env = environ.Without(r.Env, protocol.Variable)
	outside.Terminal = nil // The first caller is in another session, so its child cannot be the PTY's foreground.

	// macOS may flush a socket whose only reference is in flight (unp_gc in XNU's bsd/kern/uipc_usrreq.c),
	// so this end stays open until the answer. The timer is for a caller that ends without having read it.
	release := sync.OnceFunc(theirs.Close)
	timer := time.AfterFunc(2*time.Second, release)
	if err := first.Send(&protocol.StartOutside{Socket: theirs.FD}); err != nil {
		release()
	}
	conn.Tell(&outside)
	answer, _ := conn.Receive()
	timer.Stop()
	release()

	if started, ok := answer.(*protocol.Started); ok {
		p := process.New(started.Target)
		go awaitOutside(conn, p)
		return p, nil
	}
	conn.Close()
	if failure, ok := answer.(*protocol.Failure); ok {
		return nil, failure
	}
	return nil, fmt.Errorf("%s has to run outside the sandbox, which is only possible until the call returns\n"+
		"run it without &", r.Argv[0])
}

// awaitOutside ends p with the status that the first caller reports on conn.
func awaitOutside(conn *protocol.Conn, p *process.Process) {
	defer conn.Close()
	status := protocol.StatusFailed
	answer, _ := conn.Receive()
	if exited, ok := answer.(*protocol.Exited); ok {
		status = exited.Status
	}
	p.Events <- process.Event{Status: status}
}
