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
// The path is kept in two parts, because the hook would otherwise build a string for each row at each start.
type location struct {
	*store
	kind Kind
	dir  string // has no final slash, so it is empty for the root
	name string // the path below dir
}

func (loc *location) fullPath() string { return loc.dir + "/" + loc.name }

// match describes path, which the location protects.
func (loc *location) match(path string) Match {
	return Match{Kind: loc.kind, Path: path, What: loc.what, Tool: loc.tool, ReadByBuilds: loc.noTool == readByBuilds}
}

// addLocations adds the locations at some absolute paths.
func (p *Policy) addLocations(kind Kind, s *store, paths ...string) {
	for _, path := range slices.Compact(paths) {
		if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
			p.locations = append(p.locations, location{store: s, kind: kind, dir: path[:slash], name: path[slash+1:]})
		}
	}
}

// allLocations lists the protected locations, whether or not they exist. Of two that hold a path, the first counts.
// A location that a variable moves stays protected at its usual path too, so that no variable weakens guard.
func (p *Policy) allLocations() []location {
	if p.locations != nil {
		return p.locations
	}
	p.locations = make([]location, 0, len(stores)+64)
	p.addLocations(State, &store{what: "guard's state"}, p.State, filepath.Join(p.Home, ".local/state/guard"))
	for _, o := range p.extra.Owned {
		p.addLocations(Store, &store{what: o.Tool + "'s credentials", tool: o.Tool}, o.Path)
	}
	p.addStores()
	for _, a := range p.extra.Agents {
		p.addAgentFiles(Store, a, a.Logins)
	}
	p.addLocations(Store, &store{what: Listed.what()}, p.extra.Paths...)
	p.addLocations(ReadOnly, &store{what: "guard's settings"},
		p.Config, filepath.Join(p.Home, ".config/guard"), MachineDir)
	for _, a := range p.extra.Agents {
		p.addAgentFiles(ReadOnly, a, a.Trusted)
	}
	p.addLocations(ReadOnly, &store{what: "guard's program"}, p.Self, p.Data)
	p.addDeniedLocations()
	return p.locations
}

// addAgentFiles adds an agent's files in its usual directory, and in the one that its variable names.
func (p *Policy) addAgentFiles(kind Kind, a *agent.Profile, files []agent.File) {
	home := strings.TrimSuffix(p.Home, "/")
	usual, moved := home+"/"+a.Dir, strings.TrimSuffix(p.AgentDir(a), "/")
	rows := make([]store, len(files))
	for i, file := range files {
		rows[i] = store{path: file.Path, what: file.What, onlyIfSecret: file.OnlyIfSecret}
		if kind == Store {
			rows[i].tool = a.Program
		}
		dirs := []string{usual, moved}
		if file.InHome {
			dirs = []string{home}
		}
		for _, dir := range slices.Compact(dirs) {
			p.locations = append(p.locations, location{store: &rows[i], kind: kind, dir: dir, name: file.Path})
		}
	}
}

// addStores adds each built-in store at its usual path, and at those that variables name.
func (p *Policy) addStores() {
	var usual, moved [len(baseDirs)]string
	for i, base := range baseDirs {
		usual[i] = strings.TrimSuffix(filepath.Join(p.Home, base.usual), "/")
		if base.variable != "" {
			moved[i] = p.Movable(base.variable, base.usual)
		}
	}
	for i := range stores {
		s := &stores[i]
		if s.path != "" {
			p.locations = append(p.locations, location{store: s, kind: Store, dir: usual[s.base], name: s.path})
		}
		if dir := moved[s.base]; dir != "" && dir != usual[s.base] {
			dir = strings.TrimSuffix(dir, "/")
			p.locations = append(p.locations, location{store: s, kind: Store, dir: dir, name: s.path})
		}
		if s.movedBy != "" {
			p.addMoved(s)
		}
	}
}

// addMoved adds a store at the paths that its own variable names.
func (p *Policy) addMoved(s *store) {
	for _, value := range filepath.SplitList(p.getenv(s.movedBy)) {
		moved := filepath.Join(value, s.movedPath)
		// People set these variables to /dev/null to mean "none". Hiding all of the home directory is never meant.
		if filepath.IsAbs(moved) && !fsys.Within(moved, "/dev") && !fsys.Within(p.Home, moved) {
			p.addLocations(Store, s, moved)
		}
	}
}

// judgeLocation returns a Match if file, as it is spelled, is protected by where it is.
func (p *Policy) judgeLocation(file string) Match {
	locations := p.allLocations()
	for i := range locations {
		loc := &locations[i]
		rest, inside := loc.relative(file)
		if inside && !loc.isPublic(rest) && p.applies(loc, file) {
			return loc.match(file)
		}
	}
	return Match{}
}

// applies reports whether a location protects a file in it, given the user's settings and the file's content.
func (p *Policy) applies(loc *location, file string) bool {
	switch {
	case p.exemptStore(loc.kind, file):
		return false
	case !loc.onlyIfSecret || holdsSecret(file, Settings):
		return true
	case loc.findSecrets != nil:
		content, _ := fsys.Read(file)
		return len(loc.findSecrets(content)) > 0
	}
	return false
}

// relative returns file's path below the location, which is "" for the location itself.
func (loc *location) relative(file string) (rest string, inside bool) {
	// The name is compared first, because it is the part in which locations differ.
	if len(file) <= len(loc.dir) || file[len(loc.dir)] != '/' {
		return "", false
	}
	rest, inside = cutDir(file[len(loc.dir)+1:], loc.name)
	if !inside || !strings.EqualFold(file[:len(loc.dir)], loc.dir) {
		return "", false
	}
	if loc.inEachSubdir == "" {
		return rest, true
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
