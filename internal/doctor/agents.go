package doctor

import (
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/policy"
)

// An Agent is the part of an agent's adapter that doctor needs.
type Agent interface {
	Profile() *agent.Profile
	// Wiring checks how the agent calls guard in a project. Where it does not, [Wired.Program] is empty.
	Wiring(dirs policy.Dirs, project string) ([]Check, Wired)
	// ShellEvent returns the arguments and the input with which the agent calls guard before it runs a command in dir.
	ShellEvent(dir, command string) (args []string, event string)
	// ShellScript returns the script that the agent gives its shell after the hook's answer, or "" after a denial.
	ShellScript(hookOutput string) (string, error)
}

// Wired is the guard that an agent calls.
type Wired struct {
	Program    string
	StaticOnly bool
}

// WiringCheck is the name of the checks of an agent's settings.
const WiringCheck = "wiring"

// Check judges the wiring in one settings file, which lacks the parts that missing names.
// reinstall is the command that writes it again.
func (w Wired) Check(dirs policy.Dirs, file string, missing []string, reinstall string) Check {
	check := Check{Name: WiringCheck, Status: Failed, Fix: "run " + reinstall}
	name := dirs.Short(file)
	switch {
	case !isExecutable(w.Program):
		check.Detail = name + " calls " + w.Program + ", which is not there"
	case len(missing) > 0:
		check.Detail = name + " lacks " + strings.Join(missing, ", ")
	case !fsys.SameFile(w.Program, dirs.Self):
		check.Status, check.Detail = Warning, name+" calls another guard, "+w.Program
		check.Fix += " to use this one"
	default:
		check.Status, check.Detail, check.Fix = OK, name+" calls "+dirs.Short(w.Program), ""
	}
	return check
}

func isExecutable(path string) bool { return unix.Access(path, unix.X_OK) == nil }

// IsPresent reports whether the user seems to have an agent: its program is on the PATH, or its directory exists.
func IsPresent(dirs policy.Dirs, a *agent.Profile) bool {
	_, err := exec.LookPath(a.Program)
	return err == nil || fsys.IsDir(dirs.AgentDir(a))
}

// A Setup is one agent with the guard that it calls, or else with this one.
type Setup struct {
	Agent Agent
	Wired
}

// CheckAgents checks the wiring of some agents, and returns those that the self-test should try.
// At least one has to be wired: if none is, the first fails. Any other that is present and not wired is a warning.
func CheckAgents(dirs policy.Dirs, project string, agents []Agent) ([]Check, []Setup) {
	reports := make([][]Check, len(agents))
	setups := make([]Setup, len(agents))
	for i, a := range agents {
		setups[i].Agent = a
		reports[i], setups[i].Wired = a.Wiring(dirs, project)
	}
	noneWired := !slices.ContainsFunc(setups, func(s Setup) bool { return s.Program != "" })

	var checks []Check
	var tried []Setup
	for i, s := range setups {
		profile := s.Agent.Profile()
		notWired := Check{
			Name:   WiringCheck,
			Status: Warning,
			Detail: "guard is not in " + profile.Title + "'s settings",
			Fix:    "run " + profile.InstallCommand(),
		}
		report := reports[i]
		switch required := noneWired && i == 0; {
		case required:
			notWired.Status = Failed
			report = append(report, notWired)
			fallthrough
		case s.Program != "":
			if !isExecutable(s.Program) {
				s.Program = dirs.Self
			}
			tried = append(tried, s)
		case IsPresent(dirs, profile):
			report = []Check{notWired}
		default:
			report = nil
		}
		checks = append(checks, about(profile, report)...)
	}
	return checks, tried
}

// about marks checks as being those of one agent.
func about(a *agent.Profile, checks []Check) []Check {
	for i := range checks {
		checks[i].Agent = a.Program
	}
	return checks
}
