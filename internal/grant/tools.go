package grant

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/toolcall"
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

// A Call is a request to run a tool, from a sandbox that is not trusted.
type Call struct {
	Args []string // after the tool's name
	Dir  string
	Env  []string // the variables that differ from the supervisor's
}

// Vet returns what a tool gets for a call, and those of the caller's variables that it may be given.
// The error says why it gets no credential. An empty grant with no error means that the call needs none.
func (p *Planner) Vet(t *programs.Tool, call Call) (g Grant, env []string, err error) {
	vetter := toolcall.Vetter{Tool: t, Dir: call.Dir, Policy: p.Policy, LookupEnv: p.Env}
	access, err := vetter.Args(call.Args)
	if err != nil || !access.Credential {
		return Grant{}, nil, err
	}
	g = p.toolGrant(t)
	g.Unconfined = t.Outside
	g.Tools = append(g.Tools, access.Tools...)
	for _, key := range access.Keys {
		g.Paths = append(g.Paths, p.asProtected(key))
	}
	if t.ReadsEnvrc {
		g.Paths = append(g.Paths, p.loadableFiles(call.Dir, policy.Envrc)...)
	}
	env, err = vetter.Env(call.Env, p.varPrefixes(t))
	return g, env, err
}

// varPrefixes returns the prefixes of the variables that a tool may have: its own, and those of the tools it uses.
func (p *Planner) varPrefixes(t *programs.Tool) words.List {
	all := t.Vars
	for _, name := range t.Uses.Slice() {
		if used := p.Tool(name); used != nil && used.Name != t.Name {
			all += " " + used.Vars
		}
	}
	return all
}

// toolGrant gives a tool its files, and those of its variables that are secret.
func (p *Planner) toolGrant(t *programs.Tool) Grant {
	g := Grant{Tools: t.Uses.Slice()}
	prefixes := p.varPrefixes(t)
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

// Steers names the tool that a write to path would take control of, or returns "".
// That is a tool that takes commands from the file, or one that the file would replace on the PATH.
func (p *Planner) Steers(path string) string {
	base := filepath.Base(path)
	if base == "known_hosts" {
		return ""
	}
	holdsPath := func(config string) bool { return fsys.Within(path, p.Policy.Home+"/"+config) }
	for _, t := range p.Proxied() {
		name := cmp.Or(t.PartOf, t.Name)
		if slices.ContainsFunc(t.Config, holdsPath) || base == name && p.isOnPath(filepath.Dir(path)) {
			return name
		}
	}
	return ""
}

func (p *Planner) isOnPath(dir string) bool {
	search, _ := p.Env("PATH")
	return slices.Contains(filepath.SplitList(search), dir)
}
