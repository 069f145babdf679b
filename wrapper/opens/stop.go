package opens

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/atopen"
	"guard/internal/grant"
	"guard/internal/programs"
	"guard/internal/rules"
	"guard/internal/term"
)

// stopCall ends every process of the call, because of the open that a thread waits in.
func (g *Gate) stopCall(thread int, open grant.Open) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped != nil {
		atopen.Kill(thread)
		return
	}
	// What is left for a later call comes before the stop, since that call may be waiting for the job.
	g.record(open)
	g.stopped = make(chan struct{})
	g.family.IgnoreSuspensions()
	g.busy.Add(1)
	finish := atopen.Stop(thread)
	go func() {
		defer g.busy.Done()
		finish()
		close(g.stopped)
	}()
}

// record remembers a stop, and sees to it that the agent hears of it. It is called with g.mu held.
func (g *Gate) record(open grant.Open) {
	inDaemon := slices.ContainsFunc(open.Chain, func(p grant.Process) bool { return programs.IsBuildDaemon(p.Argv) })
	if inDaemon && g.returned { // The daemon works for a later call, which is the one that needs the file.
		g.mailbox.Leave(daemonStops+g.projectOf(open.Path), atopen.Note{Text: open.Path})
		return
	}
	stop := g.recordStop(open, g.line)
	note := atopen.Note{Trigger: stop.Trigger}
	switch {
	case g.returned:
		note.Text = "in the background, " + stop.Message
	case g.line.Text != "":
		// An agent can run a whole call in the background, and then need never read its output.
		// Nothing tells the supervisor so. The hook drops the note once it sees that the agent has the output.
		g.stop = stop.Message
		what, _, _ := strings.Cut(stop.Message, "\n")
		note.Quote = "guard: " + what
		const again = "if it is still needed, run that command again, and the user is asked"
		note.Text = "in an earlier call, " + what + "; " + cmp.Or(g.sandboxes.Planner().WhyNoPrompt(), again)
	default:
		g.stop = stop.Message
		return
	}
	g.mailbox.Leave(g.address(), note)
}

// recordStop has the planner remember a stop, and adds it to the user's log, where an unattended job can notice it.
func (g *Gate) recordStop(open grant.Open, line grant.Line) grant.Stop {
	stop := g.sandboxes.Planner().RecordStop(open, line)
	what, _, _ := strings.Cut(stop.Message, "\n")
	g.call.Engine.Log(g.call.SessionID(), "guard exec", rules.Result{
		Verdict: rules.Deny,
		Rule:    rules.SecretLoad,
		Reason:  term.Safe(what),
		Match:   term.Safe(open.Path),
	})
	return stop
}

// dropRetriedStops takes out of the mailbox the notes about stops that this call is the second try of.
func (g *Gate) dropRetriedStops() {
	for _, note := range g.mailbox.Collect(g.address()) {
		if note.Trigger == "" || !g.sandboxes.Planner().Retries(g.line, note.Trigger) {
			g.mailbox.Leave(g.address(), note)
		}
	}
}

// Settle is called when the call's command has ended with a status. It returns the call's own status.
// If the call was stopped, it first waits until none of its processes is left.
func (g *Gate) Settle(status int) (final int, wasStopped bool) {
	g.mu.Lock()
	g.returned = true
	g.ending, g.endingAdded = g.notes, g.added
	stopped, stop := g.stopped, g.stop
	g.mu.Unlock()
	if stopped != nil {
		<-stopped
	} else {
		stop = g.takeDaemonStop(status)
	}
	if stop == "" {
		return status, false
	}
	g.endingStop = stop
	return atopen.StatusStopped, true
}

// daemonStops starts the mailbox's key for the files at which a project's build daemon was stopped.
const daemonStops = "daemon:"

// takeDaemonStop records as this call's own the stop of a build daemon that an earlier call started.
// It returns the message, or "" if no daemon that the call may have used was stopped.
func (g *Gate) takeDaemonStop(status int) string {
	line, mayUseDaemon := g.line.DaemonClients(status != 0)
	if !mayUseDaemon {
		return ""
	}
	// A stop from before the call began was for some other client, which has gone.
	notes := slices.DeleteFunc(g.mailbox.Collect(daemonStops+g.project()), func(n atopen.Note) bool {
		return n.Time.Before(g.started)
	})
	if len(notes) == 0 {
		return ""
	}
	daemon := grant.Process{Argv: []string{"daemon"}}
	return g.recordStop(grant.Open{Path: notes[0].Text, Chain: []grant.Process{daemon}}, line).Message
}
