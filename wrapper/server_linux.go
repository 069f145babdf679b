//go:build !simdarwin

package wrapper

import (
	"os"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// hasServer reports whether a process below the supervisor listens on a TCP port.
func hasServer() bool {
	const stateColumn, inodeColumn, listening = 3, 9, "0A"
	sockets := map[string]bool{}
	for _, table := range [...]string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := fsys.Read(table)
		for line := range strings.Lines(text) {
			if columns := strings.Fields(line); len(columns) > inodeColumn && columns[stateColumn] == listening {
				sockets["socket:["+columns[inodeColumn]+"]"] = true
			}
		}
	}
	children := map[string][]string{}
	processes, _ := fsys.List("/proc", -1)
	for _, p := range processes {
		stat, _ := fsys.Read("/proc/" + p.Name() + "/stat")
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			children[fields[1]] = append(children[fields[1]], p.Name())
		}
	}
	for queue := children[strconv.Itoa(os.Getpid())]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		files, _ := fsys.List("/proc/"+queue[0]+"/fd", -1)
		for _, f := range files {
			if target, _ := os.Readlink("/proc/" + queue[0] + "/fd/" + f.Name()); sockets[target] {
				return true
			}
		}
	}
	return false
}
