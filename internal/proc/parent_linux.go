package proc

import (
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// Parent returns the id of a process's parent.
func Parent(pid int) (int, error) {
	status, err := fsys.Read("/proc/" + strconv.Itoa(pid) + "/status")
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(status, "\nPPid:\t")
	parent, _, _ := strings.Cut(rest, "\n")
	return strconv.Atoi(parent)
}
