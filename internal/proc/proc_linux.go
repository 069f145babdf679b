// Package proc looks at other processes.
package proc

import (
	"os"
	"strconv"
	"strings"
)

// Args returns a process's arguments, its own name first.
func Args(pid int) ([]string, error) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"), nil
}

// Program returns a path that starts the program that a process is running.
func Program(pid int) (string, error) {
	return os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
}
