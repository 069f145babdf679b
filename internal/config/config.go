// Package config reads guard's settings: the machine's policy, the user's file and those of projects.
// The first of the policy and the user's file that exists may loosen protection. All others can only tighten.
//
// Whatever is wrong in a file is an error that names the file and the line.
// No part of a file that protects is ever skipped.
//
// A file is decoded into a document (decode.go), whose values are then checked and added to the [Config] (apply.go).
package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/rules"
	"guard/internal/undo"
)

// Config is the settings of all files together.
type Config struct {
	Protect policy.Extra
	Rules   rules.Settings
	Sandbox Sandbox
	Tools   []programs.Tool
	// Identity has the patterns for what identifies the user, and must not be pushed.
	Identity []string
	// Log is the audit log's path, or empty if it is switched off.
	Log string
	// EditMinimum is the length in bytes below which an edit is not read back.
	EditMinimum int
	// Undo limits what is kept of the files that commands destroy.
	Undo undo.Settings
	// NoTrust says that the machine's policy denies every grant of a secret, so guard trust gives none either.
	NoTrust bool
	// Ignored names the user's settings that do not apply, because they would loosen the machine's policy.
	Ignored []string
	// Dirs are the user's directories, from which the settings were read.
	Dirs policy.Dirs
}

// Sandbox widens what guard expects to fail in the agent's own sandbox.
type Sandbox struct {
	AllGitWrites bool     // for older clients, under which nearly all of them fail
	Commands     []string // the first words of other commands that fail there
}

const defaultEditMinimum = 10

// UserFile returns the path of the user's settings.
func UserFile(dirs policy.Dirs) string { return filepath.Join(dirs.Config, "config.toml") }

// Load reads the machine's policy, the user's settings, and the project files in and above each of the places.
func Load(dirs policy.Dirs, places ...string) (*Config, error) {
	return loadUnder(MachineFile, dirs, places...)
}

func loadUnder(machineFile string, dirs policy.Dirs, places ...string) (*Config, error) {
	c := &Config{Log: filepath.Join(dirs.State, "audit.jsonl"), EditMinimum: defaultEditMinimum, Dirs: dirs}
	c.Undo = undo.DefaultSettings()
	if err := c.readUser(machineFile); err != nil {
		return nil, err
	}
	var seen []string
	for _, dir := range places {
		for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if slices.Contains(seen, dir) {
				break // Its parents have been read too.
			}
			seen = append(seen, dir)
			if err := c.read(filepath.Join(dir, rules.ProjectSettings), project); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// read applies the settings file at path, if there is one.
func (c *Config) read(path string, from origin) error {
	text, err := fsys.Read(path)
	switch {
	case isMissing(err):
		return nil
	case err != nil:
		return fmt.Errorf("cannot read guard's settings: %w", err)
	case len(text) > fsys.MaxFile:
		return fmt.Errorf("%s is larger than %d MB, too large to be guard's settings", path, fsys.MaxFile>>20)
	}
	const hint = "guard runs nothing until the user has fixed that line, in an editor or another terminal"
	text = strings.TrimPrefix(text, "\ufeff")
	doc, err := decode(path, text)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, hint)
	}
	f := file{Config: c, dir: filepath.Dir(path), origin: from}
	if m := f.apply(doc); m != nil {
		return fmt.Errorf("%s:%d: %s\n%s", path, lineOf(text, m.key, m.index), m.message, hint)
	}
	return nil
}
