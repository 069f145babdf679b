package supervisor

import (
	"cmp"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/cmdline"
	"guard/internal/shell"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/output"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
	"guard/wrapper/script"
)

// watchDelay puts off watching for saves, so that the many commands that end at once do not pay for it.
const watchDelay = 10 * time.Millisecond

// runCall runs the first caller's command to its end, and tells the caller its status.
func (s *supervisor) runCall(r *protocol.Request, o Options, started time.Time) error {
	e, err := cmdline.ParseExec(r.Argv[2:])
	if err != nil {
		return err
	}
	s.call, err = call.Load(r, o.Agents)
	if err != nil {
		return err
	}
	s.isAgentCall = e.Caller
	var shellScript *agent.Script
	if e.Caller {
		shellScript, err = script.Read(s.call, r, e.Argv)
		if err != nil {
			return err
		}
	} else {
		s.call.Script = shell.AnalyzeArgs(e.Argv, s.call.ShellOptions(r.Dir))
	}
	suspectDirs, err := s.setUp()
	if err != nil {
		return err
	}
	if !e.OwnGit {
		s.startKeeping(started)
	}

	// This is settled before the command starts, so nothing that the command does to its variables changes it.
	isAgent := e.Caller || agent.Started(o.Agents, func(name string) string { return environ.Get(r.Env, name) })
	filter, err := output.NewFilter(r, isAgent || e.Redact, s.watcher.Redactor)
	if err != nil {
		return err
	}
	if r.Terminal != nil {
		keeper := protocol.ConnOf(r.Terminal.Keeper)
		s.busy.Go(func() { output.KeepTerminal(keeper) })
	}
	p, err := s.startFirst(r, e, shellScript)
	if err != nil {
		r.CloseFiles()
		return err
	}
	// Copying starts before the files are closed. On macOS the last close of a terminal
	// waits for its output to be read, and then drops it.
	filter.Start(&s.busy)
	r.CloseFiles()
	time.AfterFunc(watchDelay, func() {
		o.Started()
		s.watcher.Run(suspectDirs)
	})
	releaseStderr()
	s.first.Tell(&protocol.Exited{Status: s.awaitFirst(p, filter)})
	return nil
}

// startFirst starts the first caller's command. shellScript is nil unless that is the calling shell's script.
func (s *supervisor) startFirst(
	r *protocol.Request, e cmdline.Exec, shellScript *agent.Script,
) (*process.Process, error) {
	r.Env = s.call.CommandEnv()
	if shellScript != nil {
		planner := s.sandboxes.Planner()
		script.Prepare(s.call, r, shellScript, planner)
		if err := s.gate.SetShell(r.Argv, shellScript.Command); err != nil {
			return nil, err
		}
		sb := new(sandboxes.Sandbox)
		if line := planner.LineNeed(s.call.Script, s.call.Dir); line.Ask == "" || s.call.Approved {
			sb = sandboxes.Granting(line.Grant)
			sb.Offered = line.Offer
		}
		return s.sandboxes.Start(r, sb)
	}
	r.Env = environ.With(r.Env, "PATH="+s.call.WithShims(process.SearchPath(r.Env)))
	if e.OwnGit {
		r.Argv = e.Argv
		return s.sandboxes.StartGit(r)
	}
	return s.newJob(s.first, r, nil).dispatch()
}

// awaitFirst waits for the first caller's command, passes on the rest of its output and any hint,
// and returns its status.
func (s *supervisor) awaitFirst(p *process.Process, filter *output.Filter) int {
	p.OnStop = func() { filter.Drain() }
	status, wasStopped := s.gate.Settle(p.Report(s.first))
	tail := filter.Drain()
	for _, note := range s.gate.Notes(tail) {
		s.first.Tell(&protocol.Notice{Text: note})
	}
	if hint := cmp.Or(s.gate.ExplainKill(tail, status), s.hints.Hint(tail, status)); hint != "" && !wasStopped {
		s.first.Tell(&protocol.Notice{Text: hint})
	}
	s.stayForBackground()
	for _, line := range s.keeper.callReturns(s.family) {
		s.first.Tell(&protocol.Notice{Text: line})
	}
	s.watcher.CallReturned()
	filter.TakeForeground()
	for _, err := range filter.WriteErrors() {
		s.first.Tell(&protocol.Notice{Text: "cannot write the command's output: " + err.Error()})
		status = cmp.Or(status, protocol.StatusFailed)
	}
	return status
}

// releaseStderr closes the supervisor's copies of the caller's standard error, which it had in case it crashed.
// Whoever reads that stream waits for every writer to close it.
func releaseStderr() {
	null, err := unix.Open(os.DevNull, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	_ = unix.Dup2(null, syscall.Stdout)
	_ = unix.Dup2(null, syscall.Stderr)
	unix.Close(null)
}
