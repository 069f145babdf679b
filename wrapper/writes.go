package wrapper

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"guard/internal/announce"
	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/redact"
)

// The board belongs to the supervisor, of which a process has at most one.
var (
	board     announce.Board
	boardOnce sync.Once
)

// writes returns the board on which guard's own writes of secret files are announced, this supervisor's and others'.
// Its methods call back into s, so they must be called without s.mu held.
func (s *supervisor) writes() *announce.Board {
	boardOnce.Do(func() { board.State, board.Mask, board.Learn = s.policy.State, s.maskReplacement, s.learn })
	return &board
}

// maskReplacement masks temp, which is about to become path, in each running box that has no grant for path.
func (s *supervisor) maskReplacement(path, temp string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.boxes) == 0 {
		return nil
	}
	// A grant may name the file by a symlink that leads to it.
	real, _ := fsys.Resolve(path)
	aliases := []policy.Match{policy.ProjectFile(path, s.policy.Classify(filepath.Base(path)))}
	for _, m := range s.secrets {
		if target, _ := fsys.Resolve(m.Path); target == real {
			aliases = append(aliases, m)
		}
	}
	for _, b := range s.boxes {
		if slices.ContainsFunc(aliases, b.opens) {
			continue
		}
		err = errors.Join(err, b.cell.Restrict([]string{temp}, nil))
		if !slices.Contains(b.plan.Files, real) { // It is masked again when the user next saves it.
			b.plan.Files = append(b.plan.Files, real)
		}
	}
	if s.notifier != nil {
		s.notifier.watch(filepath.Dir(real))
	}
	return err
}

// learn brings the list of secret files up to date with a file that guard has written.
func (s *supervisor) learn(path string) {
	class := s.policy.Classify(filepath.Base(path))
	content, _ := fsys.Read(path)
	isSecret := content != "" && (class == policy.Listed || class.HoldsSecret(content)) && !s.policy.Exempt(path)
	m := discover.Found(path, class)

	s.mu.Lock()
	s.secrets = slices.DeleteFunc(slices.Clone(s.secrets), func(old policy.Match) bool { return old.Path == path })
	if isSecret {
		s.secrets = append(s.secrets, m)
	} else {
		for _, b := range s.boxes {
			b.plan.Files = slices.DeleteFunc(b.plan.Files, func(file string) bool { return file == path })
		}
	}
	s.mu.Unlock()
	if isSecret {
		s.know(redact.Known([]policy.Match{m}, nil))
	}
}
