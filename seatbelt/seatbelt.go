package seatbelt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/sandbox"
)

// program is a variable only so that the linker can put a stand-in here, for tests on Linux.
var program = "/usr/bin/sandbox-exec"

// A Backend makes sandboxes, or relies on the one that it is already in.
type Backend struct {
	// Outer is the agent whose own sandbox this process is in, or nil. Inside one, no further sandbox can be made.
	Outer *agent.Profile
}

// Open returns the back end, or an error if sandbox-exec is missing.
// If an agent's sandbox is suspected, it finds out whether this process is in one by trying to make another.
// In a sandbox that the caller did not suspect, sandbox-exec fails later and no command runs.
func Open(suspected *agent.Profile) (*Backend, error) {
	if _, err := os.Stat(program); err != nil {
		return nil, err
	}
	if suspected == nil || canMakeSandbox() {
		return new(Backend), nil
	}
	return &Backend{Outer: suspected}, nil
}

func canMakeSandbox() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, program, "-p", "(version 1)(allow default)", "--", "/usr/bin/true").Run() == nil
}

// Name is for showing to the user; decide by [Backend.Capabilities].
func (*Backend) Name() string { return "seatbelt" }

// Detail tells the user how the back end works on this machine.
func (b *Backend) Detail() string {
	if b.Outer != nil {
		return b.Outer.Title + "'s own sandbox, checked before each command"
	}
	return "a profile for sandbox-exec"
}

// Capabilities says what the back end can do: it denies access by path, and has no side effects.
func (*Backend) Capabilities() sandbox.Capabilities { return sandbox.Capabilities{} }

// Prefix returns the arguments to put before a [Command] so that plan confines it.
// Inside an agent's sandbox it returns none, and fails unless the outer sandbox hides all that plan does.
func (b *Backend) Prefix(plan *sandbox.Plan) ([]string, error) {
	if b.Outer == nil {
		profile, err := Profile(plan)
		return []string{program, "-p", profile, "--"}, err
	}
	const mostShown = 3
	if paths := exposed(plan); len(paths) > 0 {
		return nil, fmt.Errorf(
			"sandboxes do not nest on macOS, and %s's leaves %s readable, so the command was not started\n%s",
			b.Outer.Title, strings.Join(paths[:min(mostShown, len(paths))], ", "), b.Outer.Sandbox.ExposedAdvice)
	}
	return nil, nil
}

// Command returns the arguments that have sandbox-exec start the program at path with all of env.
//
// System Integrity Protection removes the dynamic linker's variables when one of Apple's programs starts,
// and sandbox-exec is one. So env(1) sets them again inside the sandbox.
func Command(path string, env []string) []string {
	var removed []string
	for _, pair := range env {
		if strings.HasPrefix(pair, "DYLD_") || strings.HasPrefix(pair, "LD_LIBRARY_PATH=") {
			removed = append(removed, pair)
		}
	}
	if len(removed) == 0 || strings.Contains(path, "=") { // env would take that path for one more variable.
		return []string{path}
	}
	return slices.Concat([]string{"/usr/bin/env"}, removed, []string{path})
}

// exposed returns the files and directories that plan hides, but this process can read.
func exposed(plan *sandbox.Plan) (paths []string) {
	for _, file := range plan.Files {
		if readable(file) {
			paths = append(paths, file)
		}
	}
	for _, dir := range plan.Dirs {
		entryReadable := func(e sandbox.Entry) bool {
			return e.Type != sandbox.Listed && readable(filepath.Join(dir.Path, e.Name))
		}
		// guard's own state holds no secret, and the outer sandbox cannot write to it.
		if !dir.Own && slices.ContainsFunc(dir.Entries, entryReadable) {
			paths = append(paths, dir.Path)
		}
	}
	return paths
}

// readable reports whether path can be opened. An error that does not rule it out counts as yes.
func readable(path string) bool {
	fd, err := fsys.Open(path, unix.O_RDONLY|unix.O_NONBLOCK) // A FIFO must not make it wait.
	if err == nil {
		unix.Close(fd)
		return true
	}
	// Opening a socket fails before the sandbox is asked (vn_authorize_open_existing in XNU's bsd/vfs/vfs_subr.c).
	isSocket := errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENXIO)
	return !isSocket && !errors.Is(err, os.ErrPermission) && !errors.Is(err, os.ErrNotExist)
}
