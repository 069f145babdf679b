// Package policy says what is protected.
// The static check, the sandbox and the redactor all read it.
//
// Two things protect a path. Its location does, if it is a credential store (stores.go) or one of guard's own
// paths (locations.go). Or its name does (names.go), usually together with its content (content.go),
// unless it lies in a dependency tree (dependency.go).
// The lists that users keep for their agents add to both (denylist.go).
//
// [Policy.Judge] answers for one path, and [Policy.Existing] lists the locations that exist.
// Searching a project for secret files is the job of package discover.
package policy

import (
	"slices"
	"sync"

	"guard/internal/agent"
	"guard/internal/fsys"

	"github.com/bmatcuk/doublestar/v4"
)

// A Kind is a reason for protecting a path.
type Kind uint8

const (
	None     Kind = iota // not protected
	Store                // a credential store: unreadable
	Project              // a project's secret file: unreadable
	State                // guard's state: unreadable
	ReadOnly             // code or settings that take effect outside the sandbox: unchangeable
)

// Unreadable reports whether paths of this kind cannot even be read.
func (k Kind) Unreadable() bool { return k != None && k != ReadOnly }

// A Match is a protected path.
type Match struct {
	Kind  Kind
	Path  string
	What  string     // for messages: "AWS credentials"
	Tool  string     // the tool whose credential it is, if any
	Class Class      // what its name says; guard env can show it if Class.IsDotenv
	Dir   fsys.Inode // for a project's file that was searched for, the directory that it is in

	// ReadByBuilds marks a store that a build reads at every start, such as Maven's settings. Any script may start
	// a build, and a build runs the project's code, so no sandbox hides the file. The static check still refuses
	// to read it, and its values are redacted and found by scans.
	ReadByBuilds bool
}

// Extra is what guard's settings and the agents' adapters add to the built-in policy.
type Extra struct {
	Paths   []string // absolute files and directories to protect
	Names   []string // patterns for file names to protect
	Exempt  []string // absolute paths or ** patterns to leave alone, with all below them
	Owned   []Owned
	Project string           // where the agents' own lists of paths apply
	Agents  []*agent.Profile // whose logins and settings to protect
}

// Owned is the credential of a tool that the user has added.
type Owned struct{ Path, Tool string }

// A Policy is what is protected for one user.
type Policy struct {
	Dirs
	// Committed reports whether a file is simply its committed version. Nil means no file is.
	Committed func(path string) bool
	// Tracked reports whether git's index has a file. Nil means it has none.
	Tracked func(path string) bool

	denyLists func() []agent.DenyList
	extra     Extra
	locations []location // filled on first use
}

// New returns the policy for the user whose directories are dirs. It touches no file.
func New(dirs Dirs, extra Extra) *Policy {
	p := &Policy{Dirs: dirs, extra: extra}
	p.denyLists = sync.OnceValue(p.readDenyLists)
	return p
}

// Extra returns what the settings added.
func (p *Policy) Extra() Extra { return p.extra }

// Exempt reports whether a search for secret files passes over path:
// the user's settings leave it alone, or it is the top of a dependency tree.
func (p *Policy) Exempt(path string) bool { return p.exemptBySettings(path) || DependencyTree(path) }

// exemptBySettings reports whether path, or a directory above it, is in the user's protect.exempt.
func (p *Policy) exemptBySettings(path string) bool {
	return slices.ContainsFunc(p.extra.Exempt, func(pattern string) bool {
		return fsys.Within(path, pattern) ||
			doublestar.MatchUnvalidated(pattern, path) ||
			doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}

// exemptStore reports whether the settings exempt a path that is protected as a store.
// guard's own paths cannot be exempted.
func (p *Policy) exemptStore(kind Kind, path string) bool {
	return kind == Store && p.exemptBySettings(path)
}
