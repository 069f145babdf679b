package undo

import (
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// Protected knows the paths whose content is secret, and those that a confined command cannot change.
type Protected struct {
	policy *policy.Policy
	real   map[string]policy.Kind // the protected paths, without symlinks
	inodes map[fileID]bool        // the unreadable files among them, which may be moved or have other names
	pinned map[string]bool        // the directories around those that no command may move
}

// NewProtected takes the paths that are protected now: [policy.Policy.Existing], and the session's secret files.
func NewProtected(p *policy.Policy, matches []policy.Match) *Protected {
	t := &Protected{policy: p, real: map[string]policy.Kind{}, inodes: map[fileID]bool{}, pinned: map[string]bool{}}
	for _, m := range matches {
		real, links := fsys.Resolve(m.Path)
		if !t.real[real].Unreadable() {
			t.real[real] = m.Kind
		}
		if st, err := lstat(real); err == nil && m.Kind.Unreadable() {
			t.inodes[st.id] = true
		}
		if m.Kind == policy.Project && len(links) == 0 {
			continue // A project's directories may move.
		}
		for _, path := range append(links, real) {
			for ; path != "/" && !t.pinned[path]; path = filepath.Dir(path) {
				t.pinned[path] = true
			}
		}
	}
	return t
}

// listed returns the kind of the nearest protected path at or above path.
func (t *Protected) listed(path string) policy.Kind {
	for ; path != "/"; path, _ = split(path) {
		if kind, found := t.real[path]; found {
			return kind
		}
	}
	return policy.None
}

// isSecret reports whether the regular file at path holds a secret. It is quick for a file with an ordinary name.
func (t *Protected) isSecret(path string, id fileID) bool {
	if t.inodes[id] || t.listed(path).Unreadable() {
		return true
	}
	_, name := split(path)
	return t.policy.Classify(name) != policy.Ordinary && t.policy.Judge(path).Kind.Unreadable()
}

// kinds returns each reason for which path is protected, whether or not it exists.
func (t *Protected) kinds(path string) []policy.Kind {
	return []policy.Kind{t.listed(path), t.policy.Judge(path).Kind}
}

// holdsSecret reports whether a file at path is unreadable to commands.
func (t *Protected) holdsSecret(path string) bool {
	return slices.ContainsFunc(t.kinds(path), policy.Kind.Unreadable)
}
