package engine

import (
	"os"

	"guard/internal/config"
	"guard/internal/consent"
	"guard/internal/discover"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/scan"
)

// Checker returns the static check under these settings.
func Checker(c *config.Config, project string, env func(string) (string, bool), runGit git.Runner) *rules.Checker {
	p := policy.New(c.Dirs, c.Protect)
	p.Committed = func(path string) bool { return discover.Committed(path, runGit.Output) }
	steers := (&grant.Planner{Policy: p, Tools: c.Tools, Env: env}).Steers
	return &rules.Checker{Policy: p, Settings: c.Rules, Project: project, Env: env, Git: runGit, Steers: steers}
}

// ScanOptions returns what a scan looks for under these settings, but for the user's own values.
func ScanOptions(c *config.Config) (scan.Options, error) {
	host, _ := os.Hostname() // A computer without a name has none to give away.
	allowed, err := consent.FindingStore(c.Dirs).Allowed()
	return scan.Options{Policy: policy.New(c.Dirs, c.Protect), Identity: c.Identity, Host: host, Allowed: allowed}, err
}

// Planner returns what works out grants for the same user and project as a static check.
func Planner(c *config.Config, k *rules.Checker) *grant.Planner {
	found := map[string][]policy.Match{}
	return &grant.Planner{Policy: k.Policy, Tools: c.Tools, Env: k.Env, Secrets: func(dir string) []policy.Match {
		if _, ok := found[dir]; !ok {
			// Whatever keeps this from searching also keeps guard exec from running the command.
			found[dir], _ = discover.Secrets(k.Policy, discover.ScopeOf(dir, []string{k.Project}, nil), k.Git.Output)
		}
		return found[dir]
	}}
}
