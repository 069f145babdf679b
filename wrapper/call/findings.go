package call

import (
	"fmt"
	"strings"

	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/wrapper/protocol"
)

// A StoppedSend is a push, a post or a package that does not leave, because a scan has found something in it.
type StoppedSend struct {
	Findings []scan.Finding // at least one
	Command  string         // for the log: "git push"
	Subject  string         // for the log, what held the findings: "the push"
	Headline string         // the message's first line
	// ListsAll is the command that lists the findings for which the message has no room, if there is one.
	ListsAll string
	Advice   []string
}

// ReportStopped logs a stopped send with the settings of e, and remembers its findings for guard scan --allow.
// It returns the failure that the command ends with.
func (c *Info) ReportStopped(e *engine.Engine, s StoppedSend) *protocol.Failure {
	shown := s.Findings[:min(len(s.Findings), scan.MostShown)]
	// The send stays stopped even if these two records cannot be written.
	_ = consent.FindingStore(c.Policy.Dirs).Stopped(scan.Described(shown))
	e.Log(c.SessionID(), s.Command, rules.Result{
		Verdict: rules.Deny,
		Rule:    rules.SecretPush,
		Reason:  s.Subject + " held " + scan.Count(len(s.Findings), "finding"),
		Match:   s.Findings[0].String(),
	})

	lines := []string{fmt.Sprintf("%s [%s]", s.Headline, rules.SecretPush)}
	for _, f := range shown {
		lines = append(lines, f.String())
	}
	if hidden := len(s.Findings) - len(shown); hidden > 0 {
		more := fmt.Sprintf("and %d more", hidden)
		if s.ListsAll != "" {
			more += ", which " + s.ListsAll + " lists"
		}
		lines = append(lines, more)
	}
	lines = append(lines, s.Advice...)
	allow := scan.AllowCommand(s.Findings)
	lines = append(lines, "for a false alarm, this asks the user, as a command of its own: "+allow)
	return &protocol.Failure{Status: 1, Reason: strings.Join(lines, "\n")}
}
