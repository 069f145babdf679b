package grant

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// managerNeed returns what c needs if it is a package manager, or a tool that may not have its login unasked.
func (p *Planner) managerNeed(c *shell.Command) (n Need) {
	name, operands := c.Target()
	m := programs.FindManager(name)
	switch {
	case m == nil:
		return p.toolNeed(c)
	case m.Publishes.Has(m.Verb(operands)) && !slices.Contains(shell.Texts(c.Args), "--dry-run"):
		n.Grant = p.toolGrant(p.Tool(m.Publisher))
		n.Paths = p.projectFiles(c.Dir, policy.Settings)
		n.Ask = "publishes with your " + m.Publisher + " token, which the project's scripts will see"
	case m.ReadsRC:
		n = p.toolNeed(c)
		n.Settings, n.Registries = true, m.Downloads(operands)
	case m.Downloads(operands):
		// Nobody logs in to PyPI to install, so a login among the installer's own files is for a private index.
		// Shared files, such as ~/.netrc, are given only if the user has set such an index.
		n.Grant = p.toolGrant(p.Tool(m.Installer))
		n.Tools = slices.DeleteFunc(n.Tools, func(tool string) bool {
			return tool == "netrc" && !p.hasPrivateIndex() || tool == "poetry" && !p.hasPoetryIndexLogin()
		})
	}
	return n
}

// hasPoetryIndexLogin reports whether poetry's store has a login for an index. Its other entries are for publishing.
func (p *Planner) hasPoetryIndexLogin() bool {
	return slices.ContainsFunc(p.Policy.Stores(), func(m policy.Match) bool {
		if m.Tool != "poetry" {
			return false
		}
		content, _ := fsys.Read(m.Path)
		return strings.Contains(content, "http-basic")
	})
}

// hasPrivateIndex reports whether the user has pointed pip or its peers at an index of their own.
// A project's files and a command's variables do not count, because the agent can write those.
func (p *Planner) hasPrivateIndex() bool {
	for _, name := range programs.IndexVars.Slice() {
		if _, ok := p.Env(name); ok {
			return true
		}
	}
	for _, dir := range [...]string{".config/pip", ".pip", "Library/Application Support/pip"} {
		if content, _ := fsys.Read(p.Policy.Home + "/" + dir + "/pip.conf"); strings.Contains(content, "index-url") {
			return true
		}
	}
	return false
}
