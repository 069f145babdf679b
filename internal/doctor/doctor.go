// Package doctor checks guard's wiring, and proves with throw-away secrets that each layer works.
package doctor

import (
	"os"
	"strings"
	"syscall"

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
	Agent  string `json:"agent,omitempty"` // the program of the agent that it is about, if it is about one
}

// FromError is a failed check for an error whose further lines are hints.
func FromError(name string, err error, fix string) Check {
	detail, hints, ok := strings.Cut(err.Error(), "\n")
	if ok {
		fix = strings.ReplaceAll(hints, "\n", "; ")
	}
	return Check{Name: name, Status: Failed, Detail: detail, Fix: fix}
}

// Links warns of protected files that have other names, under which they stay readable.
func Links(dirs policy.Dirs, protected []policy.Match) (checks []Check) {
	for _, m := range protected {
		info, err := os.Stat(m.Path)
		if err != nil || !m.Kind.Unreadable() || !info.Mode().IsRegular() {
			continue
		}
		if info.Sys().(*syscall.Stat_t).Nlink > 1 {
			checks = append(checks, Check{
				Name:   "hard links",
				Status: Warning,
				Detail: dirs.Short(m.Path) + " is readable under any name that it has in another directory",
				Fix:    "find that name, and remove it: find / -xdev -samefile " + shell.Quote(m.Path),
			})
		}
	}
	return checks
}
