// Package doctor checks guard's wiring, and proves with throw-away secrets that each layer works.
package doctor

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"guard/hook/claude"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

// A Status is how a check came out.
type Status string

const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// A Check is one finding. Any but a good one comes with its fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// FromError is a failed check for an error whose further lines are hints.
func FromError(name string, err error, fix string) Check {
	detail, hints, ok := strings.Cut(err.Error(), "\n")
	if ok {
		fix = strings.ReplaceAll(hints, "\n", "; ")
	}
	return Check{name, Failed, detail, fix}
}

// Wiring checks Claude Code's settings for a project, and returns the wiring that it finds.
func Wiring(dirs policy.Dirs, project string) (checks []Check, wiring claude.Wiring) {
	const name = "wiring"
	var disabledIn string
	wired := false
	for _, file := range claude.Files(dirs, project) {
		short := dirs.Short(file)
		settings, err := claude.Read(file)
		if err != nil {
			checks = append(checks, FromError(name, err, "mend the file: Claude Code ignores all of it"))
			continue
		}
		if settings.DisableAllHooks != nil {
			if disabledIn = ""; *settings.DisableAllHooks {
				disabledIn = short
			}
		}
		w, found := settings.Wiring(dirs.Self)
		if settings.AllowManagedHooksOnly && !found {
			checks = append(checks, Check{name, Failed, short + " allows only managed hooks",
				"ask your administrator to add what guard install --dry-run prints"})
		}
		if !found {
			continue
		}
		install := "run " + w.InstallCommand(file)
		wired, wiring = true, w
		switch missing := settings.Missing(w); {
		case syscall.Access(w.Program, 1) != nil:
			checks = append(checks, Check{name, Failed, fmt.Sprintf("%s calls %s, which is not there", short, w.Program), install})
		case len(missing) > 0:
			checks = append(checks, Check{name, Failed, fmt.Sprintf("%s lacks %s", short, strings.Join(missing, ", ")), install})
		case !fsys.SameFile(w.Program, dirs.Self):
			checks = append(checks, Check{name, Warning, fmt.Sprintf("%s calls another guard, %s", short, w.Program), install + " to use this one"})
		default:
			checks = append(checks, Check{Name: name, Status: OK, Detail: short + " calls " + dirs.Short(w.Program)})
		}
	}
	if !wired {
		checks = append(checks, Check{name, Failed, "guard is not in Claude Code's settings", "run guard install"})
	}
	if disabledIn != "" {
		checks = append(checks, Check{name, Failed, disabledIn + " switches all hooks off", "remove disableAllHooks from that file"})
	}
	if err := claude.CheckVersion(claude.InstalledVersion()); err != nil {
		checks = append(checks, FromError("client", err, ""))
	}
	if syscall.Access(wiring.Program, 1) != nil {
		wiring.Program = dirs.Self
	}
	return checks, wiring
}

// Links warns of protected files that have other names, under which they stay readable.
func Links(dirs policy.Dirs, protected []policy.Match) (checks []Check) {
	for _, m := range protected {
		if info, err := os.Stat(m.Path); err == nil && m.Kind.Unreadable() && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1 {
			checks = append(checks, Check{"hard links", Warning, dirs.Short(m.Path) + " is readable under any name that it has in another directory",
				"find that name, and remove it: find / -xdev -samefile " + shell.Quote(m.Path)})
		}
	}
	return checks
}
