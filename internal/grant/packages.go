package grant

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// managerNeed returns what c needs if it is a package manager.
func (p *Planner) managerNeed(c *shell.Command) (n Need) {
	name, operands := c.Target()
	m := programs.FindManager(name)
	switch {
	case m == nil:
	case m.Publishes.Has(m.Verb(operands)) && !slices.Contains(shell.Texts(c.Args), "--dry-run"):
		n.Grant = p.toolGrant(p.Tool(m.Publisher))
		n.Paths = p.projectFiles(c.Dir, policy.Settings)
		n.Ask = "publishes with your " + m.Publisher + " token, which the project's scripts will see"
	case m.ReadsRC:
		n.Settings, n.Registries = true, m.Downloads(operands)
	case m.Downloads(operands):
		// Nobody logs in to PyPI to install, so a login among the installer's own files is for a private index.
		// Shared files, such as ~/.netrc, are given only if the user has set such an index.
		n.Grant = p.toolGrant(p.Tool(m.Installer))
		if !p.hasPrivateIndex() {
			n.Tools = []string{m.Installer}
		}
	}
	return n
}

// hasPrivateIndex reports whether the user has pointed pip or its peers at an index of their own.
// A project's files and a command's variables do not count, because the agent can write those.
func (p *Planner) hasPrivateIndex() bool {
	for _, name := range programs.IndexVars.Slice() {
		if _, ok := p.Env(name); ok {
			return true
		}
	}
	content, _ := fsys.Read(p.Policy.Home + "/.config/pip/pip.conf")
	return strings.Contains(content, "index-url")
}
