//go:build darwin || simdarwin

package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func readProcArgs(pid int) (procArgs, error) {
	data, err := sysctlProcArgs(pid)
	if err != nil {
		return procArgs{}, err
	}
	return parseProcArgs(data)
}

// Args returns a process's arguments, its own name first.
func Args(pid int) ([]string, error) {
	p, err := readProcArgs(pid)
	return p.args, err
}

// Program returns an absolute path that starts the program that a process is running. It can be a symlink.
// A program that was started by a relative path is looked for from this process's working directory.
func Program(pid int) (string, error) {
	p, err := readProcArgs(pid)
	if err != nil {
		return "", err
	}
	return filepath.Abs(p.program)
}

// LeftBehind returns the running processes that a subreaper would have adopted, had this process been one.
// One that has left the session is found only if its environment has an entry that starts with marker.
func LeftBehind(marker string) ([]int, error) {
	table, err := processTable()
	if err != nil {
		return nil, err
	}
	marked := func(pid int) bool {
		p, _ := readProcArgs(pid) // A process that has just ended has no variables.
		return slices.ContainsFunc(p.env, func(pair string) bool { return strings.HasPrefix(pair, marker) })
	}
	return leftBehind(table, os.Getpid(), marked), nil
}
