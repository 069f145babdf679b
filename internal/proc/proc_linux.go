//go:build !simdarwin

package proc

import (
	"math"
	"os"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// Args returns a process's arguments, its own name first.
func Args(pid int) ([]string, error) {
	data, err := fsys.ReadUpTo("/proc/"+strconv.Itoa(pid)+"/cmdline", math.MaxInt64)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(data, "\x00"), "\x00"), nil
}

// Program returns a path that starts the program that a process is running.
func Program(pid int) (string, error) {
	return os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
}
