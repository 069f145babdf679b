package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/words"
)

// Tool returns the row for a program, or nil. The user's rows come first.
func (p *Planner) Tool(name string) *programs.Tool { return programs.FindTool(name, p.Tools) }

// Proxied lists the tools that the supervisor runs.
func (p *Planner) Proxied() []programs.Tool {
	if p.proxied == nil {
		p.proxied = programs.ProxiedTools(p.Tools)
	}
	return p.proxied
}

// prefixes returns the prefixes of the variables that a tool may have: its own, and those of the tools it uses.
func (p *Planner) prefixes(t *programs.Tool) words.List {
	all := t.Vars
	for _, name := range listOf(t.Uses) {
		if used := p.Tool(name); used != nil && used.Name != t.Name {
			all += " " + used.Vars
		}
	}
	return all
}

// toolGrant gives a tool its files, and those of its variables that are secret.
func (p *Planner) toolGrant(t *programs.Tool) Grant {
	g := Grant{Tools: listOf(t.Uses)}
	prefixes := p.prefixes(t)
	for _, name := range p.Withheld {
		if prefixes.Any(name, strings.HasPrefix) {
			g.Vars = append(g.Vars, name)
		}
	}
	return g
}

// HasCredential reports whether a tool has anything to be given, with these stores on the machine.
func (p *Planner) HasCredential(t *programs.Tool, stores []policy.Match) bool {
	g := p.toolGrant(t)
	return len(g.Vars) > 0 || slices.ContainsFunc(stores, g.Opens)
}

// Steers names the tool that takes commands from the file at path, or that the file would be on the PATH.
func (p *Planner) Steers(path string) string {
	if filepath.Base(path) == "known_hosts" {
		return ""
	}
	for _, t := range p.Proxied() {
		name := strings.TrimSuffix(t.Name, "-remote-https")
		if slices.ContainsFunc(t.Config, func(config string) bool { return fsys.Within(path, p.Policy.Home+"/"+config) }) {
			return name
		}
		if filepath.Base(path) == name {
			if search, _ := p.Env("PATH"); slices.Contains(filepath.SplitList(search), filepath.Dir(path)) {
				return name
			}
		}
	}
	return ""
}
