package sandboxes

import (
	"fmt"
	"path/filepath"
	"slices"

	"guard/internal/cmdline"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/internal/shell"
)

// Under Seatbelt, and under Landlock alone, a running sandbox cannot be told to hide one more path. A file that
// guard env copy makes would be readable to the rest of the call. So the copies that the call's script names
// are hidden before they exist, and any other copy that a running sandbox could read is refused.

// plansAreFixed reports whether a sandbox keeps the plan that it was started with.
// A back end that can show views does so by masks, which it can also add later.
func (s *Set) plansAreFixed() bool { return !s.call.Capabilities().Views }

// hideNamedCopies adds to a new sandbox's plan the files that the call's script copies secrets to.
// It is called with s.mu held.
func (s *Set) hideNamedCopies(sb *Sandbox) {
	if !s.plansAreFixed() {
		return
	}
	for _, c := range namedCopies(s.call.Script) {
		destination, _ := fsys.Resolve(c.destination)
		m := s.asProjectFile(destination)
		isNeeded := m.Class.IsDotenv() && s.hidesSource(sb, c.source) && !sb.Opens(m)
		if isNeeded && !slices.Contains(sb.plan.Files, destination) {
			sb.plan.Files = append(sb.plan.Files, destination)
		}
	}
}

// CheckCopy returns an error if a running sandbox that may not read the file source could read a copy at destination.
func (s *Set) CheckCopy(source, destination string) error {
	if !s.plansAreFixed() {
		return nil
	}
	real, _ := fsys.Resolve(destination)
	m := s.asProjectFile(real)
	if !m.Class.IsDotenv() {
		return nil // guard env refuses that name itself.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sb := range s.running {
		if s.hidesSource(sb, source) && !sb.Opens(m) && !s.denies(sb.plan, real) {
			return fmt.Errorf("%s was not written: "+
				"on this machine it cannot be hidden from a command that is already running\n"+
				"run it as a command of its own, not from a script: guard env copy %s %s",
				s.call.Policy.Short(real), shell.Quote(source), shell.Quote(destination))
		}
	}
	return nil
}

func (s *Set) asProjectFile(path string) policy.Match {
	return policy.ProjectFile(path, s.call.Policy.Classify(filepath.Base(path)))
}

// hidesSource reports whether source is a secret file that sb has no grant for. It is called with s.mu held.
func (s *Set) hidesSource(sb *Sandbox, source string) bool {
	real, _ := fsys.Resolve(source)
	isSource := func(m policy.Match) bool {
		target, _ := fsys.Resolve(m.Path)
		return target == real
	}
	isGranted := func(m policy.Match) bool { return sb.Opens(m) && isSource(m) }
	if slices.ContainsFunc(s.secrets, isGranted) {
		return false
	}
	// The source may also be an earlier copy of the same script, which the plan hides before it exists.
	return slices.ContainsFunc(s.secrets, isSource) || slices.Contains(sb.plan.Files, real)
}

// denies reports whether a sandbox with this plan cannot read a file that is made at path after it has started.
func (s *Set) denies(plan *sandbox.Plan, path string) bool {
	if slices.Contains(plan.Files, path) || plan.Covered(path) {
		return true
	}
	isBeside := func(hidden string) bool { return fsys.Within(hidden, filepath.Dir(path)) }
	return s.call.Capabilities().DeniesNewSiblings && slices.ContainsFunc(plan.Files, isBeside)
}

// A namedCopy is a guard env copy whose absolute paths can be read from a script.
type namedCopy struct{ source, destination string }

func namedCopies(script *shell.Script) (copies []namedCopy) {
	for _, c := range script.Commands {
		isEnv := c.Name == "guard" && len(c.Args) > 1 && c.Args[1].Text == "env"
		if !isEnv || !shell.AllKnown(c.Args) {
			continue
		}
		e, err := cmdline.ParseEnv(shell.Texts(c.Args[2:]))
		if err != nil || e.Verb != "copy" {
			continue
		}
		destination, source := e.Paths(c.Dir)
		if filepath.IsAbs(source) && filepath.IsAbs(destination) {
			copies = append(copies, namedCopy{source: source, destination: destination})
		}
	}
	return copies
}
