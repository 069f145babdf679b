package sandboxes

import (
	"io"
	"slices"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/wrapper/protocol"
)

// Output runs a command of the supervisor's own in sb, and returns its standard output.
// The request has no files. The error has the start of what the command wrote to its standard error.
func (s *Set) Output(r *protocol.Request, sb *Sandbox) (output []byte, err error) {
	r.Files = map[int]int{}
	err = s.runPiped(r, git.Request{Read: func(stdout io.Reader) (err error) {
		output, err = io.ReadAll(stdout)
		return err
	}}, sb)
	return output, err
}

// Hides reports whether a sandbox that has no grant for the file at path is kept from reading it.
func (s *Set) Hides(path string) bool {
	real, _ := fsys.Resolve(path)
	return slices.ContainsFunc(s.Protected(), func(m policy.Match) bool {
		target, _ := fsys.Resolve(m.Path)
		return m.Kind.Unreadable() && fsys.Within(real, target)
	})
}
