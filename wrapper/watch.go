package wrapper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/policy"
	"guard/internal/redact"
)

// An editor saves a file by replacing it, and a mask goes with the file that it was mounted on.
// So for as long as commands run, the supervisor watches for saves and masks the new file.

// watchDelay spares the many commands that are over at once.
const watchDelay = 10 * time.Millisecond

func (s *supervisor) watchSoon() {
	time.AfterFunc(watchDelay, func() {
		const pollInterval = 200 * time.Millisecond
		n, err := newNotifier(s.watchedDirs())
		for {
			s.restrict(func(string) bool { return true })
			s.forget()
			if err == nil {
				break
			}
			time.Sleep(pollInterval) // The user has run out of watches.
		}
		s.mu.Lock()
		s.notifier = n
		s.mu.Unlock()
		for {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(n.fd), Events: unix.POLLIN}}, -1)
			s.catchUp()
		}
	})
}

func (s *supervisor) watchedDirs() []string {
	dirs := append([]string{s.dir}, s.scope.Projects...)
	for _, m := range s.protected() {
		real, _ := policy.Resolve(m.Path)
		dirs = append(dirs, filepath.Dir(real))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// catchUp deals with the saves that have happened so far.
func (s *supervisor) catchUp() {
	s.catching.Lock()
	defer s.catching.Unlock()
	s.mu.Lock()
	n := s.notifier
	s.mu.Unlock()
	if n == nil {
		return
	}
	paths, all := n.saved()
	if len(paths) == 0 {
		return
	}
	if s.restrict(func(path string) bool { return all || slices.Contains(paths, path) }) {
		s.forget()
	}
	for _, path := range slices.Compact(paths) {
		// A new .env may be the command's own work, which it has to be able to finish.
		// Its values are redacted at once, and it is unreadable from the next command on.
		if class := s.policy.Classify(filepath.Base(path)); class.IsDotenv() {
			s.know(redact.Known([]policy.Match{policy.ProjectFile(path, class)}, nil))
		}
	}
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
		_ = b.cell.Restrict(files, slices.DeleteFunc(slices.Clone(b.plan.ReadOnly), kept)) // Redaction is behind it.
	}
	return secrets
}

// hideEverywhere masks a file in every running box.
func (s *supervisor) hideEverywhere(path string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.boxes {
		err = errors.Join(err, b.cell.Restrict([]string{path}, nil))
	}
	return err
}

// learn protects a file that the supervisor has written, in the boxes that it makes from now on.
func (s *supervisor) learn(path string, class policy.Class) {
	content, _ := policy.Read(path)
	m := policy.ProjectFile(path, class)
	s.mu.Lock()
	s.secrets = slices.DeleteFunc(slices.Clone(s.secrets), func(old policy.Match) bool { return old.Path == path })
	if class.HoldsSecret(content) {
		s.secrets = append(s.secrets, m)
	} else {
		for _, b := range s.boxes {
			b.plan.Files = slices.DeleteFunc(b.plan.Files, func(file string) bool { return file == path })
		}
	}
	s.mu.Unlock()
	s.know(redact.Known([]policy.Match{m}, nil))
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
	s.mu.Lock()
	read := s.valuesRead
	s.mu.Unlock()
	if !read {
		s.know(redact.Known(s.protected(), append(os.Environ(), s.withheld...)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.valuesRead = true; s.redactor == nil {
		s.redactor = redact.New(s.known)
	}
	return s.redactor
}
