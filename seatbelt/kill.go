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
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/sandbox"
)

// Seatbelt cannot ask the supervisor about an open, but a deny can kill the process that makes it.
// No profile is known to combine that with exceptions for programs, so it is used only where a probe has passed.

// killRule writes the rule that kills a process as it opens one of the files, unless it is a walker.
// It has to follow the plain deny of those files, which is what a walker then gets.
func (p *profile) killRule(files []string) {
	if len(files) == 0 {
		return
	}
	const namesPerPattern = 40 // A string may not be much longer.
	filters := []string{"(require-any " + strings.Join(p.literals(files), " ") + ")"}
	for names := range slices.Chunk(programs.AlwaysWalk(), namesPerPattern) {
		filters = append(filters, fmt.Sprintf(`(require-not (process-path-regex #"/(%s)$"))`, strings.Join(names, "|")))
	}
	all := "(require-all " + strings.Join(filters, " ") + ")"
	p.rule("deny", "file-read-data (with send-signal SIGKILL)", []string{all})
}

// CanKill reports whether this Mac enforces [sandbox.Plan.Fatal]. It tries that once for each version of the system,
// and keeps the result in cacheDir.
func (b *Backend) CanKill(cacheDir string) bool {
	var system unix.Utsname
	if b.Outer != nil || unix.Uname(&system) != nil {
		return false
	}
	version, cache := unix.ByteSliceToString(system.Version[:]), filepath.Join(cacheDir, "seatbelt-kill")
	known, _ := fsys.Read(cache)
	if result, current := strings.CutPrefix(known, version+"\n"); current {
		return result == "true"
	}
	works := probeKill()
	if os.MkdirAll(cacheDir, 0o700) == nil {
		_ = fsys.WriteCache(cache, fmt.Appendf(nil, "%s\n%t", version, works))
	}
	return works
}

// probeKill reports whether, under a real profile, cat is killed at a fatal file and reads another,
// while grep is only refused.
func probeKill() bool {
	dir, err := os.MkdirTemp("", "guard-probe-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir)
	dir, _ = fsys.Resolve(dir)
	fatal, other := filepath.Join(dir, "fatal"), filepath.Join(dir, "other")
	text, err := Profile(&sandbox.Plan{Files: []string{fatal}, Fatal: []string{fatal}})
	if errors.Join(err, os.WriteFile(fatal, []byte("x"), 0o600), os.WriteFile(other, []byte("x"), 0o600)) != nil {
		return false
	}
	run := func(argv ...string) (status int, killed bool) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, append([]string{"-p", text, "--"}, argv...)...)
		_ = cmd.Run()
		if cmd.ProcessState == nil || ctx.Err() != nil {
			return -1, false
		}
		wait, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		return cmd.ProcessState.ExitCode(), wait.Signaled() && wait.Signal() == syscall.SIGKILL
	}
	if _, killed := run("/bin/cat", fatal); !killed {
		return false
	}
	const grepError = 2
	control, _ := run("/bin/cat", other)
	walker, _ := run("/usr/bin/grep", "x", fatal)
	return control == 0 && walker == grepError
}
