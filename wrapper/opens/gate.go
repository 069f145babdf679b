// Package opens answers a call's opens of protected files, where the back end shows them to the supervisor.
//
// Package atopen has the verdicts. This package gathers the facts for one, carries it out,
// and keeps the notes that the call's output ends with.
package opens

import (
	"fmt"
	"slices"
	"sync"

	"guard/internal/atopen"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/sandbox"
	"guard/wrapper/call"
	"guard/wrapper/process"
	"guard/wrapper/sandboxes"
)

// A Gate answers the opens of one call.
type Gate struct {
	call      *call.Info
	sandboxes *sandboxes.Set
	family    *process.Family
	busy      *sync.WaitGroup
	mailbox   atopen.Mailbox

	// These are set by SetShell, before the command starts.
	shellArgv []string
	line      grant.Line

	mu           sync.Mutex
	notes        []note
	entitlements map[string]grant.Entitlement
	returned     bool          // the call is over, so further notes go to the mailbox
	stop         string        // the message of the stop, once there has been one
	stopped      chan struct{} // closed when the processes of a stopped call have gone

	// These are the notes and the stop that came before the call was over. Only the caller of Settle uses them.
	ending     []note
	endingStop string
}

// New returns the gate of a call. busy is kept from reaching zero while a stop is under way.
func New(c *call.Info, set *sandboxes.Set, family *process.Family, busy *sync.WaitGroup) *Gate {
	return &Gate{
		call: c, sandboxes: set, family: family, busy: busy,
		entitlements: map[string]grant.Entitlement{},
		mailbox:      atopen.OpenMailbox(c.Policy.State),
		line:         grant.Line{Script: c.Script, Dir: c.Dir},
	}
}

// SetShell says that the call is an agent's command line, which a shell with the arguments argv runs.
func (g *Gate) SetShell(argv []string, line string) { g.shellArgv, g.line.Text = argv, line }

// Answer decides an open in the sandbox sb. If that stops the call, the opener is beyond running on when it returns.
func (g *Gate) Answer(sb *sandboxes.Sandbox, open sandbox.Open) sandbox.Answer {
	file := g.sandboxes.MatchOf(open.Path)
	if sb.KeepHidden[file.Path] { // The tool does without it, as ssh does without a key that its agent holds.
		return sandbox.Answer{}
	}
	c, chain := g.examine(sb, open, file)
	verdict := atopen.Decide(c)
	answer, content, possible := answerFor(verdict, open.Path)
	if possible {
		g.note(c, verdict, content)
		return answer
	}
	if file.Kind == policy.Project {
		g.stopCall(open.Thread, grant.Open{Path: file.Path, Chain: chain})
	}
	return sandbox.Answer{}
}

// examine returns the facts about an open, and the chain of processes that leads to it, without the agent's shell.
func (g *Gate) examine(sb *sandboxes.Sandbox, open sandbox.Open, file policy.Match) (atopen.Case, []grant.Process) {
	chain := atopen.Chain(open.Thread)
	isFile := func(path string) bool {
		real, _ := fsys.Resolve(path)
		return real == open.Path
	}
	c := atopen.Case{File: file, Writes: open.Writes, Opener: atopen.Identify(chain, isFile), Grant: sb.Grant}
	c.SwapsFiles = g.call.Capabilities().SwapsFiles
	chain = slices.DeleteFunc(chain, func(p grant.Process) bool { return slices.Equal(p.Argv, g.shellArgv) })
	if file.Kind == policy.Project && !c.Opener.CameAcross() {
		c.Entitlement = g.entitlement(grant.Open{Path: file.Path, Chain: chain})
	}
	return c, chain
}

// entitlement asks the planner once for each file and chain, since a server may open its .env for every request.
func (g *Gate) entitlement(open grant.Open) grant.Entitlement {
	key := fmt.Sprintf("%q", open)
	g.mu.Lock()
	defer g.mu.Unlock()
	entitlement, known := g.entitlements[key]
	if !known {
		entitlement = g.sandboxes.Planner().Entitled(open)
		g.entitlements[key] = entitlement
	}
	return entitlement
}

// answerFor returns the answer that carries out a verdict on the file at path, and the real content if it read that.
// There is none for a stop, nor for a view of a file that has gone or is too large.
func answerFor(verdict atopen.Verdict, path string) (answer sandbox.Answer, content string, possible bool) {
	switch verdict {
	case atopen.Refuse:
		return sandbox.Answer{Outcome: sandbox.Refused}, "", true
	case atopen.RealFile:
		return sandbox.Answer{Outcome: sandbox.RealContent}, "", fsys.IsFile(path)
	case atopen.Fingerprint:
		return atopen.FingerprintAnswer(path), "", true
	case atopen.LoggedOut:
		return atopen.LoggedOutAnswer(path), "", true
	case atopen.MaskedView, atopen.WithoutTokens:
		content, err := fsys.Read(path)
		answer = sandbox.Answer{Outcome: sandbox.OtherContent}
		if verdict == atopen.MaskedView {
			answer.Content = dotenv.View(content)
		} else {
			answer.Content = grant.RC(content, false)
		}
		return answer, content, err == nil && len(content) <= fsys.MaxFile
	case atopen.StopCall:
	}
	return sandbox.Answer{}, "", false
}

// stopCall ends every process of the call, because of the open that a thread waits in.
func (g *Gate) stopCall(thread int, open grant.Open) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped != nil {
		atopen.Kill(thread)
		return
	}
	// What is left for a later call comes before the stop, since that call may be waiting for the job.
	inDaemon := slices.ContainsFunc(open.Chain, func(p grant.Process) bool { return programs.IsBuildDaemon(p.Argv) })
	switch {
	case !g.returned:
		g.stop = g.sandboxes.Planner().RecordStop(open, g.line)
	case inDaemon: // It works for a later call, which is the one that needs the file.
		g.mailbox.Leave(daemonStops+g.projectOf(open.Path), open.Path)
	default:
		g.leave(open.Path, "in the background, "+g.sandboxes.Planner().RecordStop(open, g.line))
	}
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

// Settle is called when the call's command has ended with a status. It returns the call's own status.
// If the call was stopped, it first waits until none of its processes is left.
func (g *Gate) Settle(status int) (final int, wasStopped bool) {
	g.mu.Lock()
	g.returned = true
	g.ending = g.notes
	stopped, stop := g.stopped, g.stop
	g.mu.Unlock()
	if stopped != nil {
		<-stopped
	} else if status != 0 {
		stop = g.takeDaemonStop()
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
// It returns the message, or "" if there has been no such stop.
func (g *Gate) takeDaemonStop() string {
	paths := g.mailbox.Collect(daemonStops + g.project())
	if len(paths) == 0 {
		return ""
	}
	daemon := grant.Process{Argv: []string{"daemon"}}
	return g.sandboxes.Planner().RecordStop(grant.Open{Path: paths[0], Chain: []grant.Process{daemon}}, g.line)
}
