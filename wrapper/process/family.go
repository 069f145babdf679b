package process

import (
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// A Family is the supervisor's children, and the orphans that it adopts.
// It reaps every child of this process, so nothing else in the process may wait for one.
type Family struct {
	busy *sync.WaitGroup // counts one while there are children

	mu      sync.Mutex
	started map[int]*Process // those that have not ended, by id
	reaping bool
	frozen  bool   // see [Family.IgnoreSuspensions]
	marker  string // see [protocol.Address.Marker]; empty until a command has been given an address
}

// NewFamily returns a Family that keeps busy from reaching zero while it has members.
func NewFamily(busy *sync.WaitGroup) *Family {
	return &Family{busy: busy, started: map[int]*Process{}}
}

// Start forks the request's command from the calling thread, through launcher unless that is nil.
func (f *Family) Start(r *protocol.Request, launcher platform.Launcher) (*Process, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	pid, p, err := fork(r, launcher)
	if err != nil {
		return nil, err
	}
	f.started[pid] = p
	address := protocol.ParseAddress(environ.Get(r.Env, protocol.Variable))
	if f.marker == "" && address.Socket != "" {
		f.marker = address.Marker()
	}
	if !f.reaping {
		f.reaping = true
		f.busy.Go(f.reap)
	}
	return p, nil
}

// IgnoreSuspensions says that the supervisor is about to suspend every process, in order to end them all.
// Their callers must not take that for Ctrl-Z.
func (f *Family) IgnoreSuspensions() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.frozen = true
}

// Orphans returns the processes that commands have left behind.
func (f *Family) Orphans() ([]int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	isChildless := platform.AdoptsOrphans && !f.reaping
	if isChildless || f.marker == "" {
		return nil, nil
	}
	children, err := platform.Adopted(f.marker)
	return slices.DeleteFunc(children, func(pid int) bool { return f.started[pid] != nil }), err
}

// OutlastOrphans returns when the commands have left nothing running. It is for a kernel that does not give
// orphans to the supervisor. A background job needs the supervisor for its tools' credentials and for its pushes.
func (f *Family) OutlastOrphans() {
	const interval = 500 * time.Millisecond
	// One look could miss a process that forks and ends while the process table is read, so it takes two.
	for emptyLooks := 0; emptyLooks < 2; {
		orphans, _ := f.Orphans()
		if len(orphans) == 0 {
			emptyLooks++
			continue
		}
		emptyLooks = 0
		time.Sleep(interval)
	}
}

// reap passes on the events of the children, until there is none left.
func (f *Family) reap() {
	for done := false; !done; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		event := EventOf(status)
		f.mu.Lock()
		p := f.started[pid]
		if !event.Stopped {
			delete(f.started, pid)
		} else if f.frozen {
			p = nil
		}
		done = errors.Is(err, syscall.ECHILD) && len(f.started) == 0
		f.reaping = !done
		f.mu.Unlock()
		if p != nil {
			p.Events <- event
		}
	}
}
