package atopen

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/proc"
	"guard/internal/programs"
)

// These are how long a stop waits for programs to clear up, before it kills them.
const (
	hookManagerGrace = 20 * time.Second
	gitGrace         = 5 * time.Second
	killGrace        = 5 * time.Second
)

// Stop ends every process below this one, which has to be a subreaper. opener is the thread that waits in an open.
//
// When Stop returns, no process can do any more of its work, and the open may be answered. That has to come before
// finish, which waits until all have gone: a thread that waits for FUSE cannot die until it has its answer.
//
// Nearly everything is killed outright, because a handler or a trap would be the program's next line.
// Two kinds of program are left to clear up first. A hook manager has the user's unstaged changes to bring back,
// and git has lock files to remove.
func Stop(opener int) (finish func()) {
	openerPID := statusNumber(opener, "Tgid")
	var hookManagers, gits []int
	for _, pid := range freeze() {
		argv, _ := proc.Args(pid)
		switch name, _ := programOf(argv); {
		case isGit(name):
			gits = append(gits, pid)
		case programs.HookManagers.Has(name) && pid != openerPID:
			hookManagers = append(hookManagers, pid)
		default:
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
	// git's handler runs as soon as git is continued. It removes the locks, and ends git by the same signal.
	signalAll(gits, unix.SIGTERM)
	return func() {
		// git commit goes last, because a hook manager may work on its temporary index.
		signalAll(hookManagers, unix.SIGINT)
		continueAndWait(hookManagers, hookManagerGrace)
		continueAndWait(gits, gitGrace)
		waitUntil(killGrace, func() bool {
			left := descendants()
			signalAll(left, unix.SIGKILL)
			return len(left) == 0
		})
	}
}

// Kill ends the process that a thread belongs to. It is for an open that comes while a call is being stopped.
func Kill(thread int) {
	pid := statusNumber(thread, "Tgid")
	argv, _ := proc.Args(pid)
	switch name, _ := programOf(argv); {
	case pid <= 1:
	case isGit(name):
		_ = unix.Kill(pid, unix.SIGTERM)
	default:
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

func isGit(name string) bool { return name == "git" || strings.HasPrefix(name, "git-") }

// freeze suspends every process below this one, and returns them.
// If they were killed one by one, a shell could see its child end, or a pipe's reader its input, and act on that.
func freeze() (frozen []int) {
	const maxRounds = 100 // A round finds only what was forked during the one before.
	for range maxRounds {
		fresh := slices.DeleteFunc(descendants(), func(pid int) bool { return slices.Contains(frozen, pid) })
		if len(fresh) == 0 {
			break
		}
		signalAll(fresh, unix.SIGSTOP)
		frozen = append(frozen, fresh...)
	}
	return frozen
}

func signalAll(pids []int, signal unix.Signal) {
	for _, pid := range pids {
		_ = unix.Kill(pid, signal)
	}
}

func continueAndWait(pids []int, grace time.Duration) {
	signalAll(pids, unix.SIGCONT)
	waitUntil(grace, func() bool {
		pids = slices.DeleteFunc(pids, hasEnded)
		return len(pids) == 0
	})
}

func waitUntil(limit time.Duration, done func() bool) {
	for end := time.Now().Add(limit); !done() && time.Now().Before(end); {
		time.Sleep(2 * time.Millisecond)
	}
}
