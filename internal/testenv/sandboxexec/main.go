//go:build linux

// Command sandboxexec stands in for macOS's sandbox-exec in tests on Linux:
//
//	sandbox-exec -p PROFILE -- COMMAND...
//
// It reads the paths out of a profile that package seatbelt wrote, enforces them with mounts,
// and becomes the command. It shows that guard drives sandbox-exec correctly, not what Seatbelt does.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"guard/internal/sandbox"
	"guard/landlock"
)

// inNamespace takes the place of -p when this program starts itself again.
const inNamespace = "-in-namespace"

func main() {
	const statusOSError = 71
	fmt.Fprintln(os.Stderr, "sandbox-exec:", run())
	os.Exit(statusOSError)
}

func run() error {
	if os.Args[1] != inNamespace {
		// A Go program cannot enter a user namespace itself, and the process id has to stay the same.
		argv := []string{"unshare", "--mount", "--propagation=unchanged"}
		if os.Geteuid() != 0 {
			argv = append(argv, "--map-current-user", "--keep-caps")
		}
		argv = slices.Concat(argv, []string{os.Args[0], inNamespace}, os.Args[2:])
		return syscall.Exec("/usr/bin/unshare", argv, os.Environ())
	}
	backend, err := landlock.Open(true)
	if err != nil {
		return err
	}
	dir, _ := syscall.Getwd()
	command := os.Args[4:]
	program, err := exec.LookPath(command[0])
	if err != nil {
		return err
	}
	// System Integrity Protection takes these variables from Apple's own programs.
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "DYLD_") })
	_, err = backend.Enter(planOf(os.Args[2]), func() error {
		_ = syscall.Chdir(dir) // The command stays in a directory that has been deleted.
		err := syscall.Exec(program, command, env)
		if errors.Is(err, syscall.ENOEXEC) {
			err = syscall.Exec("/bin/sh", append([]string{"sh"}, command...), env) // as execvp does
		}
		return err
	})
	return err
}

func planOf(profile string) *sandbox.Plan {
	literal := regexp.MustCompile(`^  \(literal "(.*)"\)+$`)
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`)
	plan := new(sandbox.Plan)
	var rule string
	for line := range strings.SplitSeq(profile, "\n") {
		if strings.HasPrefix(line, "(") {
			rule = line
		}
		match := literal.FindStringSubmatch(line)
		if match == nil || strings.HasPrefix(match[1], "/System/") {
			continue
		}
		switch path := unescape.Replace(match[1]); {
		case strings.HasPrefix(rule, "(deny file-read-data"):
			plan.Hide(path, true)
		case strings.HasPrefix(rule, "(deny file-write*"):
			plan.Freeze(path)
		case strings.HasPrefix(rule, "(allow file-write*"):
			plan.Writable = append(plan.Writable, path)
		case rule == "(deny file-write-unlink":
			if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
				plan.Pin(path)
			}
		}
	}
	return plan
}
