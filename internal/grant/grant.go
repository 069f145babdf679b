// Package grant decides what a command may have beyond the default sandbox, and who has to agree.
//
// The hook and the supervisor both ask [Planner.Need]: the hook to put the question to the user,
// and the supervisor again, with the real arguments, before it starts the command.
package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/words"
)

// A Grant is what one command gets beyond the default. The zero value is nothing.
type Grant struct {
	Masked     bool     // .env files and secret variables appear, with placeholders
	Settings   bool     // package managers' rc files appear, without their tokens
	Registries bool     // and with the tokens for private registries
	Paths      []string // real files and directories
	Vars       []string // real variables
	Tools      []string // the files and variables of these tools
	Unconfined bool
}

// Exposes reports whether the command could see a real secret.
func (g Grant) Exposes() bool {
	return g.Unconfined || g.Registries || len(g.Paths)+len(g.Vars)+len(g.Tools) > 0
}

// Empty reports whether the grant gives nothing.
func (g Grant) Empty() bool { return !g.Exposes() && !g.Masked && !g.Settings }

// Plus returns what either grant gives.
func (g Grant) Plus(h Grant) Grant {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Grant{
		g.Masked || h.Masked, g.Settings || h.Settings, g.Registries || h.Registries,
		union(g.Paths, h.Paths), union(g.Vars, h.Vars), union(g.Tools, h.Tools), g.Unconfined || h.Unconfined,
	}
}

// Includes reports whether g already gives all that h does.
func (g Grant) Includes(h Grant) bool {
	subset := func(a, b []string) bool {
		return !slices.ContainsFunc(a, func(s string) bool { return !slices.Contains(b, s) })
	}
	return g.Unconfined || !h.Unconfined && (g.Masked || !h.Masked) && (g.Settings || g.Masked || !h.Settings) &&
		(g.Registries || !h.Registries) && subset(h.Paths, g.Paths) && subset(h.Vars, g.Vars) && subset(h.Tools, g.Tools)
}

// Opens reports whether the grant shows a protected path as it really is. guard's state is never shown.
func (g Grant) Opens(m policy.Match) bool {
	return m.Kind != policy.State && (m.Tool != "" && slices.Contains(g.Tools, m.Tool) || slices.ContainsFunc(g.Paths, func(path string) bool {
		// Naming a directory opens what is protected in it, but "/" must not unlock guard itself.
		return path == m.Path || m.Kind != policy.ReadOnly && fsys.Within(m.Path, path)
	}))
}

// With resolves the values of --with: each is a path, a tool's name or a variable's name.
func (p *Planner) With(values []string, dir string) (Grant, error) {
	var g Grant
	for _, value := range values {
		path := value
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			path = filepath.Join(p.Policy.Home, rest)
		} else if !filepath.IsAbs(value) {
			path = filepath.Join(dir, value)
		}
		_, isVariable := p.Env(value)
		switch tool := p.Tool(value); {
		case strings.ContainsAny(value, "/."):
			g.Paths = append(g.Paths, p.asProtected(filepath.Clean(path)))
		case tool != nil:
			g = g.Plus(p.toolGrant(tool))
		case isVariable || value != "" && value == strings.ToUpper(value):
			g.Vars = append(g.Vars, value)
		case value != "" && p.Policy.Judge(path).Kind != policy.None:
			g.Paths = append(g.Paths, p.asProtected(path))
		default:
			return g, fmt.Errorf("--with %q names no file, tool or variable", value)
		}
	}
	return g, nil
}

// asProtected spells a path as the lists of protected paths do:
// stores as the home directory is spelled, and a project's files from their real directory.
func (p *Planner) asProtected(path string) string {
	if m := p.Policy.Judge(path); m.Path == path && m.Kind != policy.Project {
		return path
	}
	dir, _ := fsys.Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

// describe names the real secrets that a grant shows.
func (p *Planner) describe(g Grant, dir string) string {
	var names []string
	for _, path := range g.Paths {
		names = append(names, p.Name(path, dir))
	}
	for _, tool := range g.Tools {
		names = append(names, tool+"'s credentials")
	}
	return strings.Join(append(names, g.Vars...), ", ")
}

// Name writes a path as someone in dir would.
func (p *Planner) Name(path, dir string) string {
	dir, _ = fsys.Resolve(dir)
	if top := git.WorkTree(dir); fsys.Within(path, dir) && !fsys.Within(p.Policy.Home, dir) || top != "" && fsys.Within(path, top) {
		rel, _ := filepath.Rel(dir, path)
		if !strings.ContainsAny(rel, "/.") {
			rel = "./" + rel
		}
		return rel
	}
	return p.Policy.Short(path)
}

func listOf(l words.List) []string { return strings.Fields(string(l)) }
