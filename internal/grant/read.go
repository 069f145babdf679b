package grant

import (
	"path/filepath"
	"slices"

	"guard/internal/envread"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/rules"
	"guard/internal/shell"
)

// A text tool on the command line may read an env file if its pipeline leaves the secrets out, as "wc -l .env" does.
// It is shown the file with its secrets masked, so nothing depends on the guess that it leaves them out.

// SecretReads returns the reads in a script of env files that hold a secret, which have the given outcome.
func (p *Planner) SecretReads(s *shell.Script, outcome envread.Outcome) []rules.EnvRead {
	return slices.DeleteFunc(rules.EnvReads(p.Policy, s), func(read rules.EnvRead) bool {
		if read.Outcome != outcome || read.Command.Dir == "" || underGuard(read.Command) {
			return true
		}
		isFile := func(m policy.Match) bool { return m.Path == p.asProtected(read.Path) }
		return !slices.ContainsFunc(p.Secrets(read.Command.Dir), isFile)
	})
}

// IsHarmlessRead reports whether an open is made for a text tool of the call's own line that leaves the secrets out.
// The same tool inside a script is not, since the script may go on to use what it has read.
func (p *Planner) IsHarmlessRead(o Open, call Line) bool {
	real, _ := fsys.Resolve(o.Path)
	isOtherFile := func(r rules.EnvRead) bool { return r.Path != real }
	reads := slices.DeleteFunc(rules.EnvReads(p.Policy, call.Script), isOtherFile)
	if slices.ContainsFunc(reads, func(r rules.EnvRead) bool { return r.Outcome != envread.Dropped }) {
		return false
	}
	sources := slices.ContainsFunc(call.Script.Commands, func(c *shell.Command) bool {
		return c.Name == "source" || c.Name == "."
	})
	return slices.ContainsFunc(reads, func(r rules.EnvRead) bool {
		if r.Redirected {
			return !sources && allLaunch(o.Chain, r.Command)
		}
		return len(o.Chain) > 0 && runsAs(o.Chain[0], r.Command) && allLaunch(o.Chain[1:], r.Command)
	})
}

// runsAs reports whether a process runs the program of c. An agent may put a searcher of its own in the place of grep.
func runsAs(process Process, c *shell.Command) bool {
	if len(process.Argv) == 0 {
		return false
	}
	name := filepath.Base(process.Argv[0])
	return name == c.Name || programs.Searchers.Has(name) && programs.Searchers.Has(c.Name)
}

// allLaunch reports whether each of the processes is one that the line names as a launcher of c, such as "bash -c".
func allLaunch(processes []Process, c *shell.Command) bool {
	launchers := slices.Collect(c.Launchers())
	return !slices.ContainsFunc(processes, func(process Process) bool {
		return !slices.ContainsFunc(launchers, func(l *shell.Command) bool {
			return runsAs(process, l) && matches(l.Args[1:], process.Argv[1:])
		})
	})
}
