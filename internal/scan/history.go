package scan

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// A Push is what git sends to a remote: every object that can be reached from Sends, and not from Has.
type Push struct {
	Sends []string // the IDs of the commits and tags that are pushed
	Has   []string // the IDs of objects that the remote already has
}

// revisions returns the push as input for git rev-list --stdin.
func (p Push) revisions() []string {
	list := slices.Clone(p.Sends)
	for _, id := range p.Has {
		list = append(list, "^"+id)
	}
	return list
}

// Commits scans every commit and tag of a push: messages, authors, and each line that any of them adds.
// It leaves out the secrets that the remote already has.
func (s *Scanner) Commits(r Repository, push Push) ([]Finding, error) {
	s.top = r.Top
	if len(push.Sends) == 0 {
		return nil, nil
	}
	tags := make(chan error, 1)
	go func() { tags <- s.objects(r, push.tips()) }()
	patch := s.newPatchReader()
	diffTree := []string{"diff-tree", "--stdin", "--root", "--always", "--cc", "--pretty=raw", "--encoding=UTF-8"}
	diffTree = append(diffTree, patchFlags[:]...)
	// This is git rev-list | git diff-tree.
	showPatches := func(commits io.Reader) error { return r.run(commits, patch.read, diffTree...) }
	err := r.run(asInput(push.revisions()), showPatches, "rev-list", "--topo-order", "--stdin")
	err = errors.Join(err, <-tags, s.objects(r, patch.unseen))
	if err != nil || len(s.found) == 0 {
		return nil, err
	}
	return r.withoutPublished(push, s.take())
}

// tips returns the objects that are pushed by name, which may be tags.
func (p Push) tips() map[string]Place {
	tips := map[string]Place{}
	for _, id := range p.Sends {
		tips[id] = Place{Commit: id}
	}
	for _, id := range p.Has {
		delete(tips, id)
	}
	return tips
}

// Staged scans what the next commit would add, and who it would be by.
func (s *Scanner) Staged(r Repository) ([]Finding, error) {
	s.top = r.Top
	empty, err := r.Lines(nil, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	// The first commit of a branch has no parent, and is compared with the empty tree.
	parents, _ := r.Lines(nil, "rev-list", "--no-walk=unsorted", "--ignore-missing", "HEAD", "MERGE_HEAD", "--")
	base := slices.Concat(parents, empty)[0]
	diffIndex := slices.Concat([]string{"diff-index", "--cached"}, patchFlags[:], []string{base, "--"})
	if err := r.run(asInput(nil), s.newPatchReader().read, diffIndex...); err != nil {
		return nil, err
	}
	for _, part := range [...]Part{Author, Committer} {
		// If git knows of no author it makes no commit either, so an error does not matter.
		person, _ := r.Lines(nil, "var", "GIT_"+strings.ToUpper(string(part))+"_IDENT")
		if len(person) > 0 {
			s.scanPerson(Place{Part: part}, person[0])
		}
	}
	return r.withoutSecretsIn(parents, []string{":(top)"}, s.take()), nil
}
