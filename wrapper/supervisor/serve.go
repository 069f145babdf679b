package supervisor

import (
	"errors"
	"slices"

	"guard/wrapper/gitshim"
	"guard/wrapper/protocol"
	"guard/wrapper/pushscan"
	"guard/wrapper/sandboxes"
)

var errUnknownSender = errors.New("this is not a sandbox of the supervisor that " + protocol.Variable + " names")

// serve answers one caller inside a sandbox.
func (s *supervisor) serve(conn *protocol.Conn) {
	defer conn.Close()
	message, _ := conn.Receive()
	s.watcher.FollowMoves()
	sender := s.sandboxes.Lookup(tokenOf(message))
	if sender == nil {
		protocol.Discard(message)
		conn.TellFailure(errUnknownSender)
		return
	}
	s.busy.Add(1)
	defer s.busy.Done()
	var err error
	switch m := message.(type) {
	case *protocol.Request:
		err = s.serveRequest(conn, m, sender)
	case *protocol.ScanPush:
		scanner := pushscan.Scanner{Call: s.call, Sandboxes: s.sandboxes, Known: s.watcher.Redactor}
		err = scanner.Check(m, sender)
		if err == nil {
			conn.Tell(new(protocol.Exited))
		}
	case *protocol.ListHidden:
		conn.Tell(&protocol.Hidden{Paths: s.hiddenFrom(sender)})
	case *protocol.LeftOut:
		if s.isGenuine(m, sender) {
			s.gate.Add(m.Text())
		}
		conn.Tell(new(protocol.Exited))
	}
	if err != nil {
		conn.TellFailure(err)
	}
}

// tokenOf returns the token in a message that a sandbox may send, and "" for any other.
func tokenOf(message protocol.Message) string {
	switch m := message.(type) {
	case *protocol.Request:
		if m.Terminal == nil { // Only the first caller has a PTY made.
			return m.Token
		}
	case *protocol.ScanPush:
		return m.Token
	case *protocol.ListHidden:
		return m.Token
	case *protocol.LeftOut:
		return m.Token
	}
	return ""
}

// serveRequest runs a command for the sandbox sender, to its end.
func (s *supervisor) serveRequest(conn *protocol.Conn, r *protocol.Request, sender *sandboxes.Sandbox) error {
	j := s.newJob(conn, r, sender)
	p, err := j.dispatch()
	r.CloseFiles()
	if p == nil || err != nil {
		return err
	}
	status := p.Report(conn)
	s.watcher.CatchUp()       // A tool may have saved its credential file.
	s.watcher.RefreshStores() // It may also have made one, or started an ssh agent.
	s.sandboxes.Retire(p)
	if status == 0 && j.afterSuccess != nil {
		if err := j.afterSuccess(); err != nil {
			return err
		}
	}
	conn.Tell(&protocol.Exited{Status: status})
	return nil
}

// hiddenFrom returns the projects' secret files that git in a sandbox has to leave alone.
func (s *supervisor) hiddenFrom(sb *sandboxes.Sandbox) (paths []string) {
	for _, m := range s.sandboxes.SecretsAnywhere() {
		if sb.Offered || !sb.Grant.Opens(m) {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// isGenuine reports whether m names nothing but a subcommand of git's and files that are hidden from its sender.
func (s *supervisor) isGenuine(m *protocol.LeftOut, sender *sandboxes.Sandbox) bool {
	hidden := s.hiddenFrom(sender)
	isOther := func(file string) bool { return !slices.Contains(hidden, m.Top+"/"+file) }
	return gitshim.Steers(m.Sub) && !slices.ContainsFunc(m.Files, isOther)
}
