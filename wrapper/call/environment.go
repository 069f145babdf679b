package call

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/shim"
	"guard/wrapper/environ"
)

// keepMasks gives commands those of the withheld variables whose values the agent's own sandbox has made up.
func (c *Info) keepMasks() {
	var secrets []string
	for _, pair := range c.Withheld {
		if agent.IsMask(c.Agents, pair) {
			c.Env = append(c.Env, pair)
		} else {
			secrets = append(secrets, pair)
		}
	}
	c.Withheld = secrets
}

// Changed returns the variables in env that differ from the first caller's.
func (c *Info) Changed(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return slices.Contains(c.Env, pair) })
}

// WithoutSecrets drops from env the withheld variables and their placeholders, which a sandbox was given
// for its own grant. A sandbox that it asks for gets them only if its grant says so too.
func (c *Info) WithoutSecrets(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		real, isWithheld := environ.Lookup(c.Withheld, name)
		return isWithheld && (value == real || value == secret.StandIn(real))
	})
}

// CommandEnv returns the variables that the call's command starts with.
// They point every git at the stand-in for its programs, even one that is not started through its shim.
func (c *Info) CommandEnv() []string {
	if c.Tools.Programs[shim.GitTransport] == "" || environ.Get(c.Env, "GIT_EXEC_PATH") != "" {
		return c.Env
	}
	return environ.With(c.Env, "GIT_EXEC_PATH="+filepath.Join(c.Tools.Shims, shim.GitPrograms))
}

// WithShims puts the shims first on a PATH.
func (c *Info) WithShims(path string) string {
	if c.Tools.Shims == "" {
		return path
	}
	return c.Tools.Shims + ":" + path
}

// TrustedPath returns the supervisor's own PATH without the projects, and with the user's directories last.
func (c *Info) TrustedPath() string {
	var system, user []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		switch {
		case !filepath.IsAbs(dir), fsys.Within(dir, c.Policy.Data), c.Scope.InProject(dir, c.Policy.Home):
		case fsys.Within(dir, c.Policy.Home):
			user = append(user, dir)
		default:
			system = append(system, dir)
		}
	}
	return strings.Join(append(system, user...), ":")
}

// ToolPath returns the PATH for a tool with a credential. The git and ssh that it runs come back to the supervisor.
func (c *Info) ToolPath() string {
	if c.Tools.Shims == "" {
		return c.TrustedPath()
	}
	return c.Tools.ShimsForTools() + ":" + c.TrustedPath()
}
