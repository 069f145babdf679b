package sandboxes

import (
	"slices"
	"sync"

	"guard/internal/announce"
	"guard/internal/engine"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/process"
)

// A Set is the sandboxes of one supervisor, and the paths that are protected in them.
// One lock covers both, so that a path which becomes protected is either in a new sandbox's plan or added to it.
type Set struct {
	// Gate answers the opens of hidden files in a sandbox, if the back end sees them. Set it before a command starts.
	Gate func(*Sandbox, sandbox.Open) sandbox.Answer

	call    *call.Info
	backend *platform.Backend
	family  *process.Family
	writes  *announce.Board

	mu      sync.Mutex
	fixed   []policy.Match      // credential stores, and guard's own paths
	secrets []policy.Match      // the projects' secret files; the slice is replaced, never changed
	distant []policy.Match      // the secret files of the user's other projects
	running map[string]*Sandbox // by token
	granted grant.Grant         // all that any sandbox has been granted
}

// NewSet returns a set that protects the stores which exist now. Commands become members of family.
// No sandbox starts while writes says that guard is writing a secret file.
func NewSet(c *call.Info, backend *platform.Backend, family *process.Family, writes *announce.Board) *Set {
	return &Set{
		call:    c,
		backend: backend,
		family:  family,
		writes:  writes,
		fixed:   c.Policy.Existing(),
		running: map[string]*Sandbox{},
	}
}

// Lookup returns the running sandbox that has a token, or nil.
func (s *Set) Lookup(token string) *Sandbox {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[token]
}

// Protected returns every path that is protected now.
func (s *Set) Protected() []policy.Match {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.fixed, s.secrets)
}

// Secrets returns the projects' secret files. The caller must not change the slice.
func (s *Set) Secrets() []policy.Match {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secrets
}

// Granted returns all that any sandbox of the call has been granted so far.
func (s *Set) Granted() grant.Grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.granted
}

// Planner returns a planner for one request. It knows the secret files under the paths that they have now.
func (s *Set) Planner() *grant.Planner {
	planner := engine.Under(s.call.Engine.Config, s.call.Engine.Options()).Planner
	planner.Policy = s.call.Policy // This policy has already built its list of locations.
	planner.Blind = func() bool { return !s.call.Capabilities().SeesOpens }
	planner.Withheld = environ.Names(s.call.Withheld)
	planner.Secrets = s.secretsFor
	return planner
}

// Differs reports whether wanted has to be a sandbox of its own, because it is given or shown more than current.
func (s *Set) Differs(current, wanted *Sandbox) bool {
	if current.Grant.Includes(wanted.Grant) {
		return false
	}
	g := wanted.Grant
	if !current.Grant.Includes(grant.Grant{Paths: g.Paths, Vars: g.Vars, WithoutSecrets: g.WithoutSecrets}) {
		return true
	}
	return slices.ContainsFunc(s.Protected(), func(m policy.Match) bool {
		_, isShown := s.view(wanted, m)
		isMasked := wanted.Grant.Masked && m.Class.IsDotenv()
		getsSomething := wanted.Opens(m) || isShown || isMasked
		return getsSomething && !current.Opens(m)
	})
}
