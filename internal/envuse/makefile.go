package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// makeRole follows "make TARGET..." into the Makefile.
func makeRole(c *shell.Command, depth int) programs.Role {
	if depth > maxDepth {
		return programs.NoRole
	}
	dir := workDir(c, shell.Syntax{Values: "-C --directory"})
	f := shell.Syntax{Values: "-C --directory -f --file -I -o -W"}.Parse(c.Own())
	file := firstFile(dir+"/GNUmakefile", dir+"/makefile", dir+"/Makefile")
	if named, ok := f.Value("-f --file"); ok {
		file = firstFile(fsys.Abs(named.Text, "", dir))
	}
	if file == nil {
		return programs.NoRole
	}
	text, _ := fsys.Read(file[0])
	m := parseMakefile(text)
	targets := slices.DeleteFunc(shell.Texts(f.Operands), isNoTask)
	if len(targets) == 0 {
		targets = []string{m.defaultTarget}
	}
	roles := make([]programs.Role, len(targets))
	for i, target := range targets {
		roles[i] = m.roleOf(target, dir, depth)
	}
	if slices.Max(roles) == programs.Checks { // One target that must see no placeholder decides for all.
		return slices.Min(roles)
	}
	return slices.Max(roles)
}

// roleOf returns what making one target in dir does with .env.
func (m *makefile) roleOf(target, dir string, depth int) programs.Role {
	names, recipe := m.plan(target)
	role, onlyChecks := scriptRole(recipe, dir, depth)
	family := programs.Family(target)
	isCheck := programs.CheckVerbs.Has(family) || onlyChecks && len(names) == 1
	switch {
	case role == programs.Acts:
		return role
	case isCheck && !mentionsBuild(strings.Join(names, " ")+"\n"+recipe):
		return programs.Checks
	case len(m.envFiles) > 0 && m.needsNoSecret(target, recipe, dir, depth):
		return programs.Checks // make only has to be able to read the file.
	case len(m.envFiles) > 0:
		return programs.Loads
	case role == programs.Checks:
		return programs.NoRole // The target does more than check, and that part must see no placeholder.
	}
	return role
}

// needsNoSecret reports whether a target's recipe is sure to use no secret: it names no variable that is one,
// and runs only programs that take no setting from their environment. A chore may run any that has no login.
func (m *makefile) needsNoSecret(target, recipe, dir string, depth int) bool {
	if _, isDefined := m.rules[target]; !isDefined {
		return programs.ChoreTargets.Has(programs.Family(target))
	}
	var secrets []string
	for _, path := range m.envFiles {
		content, _ := fsys.Read(fsys.Abs(path, "", dir))
		secrets = append(secrets, dotenv.Placeholders(content)...)
	}
	if slices.ContainsFunc(secrets, func(name string) bool { return m.variables[name] != "" && !secret.Name(name) }) {
		return false // The recipe has the Makefile's default in its place, so a use of it cannot be seen.
	}
	for _, reference := range strings.Split(recipe, "$")[1:] {
		name := leadingName(strings.TrimLeft(reference, "({"))
		if slices.Contains(secrets, name) || secret.Name(name) || strings.HasSuffix(name, "URL") {
			return false
		}
	}
	isChore := programs.ChoreTargets.Has(programs.Family(target))
	return !slices.ContainsFunc(shell.Analyze(recipe, shell.Options{Dir: dir}).Commands, func(c *shell.Command) bool {
		name, operands := c.Target()
		switch {
		case mayCopyEnvFile(c):
			return true
		case len(c.Args) == 0, programs.TakesNoSettings(name, operands), commandRole(c, depth+1) == programs.Checks:
			return false
		case isChore:
			return programs.FindTool(c.Name, nil) != nil && !programs.NodeManagers.Has(c.Name)
		}
		return true
	})
}

// mayCopyEnvFile reports whether c names an env file, or copies the directory that has one.
// The copy would hold placeholders.
func mayCopyEnvFile(c *shell.Command) bool {
	named := shell.Texts(c.Own())
	for _, r := range c.Redirects {
		named = append(named, r.Path.Text)
	}
	return slices.ContainsFunc(named, func(path string) bool {
		return !isNoEnvFile(path) || c.Name == "cp" && filepath.Clean(path) == "."
	})
}

// A makefile is as much of a Makefile as says which commands a target runs. Conditions are all taken to hold.
type makefile struct {
	rules         map[string]*makeRule
	variables     map[string]string
	defaultTarget string
	envFiles      []string // the env files that it includes, for every target
}

type makeRule struct {
	prerequisites []string
	recipe        string
}

func parseMakefile(text string) *makefile {
	m := &makefile{
		rules:     map[string]*makeRule{},
		variables: map[string]string{"MAKE": "make", "CC": "cc", "CXX": "c++", "RM": "rm -f"},
	}
	var current []*makeRule // the rules that a recipe's line belongs to
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r\n", "\n").Replace(text)) {
		fields := strings.Fields(line)
		name, value, isAssignment := strings.Cut(line, "=")
		name = strings.TrimSpace(strings.TrimPrefix(strings.TrimRight(name, " \t:?+"), "export "))
		switch {
		case len(fields) == 0, fields[0][0] == '#':
		case line[0] == '\t' && len(current) > 0:
			for _, rule := range current {
				rule.recipe += strings.TrimLeft(line, "\t @-+")
			}
		case strings.TrimLeft(fields[0], "-s") == "include":
			m.envFiles = append(m.envFiles, slices.DeleteFunc(strings.Fields(m.expand(line))[1:], isNoEnvFile)...)
		case isAssignment && name == leadingName(name):
			m.variables[name] = strings.TrimSpace(m.variables[name] + " " + strings.TrimSpace(value))
			current = nil
		case strings.Contains(line, ":"):
			current = m.addRules(line)
		}
	}
	return m
}

// addRules reads a line "TARGETS: PREREQUISITES; COMMAND", and returns the rules of its targets.
func (m *makefile) addRules(line string) (rules []*makeRule) {
	line, _, _ = strings.Cut(line, "#")
	targets, rest, _ := strings.Cut(m.expand(line), ":")
	prerequisites, command, _ := strings.Cut(strings.TrimPrefix(rest, ":"), ";")
	for _, target := range strings.Fields(targets) {
		if m.rules[target] == nil {
			m.rules[target] = new(makeRule)
		}
		if m.defaultTarget == "" && target[0] != '.' {
			m.defaultTarget = target
		}
		rule := m.rules[target]
		rule.prerequisites = append(rule.prerequisites, strings.Fields(prerequisites)...)
		rule.recipe += strings.TrimLeft(command, " @") + "\n"
		rules = append(rules, rule)
	}
	return rules
}

// plan returns a target with all that is made before it, and their commands as one shell script.
func (m *makefile) plan(target string) (names []string, script string) {
	const most = 256
	names = []string{target}
	for i := 0; i < len(names); i++ {
		rule := m.rules[names[i]]
		if rule == nil {
			continue
		}
		script += m.expand(rule.recipe)
		for _, name := range rule.prerequisites {
			if len(names) < most && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, script
}

// expand replaces the variables that the Makefile sets, and writes the others as a shell would.
// A variable with a secret's name stays, since an included file overrides the Makefile's default for it.
func (m *makefile) expand(text string) string {
	const rounds, maxSize = 3, 1 << 16
	for range rounds {
		parts := strings.Split(text, "$")
		size := len(text)
		for i, part := range parts[1:] {
			name := leadingName(strings.TrimLeft(part, "({"))
			rest, isReference := strings.CutPrefix(part, "("+name+")")
			if !isReference {
				rest, isReference = strings.CutPrefix(part, "{"+name+"}")
			}
			value, isSet := m.variables[name]
			size += len(value)
			switch {
			case !isReference:
				parts[i+1] = "$" + part
			case isSet && !secret.Name(name) && size < maxSize:
				parts[i+1] = value + rest
			default:
				parts[i+1] = "${" + name + "}" + rest
			}
		}
		text = strings.Join(parts, "")
	}
	return strings.ReplaceAll(text, "$$", "$")
}

// leadingName returns the name of a variable with which text starts, or "".
func leadingName(text string) string {
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return text[:len(text)-len(strings.TrimLeft(text, nameCharacters))]
}

func isNoEnvFile(path string) bool {
	const templates words.List = ".example .sample .template .dist"
	name := filepath.Base(path)
	isEnvFile := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
	return !isEnvFile || templates.Has(filepath.Ext(name))
}
