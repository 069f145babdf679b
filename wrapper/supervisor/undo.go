package supervisor

import (
	"os"
	"slices"
	"time"

	"guard/internal/cmdline"
	"guard/internal/fsys"
	"guard/internal/redact"
	"guard/internal/undo"
	"guard/wrapper/environ"
	"guard/wrapper/process"
)

// A keeper keeps what the call destroys, for guard undo. A nil keeper keeps nothing.
type keeper struct {
	recorder *undo.Recorder
	observed bool // the back end reports the command's system calls
}

// startKeeping sets s.keeper, and has the call's sandboxes observed. Where they cannot be, it takes a snapshot.
// Files that are made after started count as the call's own.
func (s *supervisor) startKeeping(started time.Time) {
	c := s.call
	store := c.Engine.UndoStore()
	if !store.Enabled || !store.Writable() { // In an agent's own sandbox, the hook has taken a snapshot.
		return
	}
	o := c.Engine.UndoOptions("")
	o.Started, o.Protected = started, s.sandboxes.Protected
	o.Command = func() string {
		known := redact.Known(s.sandboxes.Protected(), append(os.Environ(), c.Withheld...))
		return redact.New(known).Text(c.Script.Source)
	}
	k := &keeper{recorder: store.Record(o), observed: s.backend.Observes()}
	s.keeper = k
	k.watchDisk()
	if k.observed {
		c.Observer = k.recorder
	} else {
		k.recorder.Snapshot(c.Script, s.sandboxes.Git(c.Env))
	}
}

// watchDisk has the store give way whenever the disk gets nearly full, for as long as the supervisor runs.
func (k *keeper) watchDisk() { time.AfterFunc(k.recorder.GiveWay(), k.watchDisk) }

// keep copies a protected file that the supervisor itself is about to replace, or to remove.
func (k *keeper) keep(path string, removes bool) {
	if k == nil {
		return
	}
	// Writing makes a copy. Removing alone would link the file, and guard may still write to it on its way out.
	k.recorder.Writing(undo.At(path), true)
	if removes {
		k.recorder.Removing(undo.At(path))
	}
}

// callReturns returns what the agent has to be told of the call. If the call has left processes
// in the background, the record stays open for what they destroy.
func (k *keeper) callReturns(family *process.Family) []string {
	if k == nil {
		return nil
	}
	k.recorder.NoteCall(k.observed)
	if orphans, err := family.Orphans(); err != nil || len(orphans) > 0 {
		k.compactLater()
		return k.recorder.Report()
	}
	return k.recorder.Close()
}

// compactLater compacts the store from time to time, while a process in the background keeps the record open.
// A database server may do that all day.
func (k *keeper) compactLater() {
	const interval = 30 * time.Second
	time.AfterFunc(interval, func() {
		k.recorder.Compact()
		k.compactLater()
	})
}

// close ends the record and compacts the store, once no process of the call is left. That can take seconds.
func (k *keeper) close() {
	if k != nil {
		k.recorder.Close()
		k.recorder.Compact()
	}
}

// keepEnvFile keeps the .env that guard env is about to change.
func (j *job) keepEnvFile(e cmdline.Env) {
	file, _ := e.Paths(j.request.Dir)
	if j.call.Policy.Judge(file).Class.IsDotenv() {
		real, _ := fsys.Resolve(file)
		j.keeper.keep(real, false)
	}
}

// undoCommand runs guard undo outside the sandbox, where it can read the store, and tells it
// to write only what the sandbox that asked could write.
func (j *job) undoCommand() (*process.Process, error) {
	r := j.request
	flags := []string{cmdline.ConfinedFlag}
	if j.sender != nil {
		for _, path := range j.sender.ReadOnly() {
			flags = append(flags, "--read-only", path)
		}
	}
	r.Argv = slices.Insert(r.Argv, 2, flags...)
	// If the working directory has been deleted, only PWD still names it.
	r.Program, r.Env = j.call.Policy.Self, environ.With(j.call.Env, "PWD="+environ.Get(r.Env, "PWD"))
	return startOutside(j.first, r)
}
