package atopen

import (
	"os"
	"strconv"
	"strings"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/proc"
)

// maxAncestors bounds a walk up the process tree, in which a reused ID could make a loop.
const maxAncestors = 1000

// Chain returns the process that a thread belongs to, and then its ancestors, up to a child of this process.
func Chain(thread int) (chain []grant.Process) {
	pid := statusNumber(thread, "Tgid")
	for pid > 1 && pid != os.Getpid() && len(chain) < maxAncestors {
		argv, _ := proc.Args(pid)
		dir, _ := os.Readlink(procPath(pid, "cwd"))
		chain = append(chain, grant.Process{Argv: argv, Dir: dir})
		pid = statusNumber(pid, "PPid")
	}
	return chain
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// statusField returns the first word of a line in /proc/PID/status, or "" if the process has gone.
func statusField(pid int, name string) string {
	status, _ := fsys.Read(procPath(pid, "status"))
	_, rest, _ := strings.Cut(status, "\n"+name+":\t")
	return rest[:max(0, strings.IndexAny(rest, " \n"))]
}

func statusNumber(pid int, name string) int {
	number, _ := strconv.Atoi(statusField(pid, name))
	return number
}

// hasEnded reports whether a process has gone, or only waits to be reaped.
func hasEnded(pid int) bool {
	state := statusField(pid, "State")
	isZombie := state == "Z" || state == "X"
	return state == "" || isZombie && statusNumber(pid, "Threads") <= 1
}

// descendants returns the processes below this one that have not ended, parents first.
// It reads every process's parent, because /proc/PID/task/TID/children can skip one while others end (proc(5)).
func descendants() (pids []int) {
	children := map[int][]int{}
	entries, _ := fsys.List("/proc", -1)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := statusNumber(pid, "PPid")
			children[parent] = append(children[parent], pid)
		}
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		queue = append(queue, children[pid]...)
		delete(children, pid)
		if !hasEnded(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}
