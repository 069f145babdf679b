//go:build !simdarwin

package platform

import (
	"os"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// HasServer reports whether a process below this one listens on a TCP port.
func HasServer() bool {
	sockets := listeningSockets()
	children := processTree()
	queue := children[strconv.Itoa(os.Getpid())]
	for len(queue) > 0 {
		pid := queue[0]
		queue = append(queue[1:], children[pid]...)
		files, _ := fsys.List("/proc/"+pid+"/fd", -1)
		for _, f := range files {
			target, _ := os.Readlink("/proc/" + pid + "/fd/" + f.Name())
			if sockets[target] {
				return true
			}
		}
	}
	return false
}

// listeningSockets returns the TCP sockets that listen, as the links in /proc/PID/fd name them.
func listeningSockets() map[string]bool {
	const stateColumn, inodeColumn, listening = 3, 9, "0A"
	sockets := map[string]bool{}
	for _, table := range [...]string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := fsys.Read(table)
		for line := range strings.Lines(text) {
			columns := strings.Fields(line)
			if len(columns) > inodeColumn && columns[stateColumn] == listening {
				sockets["socket:["+columns[inodeColumn]+"]"] = true
			}
		}
	}
	return sockets
}

// processTree returns the ids of each process's children.
func processTree() map[string][]string {
	children := map[string][]string{}
	processes, _ := fsys.List("/proc", -1)
	for _, p := range processes {
		stat, _ := fsys.Read("/proc/" + p.Name() + "/stat")
		afterName := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]) // the state, the parent, ...
		if len(afterName) > 1 {
			parent := afterName[1]
			children[parent] = append(children[parent], p.Name())
		}
	}
	return children
}
