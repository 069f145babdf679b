package grant

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/toolcall"
	"guard/internal/words"
)

// Tool returns the row for a program, or nil. The user's rows come first.
func (p *Planner) Tool(name string) *programs.Tool { return programs.FindTool(name, p.Tools) }

// Proxied lists the tools that the supervisor runs.
func (p *Planner) Proxied() []*programs.Tool {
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

// Vetter returns a vetter for the calls of a tool from dir.
func (p *Planner) Vetter(t *programs.Tool, dir string) toolcall.Vetter {
	return toolcall.Vetter{Tool: t, Dir: dir, Policy: p.Policy, LookupEnv: p.Env}
}

// Vet returns what a tool gets for a call, and those of the caller's variables that it may be given.
// The error says why it gets no credential. An empty grant with no error means that the call needs none.
func (p *Planner) Vet(t *programs.Tool, call Call) (g Grant, env []string, err error) {
	vetter := p.Vetter(t, call.Dir)
	access, err := vetter.Args(call.Args)
	if err != nil || !access.Credential {
		return Grant{}, nil, err
	}
	g = p.toolGrant(t)
	g.Unconfined = t.Outside
	if t.Protocol == programs.Postgres {
		g.Vars = nil // PGPASSWORD is tied to no server, so it would go to any that the call names.
	}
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
	return len(g.Vars) > 0 || slices.ContainsFunc(stores, g.namesOwner)
}

// namesOwner reports whether the grant gives the files of the tool that m belongs to.
func (g Grant) namesOwner(m policy.Match) bool {
	return m.Tool != "" && slices.Contains(g.Tools, m.Tool)
}

// toolNeed returns what c needs if it is a tool that would hand its login to code which a command can change:
// the project's own, or the project's copy of the tool. Other calls of a tool need nobody's Yes. See [Planner.Vet].
func (p *Planner) toolNeed(c *shell.Command) (n Need) {
	name, args, inProject := calledTool(c)
	t := p.Tool(name)
	if t == nil {
		return n
	}
	var who string
	switch {
	case toolcall.RunsCode(t, args):
		who = "the code that it runs"
	case t.FromNPM && inProject && toolcall.NeedsCredential(t, args):
		who = "the project's own copy of " + name
	default:
		return n
	}
	// Only files count here. The hook and the supervisor have to agree, and they may see different variables.
	g := p.toolGrant(t)
	var logins []string
	for _, m := range p.Policy.Stores() {
		if g.namesOwner(m) && !slices.Contains(logins, m.Tool) {
			logins = append(logins, m.Tool)
		}
	}
	if len(logins) == 0 {
		return n
	}
	n.Grant = g
	n.Ask = "needs your login for " + strings.Join(logins, ", ") + ", which " + who + " will see"
	var dotenv Need // A deploy may load the project's env files too, and one question has to cover both.
	p.addDotenv(&dotenv, c)
	n.Paths = dotenv.Paths
	if dotenv.Ask != "" {
		n.Ask += ", and loads " + p.describeFiles(n.Paths, c.Dir)
	}
	return n
}

// calledTool returns the program that c means and its arguments, and whether that may be a copy in node_modules.
func calledTool(c *shell.Command) (name string, args []string, inProject bool) {
	name, args = c.Name, shell.Texts(c.Args[1:])
	switch {
	case programs.RunBinaries.Has(name) && len(args) > 0:
		name, args, inProject = args[0], args[1:], true
	case c.Via != nil && programs.NodeLaunchers.Has(c.Via.Name):
		inProject = true
	default:
		inProject = strings.Contains(c.Args[0].Text, "node_modules/")
	}
	name, _, _ = strings.Cut(name, "@") // as in npx wrangler@latest
	return name, args, inProject
}

// Steers names the tool that a write to path would take control of, or returns "".
// That is a tool that takes commands from the file, or one that the file would replace on the PATH.
func (p *Planner) Steers(path string) string {
	base := filepath.Base(path)
	if base == "known_hosts" {
		return ""
	}
	belowHome, inHome := strings.CutPrefix(path, p.Policy.Home+"/")
	holdsPath := func(config string) bool { return inHome && fsys.Within(belowHome, config) }
	for _, t := range p.Proxied() {
		name := cmp.Or(t.PartOf, t.Name)
		if slices.ContainsFunc(t.Config, holdsPath) {
			return name
		}
		if (base == name || t.Aliases.Has(base)) && p.isOnPath(filepath.Dir(path)) {
			return base
		}
	}
	return ""
}

func (p *Planner) isOnPath(dir string) bool {
	search, _ := p.Env("PATH")
	return slices.Contains(filepath.SplitList(search), dir)
}
