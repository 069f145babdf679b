package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// makeRole follows "make TARGET" into the Makefile.
func makeRole(c *shell.Command, target string, depth int) programs.Role {
	if depth > maxDepth {
		return programs.NoRole
	}
	dir := workDir(c, shell.Syntax{Values: "-C --directory"})
	text, _ := fsys.Read(dir + "/Makefile")
	rule := findRule(text, target)
	role, onlyChecks := scriptRole(rule.recipe, dir, depth)

	family := programs.Family(target)
	isCheck := programs.CheckVerbs.Has(family) || onlyChecks && !rule.hasPrerequisites()
	isChore := programs.ChoreTargets.Has(family) && onlyTidies(rule.recipe)
	switch {
	case role == programs.Acts:
		return role
	case isCheck && !mentionsBuild(rule.header+rule.recipe):
		return programs.Checks
	case rule.includesDotenv && isChore:
		return programs.Checks // make only has to be able to read the file.
	case rule.includesDotenv:
		return programs.Loads
	case role == programs.Checks:
		return programs.NoRole // The target does more than check, and that part must see no placeholder.
	}
	return role
}

// onlyTidies reports whether a recipe is sure to use no secret: it names no variable that could be one,
// and runs nothing that talks to a service.
func onlyTidies(recipe string) bool {
	for _, reference := range strings.Split(recipe, "$")[1:] {
		name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(reference, "({"), "}", ")"), ")")
		if secret.Name(name) || strings.HasSuffix(name, "URL") {
			return false
		}
	}
	return !slices.ContainsFunc(shell.Analyze(recipe, shell.Options{}).Commands, func(c *shell.Command) bool {
		return programs.FindTool(c.Name, nil) != nil && !programs.NodeManagers.Has(c.Name)
	})
}

// A makeRule is what a Makefile says about one target.
type makeRule struct {
	header         string // the lines "TARGET: PREREQUISITES"
	recipe         string // the commands, as a shell script
	includesDotenv bool   // the Makefile includes .env, for every target
}

func findRule(makefile, target string) (rule makeRule) {
	inRule := false
	for line := range strings.Lines(makefile) {
		if line[0] == '\t' {
			if inRule {
				rule.recipe += strings.TrimLeft(line, "\t @-+")
			}
			continue
		}
		targets, _, isHeader := strings.Cut(line, ":")
		inRule = isHeader && slices.Contains(strings.Fields(targets), target)
		if inRule {
			rule.header += line
		}
		if includesDotenv(line) {
			rule.includesDotenv = true
		}
	}
	return rule
}

func (r makeRule) hasPrerequisites() bool {
	_, prerequisites, _ := strings.Cut(r.header, ":")
	return strings.TrimSpace(prerequisites) != ""
}

func includesDotenv(line string) bool {
	const directives, dotenvs words.List = "include -include sinclude", ".env .env.local"
	isDotenv := func(path string) bool { return dotenvs.Has(filepath.Base(path)) }
	return directives.Has(firstWord(line)) && slices.ContainsFunc(strings.Fields(line), isDotenv)
}
