// Package policy says what is protected.
// The static check, the sandbox and the redactor all read it.
package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"

	"github.com/bmatcuk/doublestar/v4"
)

// A Kind is a reason for protecting a path.
type Kind uint8

const (
	None     Kind = iota
	Store         // a credential store: unreadable
	Project       // a project's secret file: unreadable
	State         // guard's state: unreadable
	ReadOnly      // something that runs outside the sandbox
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
}

// Extra is what guard's settings add to the built-in policy.
type Extra struct {
	Paths  []string // absolute files and directories to protect
	Names  []string // patterns for file names to protect
	Exempt []string // absolute paths or ** patterns to leave alone, with all below them
	Owned  []Owned
}

// Owned is the credential of a tool that the user has added.
type Owned struct{ Path, Tool string }

// A Policy is what is protected for one user.
type Policy struct {
	Dirs
	// Committed reports whether a file is simply its committed version. Nil means no file is.
	Committed func(path string) bool

	extra  Extra
	places []place
}

// A place is a store, or one of guard's own paths, with its path spelled out.
type place struct {
	Match
	mixed bool
	open  []string
}

// New returns the policy for the user whose directories are dirs. It touches no file.
func New(dirs Dirs, extra Extra) *Policy {
	return &Policy{Dirs: dirs, extra: extra}
}

// Extra returns what the settings added.
func (p *Policy) Extra() Extra { return p.extra }

// allPlaces lists the fixed places. A variable that moves one never frees its usual path.
func (p *Policy) allPlaces() []place {
	if p.places != nil {
		return p.places
	}
	p.places = make([]place, 0, len(stores)+16)
	add := func(pl place, paths ...string) {
		for _, pl.Path = range slices.Compact(paths) {
			p.places = append(p.places, pl)
		}
	}
	own := func(kind Kind, what string, paths ...string) {
		add(place{Match: Match{Kind: kind, What: what}}, paths...)
	}
	own(State, "guard's state", p.State, filepath.Join(p.Home, ".local/state/guard"))
	for _, o := range p.extra.Owned {
		add(place{Match: Match{Kind: Store, What: o.Tool + "'s credentials", Tool: o.Tool}}, o.Path)
	}
	for i := range stores {
		s := &stores[i]
		add(place{Match{Kind: Store, What: s.what, Tool: s.tool}, s.mixed, s.open}, p.spell(s)...)
	}
	own(Store, Listed.what(), p.extra.Paths...)
	own(ReadOnly, "guard's settings", p.Config, filepath.Join(p.Home, ".config/guard"))
	own(ReadOnly, "Claude Code's user settings", p.Claude+"/settings.json")
	own(ReadOnly, "code that Claude Code runs before each command", p.Claude+"/shell-snapshots", p.Claude+"/session-env")
	own(ReadOnly, "guard's program", p.Self, p.Data)
	return p.places
}

// spell returns the paths at which a store may be.
func (p *Policy) spell(s *store) []string {
	var paths []string
	home := strings.TrimSuffix(p.Home, "/") + "/"
	under := func(variable, usual, rest string) {
		paths = append(paths, home+usual+"/"+rest)
		if dir := p.getenv(variable); filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, rest))
		}
	}
	switch first, rest := fsys.CutElement(s.path); first {
	case "":
	case "$CONFIG":
		under("XDG_CONFIG_HOME", ".config", rest)
	case "$DATA":
		under("XDG_DATA_HOME", ".local/share", rest)
	case "$CLAUDE":
		under("CLAUDE_CONFIG_DIR", ".claude", rest)
	default:
		paths = append(paths, home+s.path)
	}
	if s.moved[0] != "" {
		for _, moved := range filepath.SplitList(p.getenv(s.moved[0])) {
			// People set these to /dev/null to mean "none".
			if moved = filepath.Join(moved, s.moved[1]); filepath.IsAbs(moved) && !fsys.Within(moved, "/dev") && !fsys.Within(p.Home, moved) {
				paths = append(paths, moved)
			}
		}
	}
	return paths
}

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

// Judge says whether an absolute path is protected, as it is spelled or through symlinks.
// Well-known names are protected whether or not the file exists; others are judged by their content.
func (p *Policy) Judge(path string) Match {
	spelled := filepath.Clean(path)
	real, links := fsys.Resolve(path)
	for _, alias := range slices.Compact(append([]string{spelled, real}, links...)) {
		// A symlink on the way counts only as another name for the file itself.
		if alias != spelled && alias != real && !sameTarget(alias, real) {
			continue
		}
		if m := p.judgePlace(alias); m.Kind != None {
			return m
		}
		if m := p.judgeName(alias); m.Kind != None && !p.exemptBySettings(spelled) && !p.exemptBySettings(real) {
			return m
		}
	}
	return Match{}
}

// JudgeTarget is like [Policy.Judge], and also finds that path is what a protected symlink leads to,
// as in a dotfiles repository. That takes a look at every store.
func (p *Policy) JudgeTarget(path string) Match {
	if m := p.Judge(path); m.Kind != None {
		return m
	}
	real, _ := fsys.Resolve(path)
	for _, m := range p.Existing() {
		if target, _ := fsys.Resolve(m.Path); fsys.Within(real, target) && (m.Kind != Store || !p.exemptBySettings(real)) {
			return m
		}
	}
	return Match{}
}

func sameTarget(link, real string) bool {
	target, _ := fsys.Resolve(link)
	return target == real
}

// InStore reports whether path, as it is spelled, is protected as part of a credential store.
func (p *Policy) InStore(path string) bool { return p.judgePlace(path).Kind == Store }

func (p *Policy) judgePlace(file string) Match {
	for _, pl := range p.allPlaces() {
		rest, ok := below(file, pl.Path)
		if !ok || pl.isOpen(rest) || pl.Kind == Store && p.exemptBySettings(file) || pl.mixed && !holdsSecret(file, Settings) {
			continue
		}
		pl.Path = file
		return pl.Match
	}
	return Match{}
}

// below returns what follows pattern in file. Letter case is ignored, and "*" is any one element.
func below(file, pattern string) (rest string, ok bool) {
	if dir, inner, ok := strings.Cut(pattern, "/*/"); ok {
		if rest, ok = below(file, dir); !ok {
			return "", false
		}
		_, rest = fsys.CutElement(rest)
		return below(rest, inner)
	}
	n := len(pattern)
	if len(file) < n || len(file) > n && file[n] != '/' || !strings.EqualFold(file[:n], pattern) {
		return "", false
	}
	return strings.TrimPrefix(file[n:], "/"), true
}

// isOpen reports whether rest, a path below the place, holds no secret.
func (pl *place) isOpen(rest string) bool {
	first, _ := fsys.CutElement(strings.ToLower(rest))
	return rest != "" && slices.ContainsFunc(pl.open, func(pattern string) bool {
		inOpen, _ := path.Match(pattern, first)
		itself, _ := path.Match(pattern, strings.ToLower(path.Base(rest)))
		return inOpen || itself
	})
}

func (p *Policy) judgeName(file string) Match {
	class := p.Classify(filepath.Base(file))
	if class == Ordinary || InDependency(filepath.Dir(file)) {
		return Match{}
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return Match{}
	}
	if !class.wellKnown() && (!holdsSecret(file, class) || p.Committed != nil && p.Committed(file)) {
		return Match{}
	}
	return ProjectFile(file, class)
}

// ProjectFile describes a project's secret file.
func ProjectFile(path string, class Class) Match {
	return Match{Kind: Project, Path: path, What: class.what(), Class: class}
}

// holdsSecret counts a file that exists but cannot be read as secret.
func holdsSecret(file string, class Class) bool {
	content, err := fsys.Read(file)
	return os.IsPermission(err) || class.HoldsSecret(content)
}
