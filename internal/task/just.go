package task

import (
	"path/filepath"
	"strings"

	"guard/internal/shell"
)

// A justfile is the recipes of just's file, and those of its variables that are plain strings.
type justfile struct {
	rules     map[string]*rule
	variables map[string]string
	first     string // the default recipe
	visited   map[string]bool
}

// justTasks returns a task for each recipe that a call of just names.
func justTasks(c *shell.Command, read Reader) (tasks []Task) {
	const runsNothing = "-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt -h --help -V --version"
	f := shell.Syntax{Values: "-f --justfile -d --working-directory", Stop: true}.Parse(c.Own())
	if f.Has(runsNothing) {
		return nil
	}
	var text, dir string
	if file, given := f.Value("-f --justfile"); !given {
		text, dir = readNearest(read, c.Dir, "justfile", "Justfile", ".justfile")
	} else if path, known := c.Path(file); known {
		text, dir = readFirst(read, "", path), filepath.Dir(path)
	}
	if moves := f.Values("-d --working-directory"); len(moves) > 0 {
		dir = workDir(c, moves)
	}
	j := parseJustfile(text)
	names := shell.Texts(f.Operands)
	if len(names) == 0 {
		names = []string{j.first}
	}
	for _, name := range names {
		var code sequence
		j.follow(name, &code)
		tasks = append(tasks, Task{Name: name, Dir: dir, Code: code.String()})
	}
	return tasks
}

func parseJustfile(text string) *justfile {
	j := &justfile{rules: map[string]*rule{}, variables: map[string]string{}, visited: map[string]bool{}}
	current := new(rule)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		if line[0] == ' ' || line[0] == '\t' {
			current.recipe = append(current.recipe, strings.TrimSpace(line))
			continue
		}
		current = new(rule)
		left, right, found := strings.Cut(line, ":")
		names := strings.Fields(strings.TrimPrefix(left, "@"))
		value, isAssignment := strings.CutPrefix(right, "=")
		switch value = strings.TrimSpace(value); {
		case !found || len(names) == 0:
		case isAssignment && names[0] == "alias":
			j.rules[names[len(names)-1]] = &rule{prerequisites: []string{value}}
		case isAssignment:
			if text := strings.Trim(value, `"'`); len(text) == len(value)-2 && !strings.ContainsAny(text, `"'`) {
				j.variables[names[len(names)-1]] = text
			}
		default:
			right, _, _ = strings.Cut(right, "#")
			current.prerequisites = strings.Fields(strings.NewReplacer("(", " ", ")", " ").Replace(right))
			j.rules[names[0]] = current
			if j.first == "" {
				j.first = names[0]
			}
		}
	}
	return j
}

// follow adds the recipes that a recipe depends on, and then its own, each once.
func (j *justfile) follow(name string, code *sequence) {
	r := j.rules[name]
	if r == nil || j.visited[name] || len(j.visited) >= maxTargets {
		return
	}
	j.visited[name] = true
	for _, prerequisite := range r.prerequisites {
		j.follow(prerequisite, code)
	}
	lines := r.recipe
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") { // The recipe is one script, in any language.
		if !strings.Contains(lines[0], "sh") {
			return
		}
		code.add("true\n" + j.expand(strings.Join(lines, "\n"))) // A sequence leaves out what starts with "#".
		return
	}
	for _, line := range lines {
		if code.Len() < maxCode {
			code.addRecipeLine(j.expand(line))
		}
	}
}

// expand replaces each {{...}} in a line.
func (j *justfile) expand(line string) string {
	var out strings.Builder
	for out.Len() < maxCode {
		before, after, found := strings.Cut(line, "{{")
		out.WriteString(before)
		if !found {
			break
		}
		var name string
		name, line, _ = strings.Cut(after, "}}")
		value, isSet := j.variables[strings.TrimSpace(name)]
		if !isSet {
			value = unknown
		}
		out.WriteString(value)
	}
	return out.String()
}
