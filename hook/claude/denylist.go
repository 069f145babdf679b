package claude

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
)

// ignoreFile has the syntax of .gitignore. The client does not read it, but many people keep one and expect it to hold.
const ignoreFile = ".claudeignore"

// denyLists returns the Read deny rules of each settings file, and the project's .claudeignore.
func denyLists(home, userDir, project string) (lists []agent.DenyList) {
	add := func(source string, patterns []agent.Pattern) {
		if len(patterns) > 0 {
			lists = append(lists, agent.DenyList{Source: source, Patterns: patterns})
		}
	}
	for i, file := range settingsFiles(userDir, project) {
		root := project
		if i == 0 && userDir != filepath.Join(project, usualUserDir) {
			root = userDir
		}
		var patterns []agent.Pattern
		for _, rule := range readRules(file) {
			patterns = append(patterns, rulePattern(rule, home, root, project))
		}
		add(file, patterns)
	}
	file := filepath.Join(project, ignoreFile)
	text, _ := fsys.Read(file) // Most projects have none.
	var patterns []agent.Pattern
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			patterns = append(patterns, ignorePattern(line, project))
		}
	}
	add(file, patterns)
	return lists
}

// readRules returns what stands in the brackets of a settings file's Read deny rules.
func readRules(file string) (rules []string) {
	text, _ := fsys.Read(file)
	if !strings.Contains(text, "Read(") || !strings.Contains(text, `"deny"`) {
		return nil // nearly always, and without decoding
	}
	var s Settings
	// The client ignores a broken file, and doctor reports it.
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &s)
	for _, rule := range s.Permissions.Deny {
		if inner, ok := strings.CutPrefix(rule, "Read("); ok && len(inner) > 1 {
			rules = append(rules, strings.TrimSuffix(inner, ")"))
		}
	}
	return rules
}

// rulePattern reads a permission rule's path. Two slashes start an absolute one, and one slash starts at root,
// which depends on the settings file. See https://code.claude.com/docs/en/permissions.
func rulePattern(rule, home, root, project string) agent.Pattern {
	path, negated := strings.CutPrefix(rule, "!")
	base := project
	switch {
	case strings.HasPrefix(path, "//"):
		base, path = "/", path[1:]
	case strings.HasPrefix(path, "~/"):
		base, path = home, path[1:]
	case strings.HasPrefix(path, "/"):
		base = root
	}
	p := ignorePattern(path, base)
	p.Negated = negated
	return p
}

// ignorePattern reads a line as gitignore(5) does, for a file in dir.
func ignorePattern(line, dir string) agent.Pattern {
	p := agent.Pattern{Base: dir}
	line, p.Negated = strings.CutPrefix(line, "!")
	line, p.OnlyDir = strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	p.Glob = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/")
	return p
}
