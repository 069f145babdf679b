package claude

import (
	"cmp"
	"runtime"

	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/policy"
)

// managedDir holds the administrator's settings. Their hooks run whatever a user, a project or a flag says.
func managedDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

func isManaged(path string) bool { return fsys.Within(path, managedDir()) }

// ManagedFile is guard's own file among the managed settings. The client merges it with the administrator's others.
func ManagedFile() string { return managedDir() + "/managed-settings.d/50-guard.json" }

// ManagedSettings returns the content of [ManagedFile]. The file is guard's alone, so it needs no receipt.
func ManagedSettings(dirs policy.Dirs, w Wiring) ([]byte, error) {
	file := &install.File{Path: ManagedFile()}
	err := Install(&install.Plan{Dirs: dirs, Files: []*install.File{file}}, file.Path, w)
	return file.New, err
}

// checkManaged checks that no user can change the managed wiring in file, or the program that it calls.
func checkManaged(file string, w Wiring) doctor.Check {
	const name = "managed"
	if err := cmp.Or(install.CheckRootOnly(file), install.CheckRootOnly(w.Program)); err != nil {
		return doctor.FromError(name, err, "run "+w.InstallCommand(file))
	}
	return doctor.Check{Name: name, Status: doctor.OK, Detail: "only root can change " + w.Program + " and its wiring"}
}

// wiredTwice is the warning for a user who had installed guard before the administrator did.
func wiredTwice() doctor.Check {
	return doctor.Check{
		Name:   doctor.WiringCheck,
		Status: doctor.Warning,
		Detail: "guard is in the managed settings and in your own, so each call is checked twice",
		Fix:    "run guard uninstall, which leaves the managed settings alone",
	}
}
