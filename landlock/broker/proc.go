//go:build linux

package broker

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"guard/landlock/seccomp"
)

// Landlock keeps a command out of the private /proc files of processes outside its sandbox, such as environ and mem.
// The broker is outside that Landlock domain, so it has to make the same check for what it opens.

// publicProcFiles are the entries of /proc/PID that may be read of any process. ps and top need them.
var publicProcFiles = [...]string{
	"cgroup", "children", "cmdline", "comm", "cpuset", "gid_map", "limits", "loginuid", "mountinfo", "mounts", "net",
	"oom_adj", "oom_score", "oom_score_adj", "schedstat", "sessionid", "stat", "statm", "status", "task", "uid_map",
	"wchan",
}

// mayOpenInProc reports whether the task may open a file on procfs.
func (w *worker) mayOpenInProc(path string, writes bool) bool {
	pid, rest, ofProcess := seccomp.SplitProcPath(path)
	if !ofProcess {
		// In a procfs that is mounted elsewhere, the path does not tell whose file this is.
		return path == "/proc" || strings.HasPrefix(path, "/proc/")
	}
	name, _, _ := strings.Cut(rest, "/")
	public := name == "" || slices.Contains(publicProcFiles[:], name)
	return public && !writes || w.inSameSandbox(w.task, pid)
}

// inSameSandbox reports whether a process is in the task's sandbox.
//
// All descendants of one child of the supervisor are in one sandbox. A sandbox can have several such children,
// because the supervisor adopts orphans. Those are recognised by having made a call to this broker.
func (b *Broker) inSameSandbox(task *seccomp.Task, pid string) bool {
	top := topAncestor(pid)
	return top != "" && (top == topAncestor(task.ProcName()) || b.callers.has(top))
}

// topAncestor returns the child of the supervisor that a process is, or descends from. It returns "" if there is none.
func topAncestor(pid string) string {
	const maxDepth = 1000
	supervisor := strconv.Itoa(os.Getpid())
	for range maxDepth {
		status := seccomp.ReadStatus(pid)
		parent, process := status.Fields("PPid"), status.Fields("Tgid")
		if len(parent) != 1 || len(process) != 1 {
			break
		}
		if parent[0] == supervisor {
			return process[0]
		}
		pid = parent[0]
	}
	return ""
}

// A callerLog remembers which threads have made a call to the broker.
type callerLog struct {
	mu     sync.Mutex
	seenAt map[uint32]uint64 // by thread ID, in the unit of [seccomp.StatStartTime]
}

func (l *callerLog) record(tid uint32) {
	const nanosecondsPerTick = 1e7
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seenAt[tid] = uint64(now.Nano() / nanosecondsPerTick)
}

// has reports whether a process has made a call. One that started after the call has only been given the same ID.
func (l *callerLog) has(pid string) bool {
	id, _ := strconv.ParseUint(pid, 10, 32)
	l.mu.Lock()
	seenAt, seen := l.seenAt[uint32(id)]
	l.mu.Unlock()
	if !seen {
		return false
	}
	started, err := seccomp.ReadStat(pid, seccomp.StatStartTime)
	return err == nil && started <= seenAt
}
