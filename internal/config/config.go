// Package config reads guard's settings.
package config

import "guard/internal/policy"

// Config is the user's settings, tightened by a project's.
type Config struct {
	Protect policy.Extra
}

// Load reads the settings that apply in the directory cwd.
func Load(dirs policy.Dirs, cwd string) (*Config, error) {
	return &Config{}, nil
}
