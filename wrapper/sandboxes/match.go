package sandboxes

import (
	"cmp"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
)

// AddDistant protects the secret files of the user's other projects, in the sandboxes that start from now on.
// They are only hidden. Following their saves and redacting their values would slow every call.
func (s *Set) AddDistant(found []policy.Match) {
	s.mu.Lock()
	defer s.mu.Unlock()
	near := map[string]bool{}
	for _, m := range s.secrets {
		near[m.Path] = true
	}
	s.distant = slices.DeleteFunc(found, func(m policy.Match) bool { return near[m.Path] })
}

// SecretsAnywhere returns the secret files of the call's projects and of the user's others.
func (s *Set) SecretsAnywhere() []policy.Match {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.secrets, s.distant)
}

// secretsFor returns the secret files of the call's projects, and of the project around dir if that is another.
func (s *Set) secretsFor(dir string) []policy.Match {
	s.mu.Lock()
	found, distant := slices.Clip(s.secrets), s.distant
	s.mu.Unlock()
	if len(distant) == 0 || !filepath.IsAbs(dir) {
		return found
	}
	top := cmp.Or(git.WorkTree(dir), dir)
	for _, m := range distant {
		if fsys.Within(m.Path, top) {
			found = append(found, m)
		}
	}
	return found
}

// MatchOf says why the file at a real path is hidden. The match can be of a symlink to it, or of a directory above.
func (s *Set) MatchOf(real string) policy.Match {
	s.mu.Lock()
	all := slices.Concat(s.fixed, s.secrets, s.distant)
	s.mu.Unlock()
	all = slices.DeleteFunc(all, func(m policy.Match) bool { return !m.Kind.Unreadable() })
	if i := slices.IndexFunc(all, hasPath(real)); i >= 0 {
		return all[i]
	}
	for _, m := range all {
		if target, _ := fsys.Resolve(m.Path); fsys.Within(real, target) || fsys.SameFile(real, target) {
			return m
		}
	}
	// The file has moved since it was hidden, or a symlink in a store leads to it.
	class := s.call.Policy.Classify(filepath.Base(real))
	if class.IsDotenv() || s.call.Scope.InProject(real, s.call.Policy.Home) {
		return policy.ProjectFile(real, class)
	}
	return policy.Match{Kind: policy.Store, Path: real, What: "a credential file"}
}
