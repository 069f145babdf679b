package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
)

// A location is a store, or one of guard's own paths, at an absolute path.
// The fields other than Match are those of [store].
type location struct {
	Match
	inEachSubdir string
	onlyIfSecret bool
	public       []string
}

// allLocations lists the protected locations, whether or not they exist. Of two that hold a path, the first counts.
// A location that a variable moves stays protected at its usual path too, so that no variable weakens guard.
func (p *Policy) allLocations() []location {
	if p.locations != nil {
		return p.locations
	}
	p.locations = make([]location, 0, len(stores)+32)
	add := func(loc location, paths ...string) {
		for _, path := range slices.Compact(paths) {
			loc.Path = path
			p.locations = append(p.locations, loc)
		}
	}
	addWhole := func(kind Kind, what string, paths ...string) {
		add(location{Match: Match{Kind: kind, What: what}}, paths...)
	}
	addWhole(State, "guard's state", p.State, filepath.Join(p.Home, ".local/state/guard"))
	for _, o := range p.extra.Owned {
		add(location{Match: Match{Kind: Store, What: o.Tool + "'s credentials", Tool: o.Tool}}, o.Path)
	}
	var paths []string
	for i := range stores {
		s := &stores[i]
		paths = p.appendStorePaths(paths[:0], s)
		add(location{
			Match:        Match{Kind: Store, What: s.what, Tool: s.tool},
			inEachSubdir: s.inEachSubdir,
			onlyIfSecret: s.onlyIfSecret,
			public:       s.public,
		}, paths...)
	}
	for _, a := range p.extra.Agents {
		for _, file := range a.Logins {
			add(location{Match: Match{Kind: Store, What: file.What, Tool: a.Program}}, p.agentPaths(a, file)...)
		}
	}
	addWhole(Store, Listed.what(), p.extra.Paths...)
	addWhole(ReadOnly, "guard's settings", p.Config, filepath.Join(p.Home, ".config/guard"), MachineDir)
	for _, a := range p.extra.Agents {
		for _, file := range a.Trusted {
			addWhole(ReadOnly, file.What, p.agentPaths(a, file)...)
		}
	}
	addWhole(ReadOnly, "guard's program", p.Self, p.Data)
	p.locations = p.appendDeniedLocations(p.locations)
	return p.locations
}

// agentPaths returns the absolute paths at which one of an agent's files may be.
func (p *Policy) agentPaths(a *agent.Profile, file agent.File) []string {
	if file.InHome {
		return []string{filepath.Join(p.Home, file.Path)}
	}
	return []string{filepath.Join(p.Home, a.Dir, file.Path), filepath.Join(p.AgentDir(a), file.Path)}
}

// appendStorePaths appends the absolute paths at which a store may be: its usual one, and those that variables name.
func (p *Policy) appendStorePaths(paths []string, s *store) []string {
	base := baseDirs[s.base]
	if s.path != "" {
		paths = append(paths, strings.TrimSuffix(p.Home, "/")+"/"+base.usual+s.path)
	}
	if base.variable != "" {
		if dir := p.getenv(base.variable); filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, s.path))
		}
	}
	if s.movedBy == "" {
		return paths
	}
	for _, value := range filepath.SplitList(p.getenv(s.movedBy)) {
		moved := filepath.Join(value, s.movedPath)
		// People set these variables to /dev/null to mean "none". Hiding all of the home directory is never meant.
		if filepath.IsAbs(moved) && !fsys.Within(moved, "/dev") && !fsys.Within(p.Home, moved) {
			paths = append(paths, moved)
		}
	}
	return paths
}

// judgeLocation returns a Match if file, as it is spelled, is protected by where it is.
func (p *Policy) judgeLocation(file string) Match {
	locations := p.allLocations()
	for i := range locations {
		loc := &locations[i]
		rest, inside := loc.relative(file)
		if inside && !loc.isPublic(rest) && p.applies(loc, file) {
			m := loc.Match
			m.Path = file
			return m
		}
	}
	return Match{}
}

// applies reports whether a location protects a file in it, given the user's settings and the file's content.
func (p *Policy) applies(loc *location, file string) bool {
	return !p.exemptStore(loc.Kind, file) && (!loc.onlyIfSecret || holdsSecret(file, Settings))
}

// relative returns file's path below the location, which is "" for the location itself.
func (loc *location) relative(file string) (rest string, inside bool) {
	rest, inside = cutDir(file, loc.Path)
	if !inside || loc.inEachSubdir == "" {
		return rest, inside
	}
	_, rest = fsys.CutElement(rest)
	return cutDir(rest, loc.inEachSubdir)
}

// cutDir returns what follows dir in file. It ignores letter case, as the file systems of macOS do.
func cutDir(file, dir string) (rest string, ok bool) {
	n := len(dir)
	endsElement := len(file) == n || len(file) > n && file[n] == '/'
	if !endsElement || !strings.EqualFold(file[:n], dir) {
		return "", false
	}
	return strings.TrimPrefix(file[n:], "/"), true
}

// isPublic reports whether rest, a path below the location, holds no secret:
// its first or its last element matches one of the location's public patterns.
func (loc *location) isPublic(rest string) bool {
	if rest == "" {
		return false
	}
	rest = strings.ToLower(rest)
	first, _ := fsys.CutElement(rest)
	return slices.ContainsFunc(loc.public, func(pattern string) bool {
		firstMatches, _ := path.Match(pattern, first)
		lastMatches, _ := path.Match(pattern, path.Base(rest))
		return firstMatches || lastMatches
	})
}
