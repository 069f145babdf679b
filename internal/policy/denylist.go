package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/words"
)

// This file applies the lists of paths that users keep for their agents. People also list what only wastes an
// agent's tokens, and builds need that. So dependency trees, build output and files that git tracks are left out.

// readDenyLists asks each agent's adapter for its lists.
func (p *Policy) readDenyLists() (lists []agent.DenyList) {
	for _, a := range p.extra.Agents {
		if a.DenyLists != nil && p.extra.Project != "" {
			lists = append(lists, a.DenyLists(p.Home, p.AgentDir(a), p.extra.Project)...)
		}
	}
	for _, list := range lists {
		for i := range list.Patterns {
			list.Patterns[i].Base, _ = fsys.Resolve(list.Patterns[i].Base)
		}
	}
	return lists
}

// DenyLists returns the user's lists. They are read on first use.
func (p *Policy) DenyLists() []agent.DenyList { return p.denyLists() }

// Denied returns a Match if one of the user's lists has path, which is free of symlinks.
// It does not ask whether git tracks the path.
func (p *Policy) Denied(path string, isDir bool) Match {
	for _, list := range p.denyLists() {
		pattern, ok := decidingPattern(list, path, isDir)
		if !ok || neededForWork(path, pattern.Base, p.extra.Project) || p.Exempt(path) {
			continue
		}
		class := p.Classify(filepath.Base(path))
		if class == Ordinary || isDir {
			class = Listed
		}
		return Match{Kind: Project, Path: path, What: p.listedIn(list), Class: class}
	}
	return Match{}
}

func (p *Policy) listedIn(list agent.DenyList) string { return "listed in " + p.Short(list.Source) }

// decidingPattern returns the pattern that puts path on a list, if one does.
func decidingPattern(list agent.DenyList, path string, isDir bool) (agent.Pattern, bool) {
	for i, pattern := range slices.Backward(list.Patterns) {
		if !matches(pattern, path, isDir) {
			continue
		}
		// A directory is not hidden whole if a later pattern may take something in it off the list.
		isNegated := func(p agent.Pattern) bool { return p.Negated }
		mayHaveExceptions := isDir && slices.ContainsFunc(list.Patterns[i:], isNegated)
		return pattern, !pattern.Negated && !mayHaveExceptions
	}
	return agent.Pattern{}, false
}

// matches reports whether a pattern names path, or a directory above it.
func matches(pattern agent.Pattern, path string, isDir bool) bool {
	rest, inside := strings.CutPrefix(path, strings.TrimSuffix(pattern.Base, "/")+"/")
	if !inside {
		return false
	}
	if (isDir || !pattern.OnlyDir) && doublestar.MatchUnvalidated(pattern.Glob, rest) {
		return true
	}
	return doublestar.MatchUnvalidated(pattern.Glob+"/**", filepath.Dir(rest)) && strings.Contains(rest, "/")
}

// neededForWork reports whether path holds the project, or lies in something that tools make and read again.
func neededForWork(path, base, project string) bool {
	const toolsOwn words.List = ".git .claude vendor bin log logs .idea .vscode .yarn .pnpm-store"
	project, _ = fsys.Resolve(project)
	if fsys.Within(project, path) || InDependency(path) {
		return true
	}
	if fsys.Within(path, project) {
		base = project
	} else if base == "/" {
		base = filepath.Dir(path) // Such names mean nothing at the top of the file system.
	}
	return slices.ContainsFunc(strings.Split(strings.TrimPrefix(path, base), "/"), func(name string) bool {
		return generated.Name(name) || generated.LockFile(name) || toolsOwn.Has(name)
	})
}

// addDeniedLocations adds the places outside the project that a list names without a wildcard, such as
// ~/Private/**, since no search of the project would find them. A place that overlaps a known location is skipped,
// so that the tool which owns that location keeps its access.
func (p *Policy) addDeniedLocations() {
	for _, list := range p.denyLists() {
		for _, pattern := range list.Patterns {
			literal := strings.TrimSuffix(pattern.Glob, "/**")
			if pattern.Negated || strings.ContainsAny(literal, `*?[{\`) {
				continue
			}
			path := filepath.Join(pattern.Base, literal)
			project, _ := fsys.Resolve(p.extra.Project)
			overlaps := func(loc location) bool {
				return fsys.Within(path, loc.fullPath()) || fsys.Within(loc.fullPath(), path)
			}
			if fsys.Within(path, project) || slices.ContainsFunc(p.locations, overlaps) {
				continue
			}
			if p.Denied(path, fsys.IsDir(path)).Kind != None {
				p.addLocations(Store, &store{what: p.listedIn(list)}, path)
			}
		}
	}
}

// judgeDenied returns a Match if a list has the existing file at real, a path that is free of symlinks.
func (p *Policy) judgeDenied(real string) Match {
	m := p.Denied(real, false)
	if m.Kind == None || !fsys.IsFile(real) || p.tracked(real) {
		return Match{}
	}
	return m
}

func (p *Policy) tracked(file string) bool { return p.Tracked != nil && p.Tracked(file) }
