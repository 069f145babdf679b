// Package config reads guard's settings: the user's, and those of projects, which can only tighten.
//
// Whatever is wrong in a file is an error that names the file and the line.
// No part of a file is ever skipped, because that could drop protection unnoticed.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"guard/internal/discover"
	"guard/internal/gitstate"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/retry"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/waiver"
)

// Config is the user's settings, tightened by a project's.
type Config struct {
	Protect policy.Extra
	Rules   rules.Settings
	Retry   retry.Settings
	Tools   []grant.Tool
	// Identity has the patterns for what identifies the user, and must not be pushed.
	Identity []string
	// Log is the audit log's path, or empty if it is switched off.
	Log string
	// EditMinimum is the length in bytes below which an edit is not read back.
	EditMinimum int
	// Dirs are the user's directories, from which the settings were read.
	Dirs policy.Dirs
}

const defaultEditMinimum = 10

// UserFile returns the path of the user's settings.
func UserFile(dirs policy.Dirs) string { return filepath.Join(dirs.Config, "config.toml") }

// Load reads the user's settings, and the project files in and above each of the places.
func Load(dirs policy.Dirs, places ...string) (*Config, error) {
	c := &Config{Log: filepath.Join(dirs.State, "audit.jsonl"), EditMinimum: defaultEditMinimum, Dirs: dirs}
	if err := c.read(UserFile(dirs), false); err != nil {
		return nil, err
	}
	var seen []string
	for _, dir := range places {
		for dir = filepath.Clean(dir); dir != filepath.Dir(dir) && !slices.Contains(seen, dir); dir = filepath.Dir(dir) {
			seen = append(seen, dir)
			if err := c.read(filepath.Join(dir, rules.ProjectSettings), true); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func (c *Config) read(path string, project bool) error {
	text, err := policy.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return fmt.Errorf("cannot read guard's settings: %w", err)
	case len(text) > policy.MaxFile:
		return fmt.Errorf("%s is larger than %d MB, too large to be guard's settings", path, policy.MaxFile>>20)
	}
	entries, err := flatten([]byte(text))
	if err == nil {
		err = (&file{Config: c, dir: filepath.Dir(path), project: project}).apply(entries)
	}
	if err != nil {
		return fmt.Errorf("%s:%w\nguard runs nothing until the user has fixed that line, in an editor or another terminal", path, err)
	}
	return nil
}

// Checker returns the static check under these settings.
func (c *Config) Checker(project string, env func(string) (string, bool), git gitstate.Runner) *rules.Checker {
	p := policy.New(c.Dirs, c.Protect)
	p.Committed = func(path string) bool { return discover.Committed(path, git) }
	steers := (&grant.Planner{Policy: p, Tools: c.Tools, Env: env}).Steers
	return &rules.Checker{Policy: p, Settings: c.Rules, Project: project, Env: env, Git: git, Steers: steers}
}

// ScanOptions returns what a scan looks for under these settings, but for the user's own values.
func (c *Config) ScanOptions() (scan.Options, error) {
	host, _ := os.Hostname() // A computer without a name has none to give away.
	allowed, err := waiver.Store(c.Dirs).Allowed()
	return scan.Options{Policy: policy.New(c.Dirs, c.Protect), Identity: c.Identity, Host: host, Allowed: allowed}, err
}

// Planner returns what works out grants for the same user and project as a static check.
func (c *Config) Planner(k *rules.Checker) *grant.Planner {
	found := map[string][]policy.Match{}
	return &grant.Planner{Policy: k.Policy, Tools: c.Tools, Env: k.Env, Secrets: func(dir string) []policy.Match {
		if _, ok := found[dir]; !ok {
			// Whatever keeps this from searching also keeps guard exec from running the command.
			found[dir], _ = discover.Secrets(k.Policy, discover.ScopeOf(dir, []string{k.Project}, nil), k.Git)
		}
		return found[dir]
	}}
}
