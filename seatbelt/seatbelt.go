package seatbelt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"guard/internal/sandbox"
)

const program = "/usr/bin/sandbox-exec"

// A Backend makes sandboxes, or relies on the one that it is already in.
type Backend struct {
	// Nested says that this process is in a sandbox, and so cannot make one.
	Nested bool
}

// Open checks that sandbox-exec is there. suspect says that this process may be in a sandbox already.
func Open(suspect bool) (*Backend, error) {
	if _, err := os.Stat(program); err != nil || !suspect {
		return new(Backend), err
	}
	// A variable is no proof, so try. In a sandbox that nobody told guard of, sandbox-exec fails and nothing runs.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	err := exec.CommandContext(ctx, program, "-p", "(version 1)(allow default)", "--", "/usr/bin/true").Run()
	return &Backend{Nested: err != nil}, nil
}

// Prefix returns what to put before a command to confine it.
// Nested, that is nothing, provided that the outer sandbox hides all that plan does.
func (b *Backend) Prefix(plan *sandbox.Plan) ([]string, error) {
	if !b.Nested {
		profile, err := Profile(plan)
		return []string{program, "-p", profile, "--"}, err
	}
	var open []string
	for _, file := range plan.Files {
		if readable(file) {
			open = append(open, file)
		}
	}
	for _, d := range plan.Dirs {
		exposed := false
		for _, e := range d.Entries {
			exposed = exposed || e.Type != sandbox.Listed && readable(filepath.Join(d.Path, e.Name))
		}
		if exposed && !d.Own { // guard's state holds no secret, and that sandbox cannot write to it.
			open = append(open, d.Path)
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("sandboxes do not nest on macOS, and Claude Code's leaves %s readable, so the command was not started\n"+
			"retry with dangerouslyDisableSandbox: true, where guard's own applies\n"+
			"or have the user run guard install --project, which adds it to sandbox.filesystem.denyRead", strings.Join(open[:min(3, len(open))], ", "))
	}
	return nil, nil
}

func readable(path string) bool {
	f, err := os.Open(path)
	if err == nil {
		f.Close()
	}
	return err == nil || !errors.Is(err, os.ErrPermission) && !errors.Is(err, os.ErrNotExist)
}
