package sandboxes

import (
	"errors"
	"path/filepath"
	"slices"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
)

// Errors from restricting a running sandbox are dropped in this file, except for guard's own writes:
// nothing can be done about one, and the file's values are still redacted from the output.

// AddFound protects the secret files that the search has found, in the sandboxes that start from now on.
func (s *Set) AddFound(found []policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.secrets { // guard wrote these while the search ran.
		if !slices.ContainsFunc(found, hasPath(m.Path)) {
			found = append(found, m)
		}
	}
	s.secrets = found
}

func hasPath(path string) func(policy.Match) bool {
	return func(m policy.Match) bool { return m.Path == path }
}

// HasSecret reports whether path is one of the projects' secret files.
func (s *Set) HasSecret(path string) bool { return slices.ContainsFunc(s.Secrets(), hasPath(path)) }

// AddSecret protects one more file of a project, in the running sandboxes too.
func (s *Set) AddSecret(m policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = append(slices.Clip(s.secrets), m)
	s.hideInRunning(m)
}

// DropSecrets stops protecting files that are about to be deleted, and returns those that were protected.
func (s *Set) DropSecrets(paths []string) (dropped []policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept []policy.Match
	for _, m := range s.secrets {
		if slices.Contains(paths, m.Path) {
			dropped = append(dropped, m)
		} else {
			kept = append(kept, m)
		}
	}
	s.secrets = kept
	isDropped := func(m policy.Match) bool { return slices.Contains(paths, m.Path) }
	s.distant = slices.DeleteFunc(slices.Clone(s.distant), isDropped)
	return dropped
}

// RecordWrite notes that guard has written a file, which now does or does not hold secrets.
func (s *Set) RecordWrite(m policy.Match, isSecret bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = slices.DeleteFunc(slices.Clone(s.secrets), hasPath(m.Path))
	if isSecret {
		s.secrets = append(s.secrets, m)
		return
	}
	for _, sb := range s.running {
		sb.plan.Files = slices.DeleteFunc(sb.plan.Files, func(file string) bool { return file == m.Path })
	}
}

// FollowMoves protects the secret files whose directories have been moved under their new paths, and returns those.
func (s *Set) FollowMoves() (moved []policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.secrets
	s.secrets = discover.Relocate(s.call.Policy, s.call.Dir, before)
	if slices.Equal(before, s.secrets) {
		return nil
	}
	for _, m := range s.secrets {
		if !slices.Contains(before, m) {
			s.hideInRunning(m)
			moved = append(moved, m)
		}
	}
	return moved
}

// RefreshStores looks for the credential stores again, and hides new ones in the running sandboxes.
// It returns the stores and guard's own paths, and whether a store is new.
func (s *Set) RefreshStores() (fixed []policy.Match, grew bool) {
	fixed = s.call.Policy.Existing()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range fixed {
		if m.Kind == policy.Store && !slices.Contains(s.fixed, m) {
			s.hideInRunning(m)
			grew = true
		}
	}
	s.fixed = fixed
	return fixed, grew
}

// hideInRunning masks m in each running sandbox that has no grant for it. It is called with s.mu held.
func (s *Set) hideInRunning(m policy.Match) {
	var plan sandbox.Plan
	plan.Hide(m.Path, false)
	paths := plan.Files
	for _, dir := range plan.Dirs {
		paths = append(paths, dir.Path)
	}
	for _, sb := range s.running {
		if !sb.Opens(m) {
			sb.plan.Files = append(sb.plan.Files, paths...)
			_ = sb.handle.Restrict(paths, nil)
		}
	}
}

// Reapply restricts again, in every running sandbox, the paths whose files were replaced.
// It reports whether one of them holds secrets.
func (s *Set) Reapply(wasReplaced func(path string) bool) (holdsSecrets bool) {
	replaced := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !wasReplaced(path) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sb := range s.running {
		hidden := replaced(sb.plan.Files)
		for _, v := range sb.plan.Views {
			isScript := sb.Script != nil && v.Path == sb.Script.Path
			if wasReplaced(v.Path) && !isScript {
				hidden = append(hidden, v.Path)
			}
		}
		holdsSecrets = holdsSecrets || len(hidden) > 0
		_ = sb.handle.Restrict(hidden, replaced(sb.plan.ReadOnly))
	}
	return holdsSecrets
}

// MaskReplacement masks temp, which is about to become path, in each running sandbox that has no grant for path.
func (s *Set) MaskReplacement(path, temp string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.running) == 0 {
		return nil
	}
	// A grant may name the file by a symlink that leads to it.
	real, _ := fsys.Resolve(path)
	aliases := []policy.Match{policy.ProjectFile(path, s.call.Policy.Classify(filepath.Base(path)))}
	for _, m := range s.secrets {
		if target, _ := fsys.Resolve(m.Path); target == real {
			aliases = append(aliases, m)
		}
	}
	for _, sb := range s.running {
		if slices.ContainsFunc(aliases, sb.Opens) {
			continue
		}
		err = errors.Join(err, sb.handle.HideReplacement(real, temp))
		if !slices.Contains(sb.plan.Files, real) {
			sb.plan.Files = append(sb.plan.Files, real) // It is then masked again when the user next saves it.
		}
	}
	return err
}
