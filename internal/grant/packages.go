package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// A manager is a row of the table of package managers.
type manager struct {
	names     words.List
	fetches   words.List // verbs that talk to a registry; "." stands for none
	publishes words.List
	publisher string // the tool whose credential publishing takes
}

var managers = [...]manager{
	{
		nodeManagers + " npx",
		". install i ci add update up upgrade dedupe outdated audit view info show search ping whoami fetch",
		"publish unpublish deprecate dist-tag owner access", "npm",
	},
	{"pip pip3 uv poetry", "install download wheel index add sync lock update pip", "publish", "pypi"},
	{"twine", "", "upload", "pypi"},
	{"cargo", "", "publish yank owner", "cargo"},
}

// packages returns what a package manager needs.
func (p *Planner) packages(c *shell.Command) (n Need) {
	name, rest := operands(c)
	verb := append(rest, ".")[0]
	if name == "yarn" && verb == "npm" && len(rest) > 1 {
		verb = rest[1]
	}
	i := slices.IndexFunc(managers[:], func(m manager) bool { return m.names.Has(name) })
	if i < 0 {
		return n
	}
	m := &managers[i]
	switch {
	case m.publishes.Has(verb) && !slices.Contains(shell.Texts(c.Args), "--dry-run"):
		n.Grant = p.toolGrant(p.Tool(m.publisher))
		n.Paths = p.files(c.Dir, policy.Settings)
		n.Ask = "publishes with your " + m.publisher + " token, which the project's scripts will see"
	case m.fetches == "":
	case m.publisher == "npm":
		n.Settings, n.Registries = true, m.fetches.Has(verb)
	case m.fetches.Has(verb):
		// Nobody logs in to PyPI to install, so a login here is for a private index.
		n.Grant = p.toolGrant(p.Tool("pip"))
		if !p.privateIndex() {
			n.Tools = []string{"pip"}
		}
	}
	return n
}

// privateIndex reports whether the user has pointed pip or its peers at an index of their own,
// for which ~/.netrc may hold the login. What a command can write does not count.
func (p *Planner) privateIndex() bool {
	for _, name := range [...]string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX"} {
		if _, ok := p.Env(name); ok {
			return true
		}
	}
	content, _ := fsys.Read(p.Policy.Home + "/.config/pip/pip.conf")
	return strings.Contains(content, "index-url")
}

// IsRC reports whether a protected file is a Node package manager's settings.
func IsRC(m policy.Match) bool {
	return m.Tool == "npm" || m.Kind == policy.Project && m.Class == policy.Settings && filepath.Base(m.Path) != "kubeconfig"
}

const publicRegistry = "//registry.npmjs.org/"

// RC returns a package manager's settings with only the logins that installing needs, or with none.
// The public registry's token is kept only if a scope is sent there by name, as private packages are.
func RC(content string, registries bool) string {
	scoped := false
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		scoped = scoped || strings.HasPrefix(line, "@") && strings.Contains(line+"/", publicRegistry)
	}
	var b strings.Builder
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		comment := strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";")
		needed := registries && !comment && (scoped || !strings.HasPrefix(trimmed, publicRegistry))
		spans := secret.Find(line)
		switch {
		case needed, len(spans) == 0:
			b.WriteString(line)
		case spans[0].Name == "URL password": // The address has to stay.
			b.WriteString(line[:spans[0].Start] + secret.StandIn("x") + line[spans[len(spans)-1].End:])
		}
		// Any other line is left out: a registry refuses a wrong token even for public packages.
	}
	return b.String()
}

// RCVariables returns the variables that settings such as //host/:_authToken=${NPM_TOKEN} refer to.
func RCVariables(content string) (names []string) {
	for _, after := range strings.Split(content, "${")[1:] {
		if end := strings.IndexAny(after, "}?:-"); end > 0 {
			names = append(names, after[:end])
		}
	}
	return names
}
