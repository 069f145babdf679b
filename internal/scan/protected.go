package scan

import (
	"path"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/secret"
)

// A suspect is a file with the name or the location of a protected one, and the start of its content.
type suspect struct {
	policy.Match
	content []byte
}

// suspect returns the file at abs as a suspect, or nil if it is an ordinary file.
// name is its path below the top of what is scanned.
func (s *Scanner) suspect(abs, name string) *suspect {
	for _, m := range s.stores() {
		if fsys.Within(abs, m.Path) {
			m.Class = policy.Listed // Whatever a store holds is reported.
			return &suspect{Match: m}
		}
	}
	class := s.Policy.Classify(path.Base(name))
	top := strings.TrimSuffix(abs, name)
	if class == policy.Ordinary || policy.InDependencyBelow(top, path.Dir(abs)) || s.Policy.Exempt(abs) {
		return nil
	}
	return &suspect{Match: policy.ProjectFile(abs, class)}
}

// write adds to the content, up to what policy reads of a file. It does nothing for a nil suspect.
func (f *suspect) write(p []byte) {
	if f != nil {
		f.content = append(f.content, p[:min(len(p), fsys.MaxFile+1-len(f.content))]...)
	}
}

// judge reports a suspect that may hold a secret. Unless whole is set, its content is only the lines that a patch
// adds to a file. Someone has then already decided that the file belongs in the repository,
// so it is reported only if those lines plainly have a secret.
func (s *Scanner) judge(f *suspect, at Place, whole bool) {
	if f == nil || len(f.content) == 0 {
		return
	}
	content := string(f.content)
	if f.Class.HoldsSecret(content) && (whole || f.Class == policy.Listed || len(secret.Find(content)) > 0) {
		s.reportFile(f, at)
	}
}

func (s *Scanner) reportFile(f *suspect, at Place) {
	at.Line = 0
	content := strings.TrimSpace(strings.ReplaceAll(string(f.content), "\r", "")) // Line ends do not change the ID.
	s.report(at, File, "protected file ("+f.What+")", content)
}

// scanName scans a file's path, which is published along with its content.
func (s *Scanner) scanName(at Place, name string) {
	at.Line = 0
	for _, h := range s.hits(name) {
		h.Name += " in the file's name"
		s.reportHit(at, h, name)
	}
}
