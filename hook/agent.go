package hook

import (
	"guard/internal/doctor"
	"guard/internal/install"
	"guard/internal/policy"
)

// An Agent is all that guard's commands need from the adapter of one coding agent.
type Agent interface {
	doctor.Agent
	// Answer is the agent's [Adapter].
	Answer(h *Hook, event []byte) (answer []byte, err error)
	// Install adds to a plan whatever leaves this guard, and no other, wired into the agent.
	Install(p *install.Plan, t install.Target) error
	// Uninstall adds to a plan whatever takes out exactly what Install added.
	Uninstall(p *install.Plan, t install.Target) error
}

// CheckWiring checks an agent whose main settings file calls the guard w. Whatever a new install of that same guard
// would change is missing or out of date.
func CheckWiring(a Agent, dirs policy.Dirs, file string, w doctor.Wired) doctor.Check {
	same := dirs
	same.Self = w.Program
	plan := install.Blank(same)
	if err := a.Install(plan, install.Target{StaticOnly: w.StaticOnly, ChecksOnly: true}); err != nil {
		return doctor.FromError(doctor.WiringCheck, err, "mend the file")
	}
	var missing []string
	for _, f := range plan.Files {
		if f.Changes() && f.Path == file {
			missing = append(missing, "some of guard's hooks")
		} else if f.Changes() {
			missing = append(missing, "what goes with it in "+dirs.Short(f.Path))
		}
	}
	reinstall := a.Profile().InstallCommand()
	if w.StaticOnly {
		reinstall += " " + install.StaticOnlyFlag
	}
	return w.Check(dirs, file, missing, reinstall)
}

// SwitchedOff is the failed check for a file in which a setting keeps the agent from calling guard.
func SwitchedOff(dirs policy.Dirs, file, setting string) doctor.Check {
	return doctor.Check{
		Name:   doctor.WiringCheck,
		Status: doctor.Failed,
		Detail: dirs.Short(file) + " switches guard's hooks off",
		Fix:    "remove " + setting + " from that file",
	}
}

// CheckHookFile is [CheckWiring] for an agent whose hooks are in such a file, and returns the guard that it calls.
func CheckHookFile(a Agent, dirs policy.Dirs, file install.HookFile) ([]doctor.Check, doctor.Wired) {
	program, staticOnly, err := file.Guard()
	w := doctor.Wired{Program: program, StaticOnly: staticOnly}
	switch {
	case err != nil:
		return []doctor.Check{doctor.FromError(doctor.WiringCheck, err, "mend the file")}, w
	case program == "":
		return nil, w
	}
	return []doctor.Check{CheckWiring(a, dirs, file.Path, w)}, w
}
