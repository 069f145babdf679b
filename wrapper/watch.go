package wrapper

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"guard/internal/announce"
	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/internal/sandbox"
)

// An editor saves a file by replacing it, and a mask goes with the file that it was mounted on.
// So for as long as commands run, the supervisor watches for saves and masks the new file.

// watchDelay puts off watching, so that the many commands that end at once do not pay for it.
const watchDelay = 10 * time.Millisecond

// watchSoon starts to watch for saves after watchDelay: with inotify if it can, and otherwise by polling.
func (s *supervisor) watchSoon() {
	time.AfterFunc(watchDelay, func() {
		const pollInterval = 200 * time.Millisecond
		s.onStarted()
		go s.watchStores()
		n, err := newNotifier(s.watchedDirs())
		for {
			s.writes().CatchUp()
			s.restrict(func(string) bool { return true })
			s.forget()
			if err == nil {
				break
			}
			time.Sleep(pollInterval) // on macOS, or when the user has run out of watches
		}
		s.mu.Lock()
		s.notifier = n
		s.mu.Unlock()
		for {
			_, _ = ready(n.fd, false, -1)
			s.catchUp()
		}
	})
}

// watchStores protects the logins that the user makes while a server runs. They can appear in too many places to watch.
func (s *supervisor) watchStores() {
	const interval = 500 * time.Millisecond
	for range time.Tick(interval) {
		s.writes().CatchUp() // in case the state directory could not be watched
		known := s.protected()
		isNew := func(m policy.Match) bool { return !slices.Contains(known, m) }
		if slices.ContainsFunc(s.policy.Existing(), isNew) && s.onlyServing() {
			s.refreshStores()
		}
	}
}

// onlyServing reports whether a new secret can be hidden from the commands that are running.
// A set-up script may have written the file itself, and has to be able to finish it. A server has not.
func (s *supervisor) onlyServing() bool {
	s.mu.Lock()
	returned := s.returned
	s.mu.Unlock()
	return returned || hasServer()
}

// follow protects secret files under the paths that they have after a directory was moved.
// It is called with s.catching held.
func (s *supervisor) follow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.secrets
	s.secrets = discover.Relocate(s.policy, s.dir, before)
	if slices.Equal(before, s.secrets) {
		return
	}
	for _, m := range s.secrets {
		if slices.Contains(before, m) {
			continue
		}
		s.hideInBoxes(m)
		s.valuesRead = false
		if s.notifier != nil {
			s.notifier.watch(filepath.Dir(m.Path))
		}
	}
}

func (s *supervisor) watchedDirs() []string {
	dirs := slices.Concat([]string{s.dir, s.policy.State}, s.scope.Projects, s.suspectDirs)
	for _, m := range s.protected() {
		real, _ := fsys.Resolve(m.Path)
		dirs = append(dirs, filepath.Dir(real))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// catchUp masks the files that have been saved or announced so far, and learns their values.
func (s *supervisor) catchUp() {
	s.catching.Lock()
	defer s.catching.Unlock()
	s.mu.Lock()
	var paths []string
	var all bool
	if s.notifier != nil {
		paths, all = s.notifier.saved()
	}
	s.mu.Unlock()
	if len(paths) == 0 {
		return
	}
	if all || slices.Contains(paths, announce.Journal(s.policy.State)) {
		s.writes().CatchUp()
	}
	secretSaved := s.restrict(func(path string) bool { return all || slices.Contains(paths, path) })
	if secretSaved {
		s.follow() // The path of a save is the one that its directory had when it was first watched.
		s.forget()
	}
	for _, path := range slices.Compact(paths) {
		class := s.policy.Classify(filepath.Base(path))
		if !class.IsDotenv() || fsys.IsTemp(path) || s.policy.Exempt(path) {
			continue
		}
		if content, _ := fsys.Read(path); !class.HoldsSecret(content) {
			continue
		}
		m := discover.Found(path, class)
		s.know(redact.Known([]policy.Match{m}, nil))
		s.mu.Lock()
		isNew := !slices.ContainsFunc(s.secrets, func(old policy.Match) bool { return old.Path == path })
		s.mu.Unlock()
		if isNew && s.onlyServing() {
			s.add(m)
		}
	}
}

// add protects one more path, in the running boxes too.
func (s *supervisor) add(m policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Kind == policy.Project {
		s.secrets = append(slices.Clip(s.secrets), m)
	}
	s.hideInBoxes(m)
}

// hideInBoxes masks m in each running box that has no grant for it. It is called with s.mu held.
func (s *supervisor) hideInBoxes(m policy.Match) {
	var plan sandbox.Plan
	plan.Hide(m.Path, false)
	paths := plan.Files
	for _, dir := range plan.Dirs {
		paths = append(paths, dir.Path)
	}
	for _, b := range s.boxes {
		if !b.opens(m) {
			b.plan.Files = append(b.plan.Files, paths...)
			_ = b.cell.Restrict(paths, nil) // If this fails, the values are still redacted from output.
		}
	}
}

// refreshStores looks for the credential stores again, and returns them.
func (s *supervisor) refreshStores() []policy.Match {
	now := s.policy.Existing()
	s.mu.Lock()
	before := s.fixed
	s.fixed = now
	s.mu.Unlock()
	for _, m := range now {
		if m.Kind == policy.Store && !slices.Contains(before, m) {
			s.add(m)
			s.forget()
		}
	}
	return now
}

// restrict applies again, in every box, what its plan says of the paths that were replaced.
// It reports whether one of them holds secrets.
func (s *supervisor) restrict(replaced func(path string) bool) (secrets bool) {
	kept := func(path string) bool { return !replaced(path) }
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		files := slices.DeleteFunc(slices.Clone(b.plan.Files), kept)
		secrets = secrets || len(files) > 0
		for _, v := range b.plan.Views {
			if replaced(v.Path) && (b.script == nil || v.Path != b.script.Path) {
				files, secrets = append(files, v.Path), true
			}
		}
		readOnly := slices.DeleteFunc(slices.Clone(b.plan.ReadOnly), kept)
		_ = b.cell.Restrict(files, readOnly) // If this fails, the values are still redacted from output.
	}
	return secrets
}

// know adds values to redact. An old value stays a secret after its file has changed.
func (s *supervisor) know(values []redact.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range values {
		if !s.isKnown[v.Text] {
			s.isKnown[v.Text], s.known, s.redactor = true, append(s.known, v), nil
		}
	}
}

// forget has the protected files read again before more output is passed on.
func (s *supervisor) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.valuesRead = false
}

// currentRedactor knows every secret saved so far. A command that prints nothing never pays for one.
func (s *supervisor) currentRedactor() *redact.Redactor {
	s.catchUp()
	s.refreshValues(func() []redact.Value { return redact.Known(s.protected(), append(os.Environ(), s.withheld...)) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.redactor == nil {
		s.redactor = redact.New(s.known)
	}
	return s.redactor
}

// refreshValues adds the values that read returns, if a protected file may have changed since the last call.
func (s *supervisor) refreshValues(read func() []redact.Value) {
	s.catching.Lock() // The other output stream has to wait until the values are known.
	defer s.catching.Unlock()
	s.mu.Lock()
	current := s.valuesRead
	s.valuesRead = true // It is set before the read, so that a forget during the read stands.
	s.mu.Unlock()
	if !current {
		s.know(read())
	}
}
