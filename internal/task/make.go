package task

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// Limits on the work that one Makefile can cause.
const (
	maxIncludes   = 16
	maxTargets    = 200    // whose recipes are followed
	maxReferences = 20_000 // to variables, in all
	maxCode       = 256 << 10
)

// A makefile is the part of GNU make's language that says which commands a target runs.
// It takes both branches of every conditional, and of the functions it knows only call.
type makefile struct {
	dir       string
	read      Reader
	variables map[string]string // not yet expanded
	overrides map[string]string // from the command line
	rules     map[string]*rule
	patterns  []string // the targets with a %
	first     string   // the default target

	conditionals, includes, references int
	visited                            map[string]bool
	skippedFile                        bool // a recipe was left out because its target exists
}

// A rule is all that a Makefile or a justfile says about one target.
type rule struct {
	prerequisites []string
	recipe        []string
}

// makeTasks returns a task for each target that a call of make asks for.
func makeTasks(c *shell.Command, read Reader) (tasks []Task) {
	const runsNothing = "-n --dry-run --just-print --recon -q --question -t --touch -h --help -v --version"
	f := shell.Syntax{Values: "-C --directory -f --file --makefile -I -o -W", Attached: "-j -l -O"}.Parse(c.Own())
	dir := workDir(c, f.Values("-C --directory"))
	if dir == "" || f.Has(runsNothing) {
		return nil
	}
	m := &makefile{
		dir:       dir,
		read:      read,
		variables: map[string]string{"MAKE": "make", "RM": "rm -f", "CC": "cc", "CURDIR": dir, "MAKEFLAGS": ""},
		overrides: map[string]string{},
		rules:     map[string]*rule{},
		visited:   map[string]bool{},
	}
	var targets []string
	for _, w := range f.Operands {
		name, value, isAssignment := w.Cut("=")
		switch {
		case isAssignment && value.Known:
			m.overrides[name.Text] = value.Text
		case isAssignment:
			m.overrides[name.Text] = "$" + unknown
		case strings.Trim(w.Text, "0123456789") != "": // A number belongs to -j.
			targets = append(targets, w.Text)
		}
	}
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	if file, given := f.Value("-f --file --makefile"); given {
		names = []string{file.Text}
	}
	m.parse(readFirst(read, dir, names...))
	if len(targets) == 0 {
		targets = []string{cmp.Or(m.expand(m.variables[".DEFAULT_GOAL"]), m.first)}
	}
	for _, target := range targets {
		var code sequence
		m.follow(target, &code)
		t := Task{Name: target, Dir: dir, Code: code.String(), IsPartial: m.skippedFile}
		if r := m.rules[target]; r != nil {
			t.Prerequisites = r.prerequisites
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func (m *makefile) parse(text string) {
	var current []*rule
	var defined string // the variable whose lines are being read
	var body []string
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		if recipe, isRecipe := strings.CutPrefix(line, "\t"); isRecipe && current != nil && defined == "" {
			for _, r := range current {
				r.recipe = append(r.recipe, recipe)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		switch directive, rest, _ := strings.Cut(line, " "); {
		case defined != "" && directive == "endef":
			m.assign(defined, strings.Join(body, "\n"))
			defined, body = "", nil
		case defined != "":
			body = append(body, line)
		case directive == "define":
			defined = strings.TrimRight(rest, ":= ")
		case line == "" || directive == "else":
		case words.List("ifeq ifneq ifdef ifndef").Any(directive, strings.HasPrefix):
			m.conditionals++
		case directive == "endif":
			m.conditionals--
		case words.List("include -include sinclude").Has(directive):
			m.include(rest)
		case directive == "export" || directive == "override":
			current = m.statement(rest)
		default:
			current = m.statement(line)
		}
	}
}

func (m *makefile) include(names string) {
	for name := range strings.FieldsSeq(m.expand(names)) {
		if m.includes++; m.includes <= maxIncludes {
			m.parse(readFirst(m.read, m.dir, name))
		}
	}
}

// statement reads an assignment, or the first line of a rule. For the latter it returns the rule of each target.
func (m *makefile) statement(line string) (rules []*rule) {
	at := strings.IndexAny(line, ":=")
	if at < 0 {
		return nil
	}
	if value, isAssignment := strings.CutPrefix(strings.TrimLeft(line[at:], ":"), "="); isAssignment {
		m.assign(line[:at], strings.TrimSpace(value))
		return nil
	}
	prerequisites, recipe, hasRecipe := strings.Cut(strings.TrimLeft(line[at:], ":"), ";")
	if strings.Contains(prerequisites, "=") {
		return nil // It sets a variable for these targets alone.
	}
	needs := strings.Fields(m.expand(prerequisites))
	targets := strings.Fields(m.expand(line[:at]))
	for _, target := range targets[:min(len(targets), maxTargets)] {
		if m.rules[target] == nil {
			m.rules[target] = new(rule)
			if strings.Contains(target, "%") && len(m.patterns) < maxTargets {
				m.patterns = append(m.patterns, target)
			}
		}
		r := m.rules[target]
		r.prerequisites = append(r.prerequisites, needs[:min(len(needs), maxTargets)]...)
		if hasRecipe {
			r.recipe = append(r.recipe, recipe)
		}
		if m.first == "" && target[0] != '.' && !strings.Contains(target, "%") {
			m.first = target
		}
		rules = append(rules, r)
	}
	return rules
}

// assign sets a variable. left is its name and what precedes the "=" of an operator such as "+=".
func (m *makefile) assign(left, value string) {
	name := strings.TrimRight(left, "+?! \t")
	old, isSet := m.variables[name]
	switch operator := strings.TrimSpace(left[len(name):]); {
	case operator == "?" && isSet:
		return
	case operator == "!", m.conditionals > 0 && isSet && old != value, len(old) > maxCode:
		value = "$" + unknown
	case operator == "+":
		value = old + " " + value
	}
	m.variables[name] = value
}

// expand replaces the references to variables in text. One that the Makefile does not set is left to the shell,
// since make takes it from the environment.
func (m *makefile) expand(text string) string {
	const maxDepth = 8
	return m.expandWithin(text, maxDepth)
}

func (m *makefile) expandWithin(text string, depth int) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		var name string
		name, text = cutReference(after)
		value, isSet := m.value(name)
		m.references += 1 + len(value)/64 // A long value counts as several.
		switch {
		case after[0] == '$':
			out.WriteByte('$')
		case isSet && depth > 0 && m.references < maxReferences:
			out.WriteString(m.expandWithin(value, depth-1))
		case !isSet && isIdentifier(name):
			out.WriteString("${" + name + "}")
		default:
			out.WriteString(unknown)
		}
	}
}

// value returns what a reference stands for, before that is expanded in turn: a variable, or a call of one.
func (m *makefile) value(reference string) (value string, isSet bool) {
	call, isCall := strings.CutPrefix(reference, "call ")
	args := strings.Split(call, ",")
	name := strings.TrimSpace(args[0])
	if value, isSet = m.overrides[name]; !isSet {
		value, isSet = m.variables[name]
	}
	for i := 1; isCall && i < min(len(args), 10); i++ {
		n := strconv.Itoa(i)
		if len(value)+strings.Count(value, "$")*len(args[i]) > maxCode {
			return "", false
		}
		value = strings.NewReplacer("$$", "$$", "$("+n+")", args[i], "${"+n+"}", args[i], "$"+n, args[i]).Replace(value)
	}
	return value, isSet
}

// cutReference splits the text after a "$" into what the reference holds, and the rest.
func cutReference(text string) (name, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		}
		if depth == 0 {
			return text[1:i], text[i+1:]
		}
	}
	return text, ""
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.ContainsRune(letters, rune(name[0])) && strings.Trim(name, letters+"0123456789") == ""
}

// follow adds the recipes of a target's prerequisites, and then its own, each once.
func (m *makefile) follow(target string, code *sequence) {
	r, stem := m.rules[target], ""
	if r == nil {
		r, stem = m.patternRule(target)
	}
	if r == nil || m.visited[target] || len(m.visited) >= maxTargets {
		return
	}
	m.visited[target] = true
	for _, prerequisite := range r.prerequisites {
		m.follow(prerequisite, code)
	}
	if len(r.recipe) == 0 || m.isFile(target) {
		m.skippedFile = m.skippedFile || len(r.recipe) > 0
		return
	}
	m.variables["@"], m.variables["*"] = target, cmp.Or(stem, "$"+unknown)
	lines := r.recipe
	if m.rules[".ONESHELL"] != nil {
		lines = []string{strings.Join(lines, "\n")}
	}
	for _, line := range lines {
		if code.Len() < maxCode {
			m.addRecipeLine(m.expand(line), code)
		}
	}
}

// addRecipeLine adds an expanded line of a recipe. Each line that a variable has brought gets a shell of its own.
func (m *makefile) addRecipeLine(text string, code *sequence) {
	if m.rules[".ONESHELL"] != nil {
		code.addRecipeLine(text)
		return
	}
	for line := range strings.SplitSeq(text, "\n") {
		code.addRecipeLine(line)
	}
}

// patternRule returns the first rule with a % that matches target, if there is one, and what the % stands for.
// A rule with prerequisites of that pattern makes a file from a file, and is left out.
func (m *makefile) patternRule(target string) (r *rule, stem string) {
	hasStem := func(name string) bool { return strings.Contains(name, "%") }
	for _, pattern := range m.patterns {
		prefix, suffix, _ := strings.Cut(pattern, "%")
		rest, hasPrefix := strings.CutPrefix(target, prefix)
		stem, hasSuffix := strings.CutSuffix(rest, suffix)
		r := m.rules[pattern]
		if hasPrefix && hasSuffix && stem != "" && !slices.ContainsFunc(r.prerequisites, hasStem) {
			return r, stem
		}
	}
	return nil, ""
}

// isFile reports whether a target is a file that exists. Its recipe then only makes that file again, if it runs at all.
func (m *makefile) isFile(target string) bool {
	if phony := m.rules[".PHONY"]; phony != nil && slices.Contains(phony.prerequisites, target) {
		return false
	}
	_, err := os.Lstat(filepath.Join(m.dir, target))
	return err == nil
}
