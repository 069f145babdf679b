package proc

// A process is one row of the kernel's process table.
type process struct {
	pid, parent, session int
	started              int64 // in nanoseconds, from any fixed time
}

// leftBehind returns the topmost of the processes that descended from self, and no longer do because a parent ended.
//
// The kernel keeps no record of that, so a process counts if it is younger than self and either has stayed
// in self's session while its parent is outside it, or is marked by a variable that it inherited.
func leftBehind(table []process, self int, marked func(pid int) bool) (pids []int) {
	byPID := make(map[int]process, len(table))
	for _, p := range table {
		byPID[p.pid] = p
	}
	me := byPID[self]
	counts := map[int]bool{}
	for _, p := range table {
		isOlder := p.started < me.started || p.started == me.started && p.pid < self
		if isOlder || descends(byPID, p, self) {
			continue
		}
		orphanInSession := p.session == me.session && byPID[p.parent].session != me.session
		counts[p.pid] = orphanInSession || marked(p.pid)
	}
	for _, p := range table {
		if counts[p.pid] && !counts[p.parent] {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// descends reports whether p is the process ancestor or is below it.
func descends(byPID map[int]process, p process, ancestor int) bool {
	for range len(byPID) { // The bound is for a table in which a reused id has made a loop.
		if p.pid == ancestor {
			return true
		}
		parent, listed := byPID[p.parent]
		if !listed {
			break
		}
		p = parent
	}
	return false
}
