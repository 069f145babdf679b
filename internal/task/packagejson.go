package task

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A manifest is the part of package.json, composer.json or deno.json that names tasks.
type manifest struct {
	Name       string                     `json:"name"`
	Scripts    map[string]json.RawMessage `json:"scripts"`
	Tasks      map[string]json.RawMessage `json:"tasks"`
	Workspaces json.RawMessage            `json:"workspaces"`

	dir string
}

func parseManifest(text, dir string) manifest {
	m := manifest{dir: dir}
	_ = json.Unmarshal([]byte(text), &m) // The package manager will say what is wrong with it.
	return m
}

// stringsOf returns the strings of a JSON value that is one string or a list of them.
func stringsOf(value json.RawMessage) (list []string) {
	var one string
	if json.Unmarshal(value, &one) == nil {
		return []string{one}
	}
	_ = json.Unmarshal(value, &list) // Any other value holds no command.
	return list
}

// packageValues are the flags, of npm and its peers, that take a value.
const packageValues words.List = "--prefix -C --dir --cwd --workspace --filter -F --scope --loglevel --registry " +
	"--run --concurrency"

// packageTasks returns the scripts of package.json files that a package manager or a runner of scripts would run.
func packageTasks(c *shell.Command, read Reader) (tasks []Task) {
	syntax := shell.Syntax{Values: packageValues, Whole: true}
	if c.Name == "npm" {
		syntax.Values += " -w" // To pnpm, -w is the root of the workspace.
	}
	f := syntax.Parse(c.Own())
	call := parsePackageCall(c.Name, f)
	if len(call.scripts) == 0 || f.Has("--help -h --version -v --dry-run") {
		return nil
	}
	text, dir := readNearest(read, workDir(c, f.Values("--prefix -C --dir --cwd")), "package.json")
	packages := []manifest{parseManifest(text, dir)}
	if call.inWorkspaces {
		packages = workspaces(read, packages[0], call.selectors)
	}
	for _, m := range packages {
		for _, name := range m.matching(call.scripts) {
			tasks = append(tasks, m.script(name, call.args, !f.Has("--ignore-scripts"))...)
		}
	}
	return tasks
}

// A packageCall is what the arguments of a package manager ask it to run.
type packageCall struct {
	scripts      []string
	args         []shell.Word // for the script
	inWorkspaces bool
	selectors    []string // the names or paths of those workspaces, or none for all
}

func parsePackageCall(program string, f shell.Flags) (call packageCall) {
	const (
		runVerbs     words.List = "run run-script"
		installVerbs words.List = "install i ci"
		npmScripts   words.List = "test start stop restart" // These need no "run".
	)
	call.selectors = shell.Texts(f.Values("--workspace --filter -F --scope"))
	if program == "npm" {
		call.selectors = append(call.selectors, shell.Texts(f.Values("-w"))...)
	}
	call.inWorkspaces = len(call.selectors) > 0 || f.Has("--workspaces -ws -r --recursive")
	operands := f.Operands
	if program == "yarn" && len(operands) > 2 && words.List("workspace workspaces").Has(f.Operand(0)) {
		if f.Operand(0) == "workspace" {
			call.selectors = []string{f.Operand(1)}
		}
		call.inWorkspaces, operands = true, operands[2:]
	}
	hasRunVerb := len(operands) > 0 && runVerbs.Has(operands[0].Text)
	if hasRunVerb {
		operands = operands[1:]
	}
	switch {
	case program == "node":
		call.scripts = shell.Texts(f.Values("--run"))
	case len(operands) == 0:
	case program == "turbo" || program == "lerna":
		call.scripts, call.inWorkspaces = shell.Texts(operands), true
	case strings.HasPrefix(program, "run-") || program == "npm-run-all":
		call.scripts = shell.Texts(operands)
	case !hasRunVerb && installVerbs.Has(operands[0].Text):
		if len(operands) == 1 && !f.Has("--ignore-scripts -g --global") {
			call.scripts = []string{"install", "prepare"}
		}
	case hasRunVerb || program != "npm" || npmScripts.Has(operands[0].Text):
		call.scripts, call.args = []string{operands[0].Text}, operands[1:]
	}
	return call
}

// matching replaces each pattern among the names, such as npm-run-all's clean:*, by the scripts that it selects.
func (m manifest) matching(names []string) (found []string) {
	asPath := func(name string) string { return strings.ReplaceAll(name, ":", "/") } // A star stops at a colon.
	for _, pattern := range names {
		if !strings.Contains(pattern, "*") {
			found = append(found, pattern)
			continue
		}
		start, takesAll := strings.CutSuffix(pattern, "**")
		for _, name := range slices.Sorted(maps.Keys(m.Scripts)) {
			matches, _ := path.Match(asPath(pattern), asPath(name))
			if matches || takesAll && strings.HasPrefix(name, start) {
				found = append(found, name)
			}
		}
	}
	return found
}

// script returns the task of the named script, with those that run before and after it if withHooks is set.
func (m manifest) script(name string, args []shell.Word, withHooks bool) []Task {
	main := strings.Join(stringsOf(m.Scripts[name]), "")
	if main == "" && name != "install" {
		return nil
	}
	for _, w := range args {
		if w.Known {
			main += " " + shell.Quote(w.Text)
		} else {
			main += " " + unknown
		}
	}
	var code sequence
	for _, prefix := range [...]string{"pre", "", "post"} {
		if prefix == "" {
			code.add(main)
		} else if withHooks {
			code.add(strings.Join(stringsOf(m.Scripts[prefix+name]), ""))
		}
	}
	return []Task{{Name: name, Dir: m.dir, Code: code.String()}}
}

// maxWorkspaces bounds the packages of a monorepo that are read.
const maxWorkspaces = 256

// workspaces returns the packages of the monorepo at root that the selectors name, or all if there is none.
func workspaces(read Reader, root manifest, selectors []string) (found []manifest) {
	patterns := stringsOf(root.Workspaces)
	for line := range strings.Lines(readFirst(read, root.dir, "pnpm-workspace.yaml")) {
		if item, isItem := strings.CutPrefix(strings.TrimSpace(line), "- "); isItem {
			patterns = append(patterns, strings.Trim(item, `"' `))
		}
	}
	var files []string
	for _, pattern := range patterns[:min(len(patterns), maxWorkspaces)] {
		matches, _ := filepath.Glob(filepath.Join(root.dir, pattern, "package.json"))
		files = append(files, matches...)
	}
	for _, file := range files[:min(len(files), maxWorkspaces)] {
		m := parseManifest(readFirst(read, "", file), filepath.Dir(file))
		selects := func(selector string) bool {
			selector = strings.TrimSuffix(selector, "...") // pnpm's way to add the package's dependencies
			byName, _ := path.Match(selector, m.Name)
			byPath, _ := filepath.Match(filepath.Join(root.dir, selector), m.dir)
			return byName || byPath || selector == path.Base(m.Name)
		}
		if len(selectors) == 0 || slices.ContainsFunc(selectors, selects) {
			found = append(found, m)
		}
	}
	return found
}

// manifestTasks returns the script of composer.json, or the task of deno.json, that c runs.
func manifestTasks(c *shell.Command, read Reader) []Task {
	operands := shell.Texts(shell.Syntax{}.Parse(c.Own()).Operands)
	hasVerb := len(operands) > 1 && words.List("task run run-script").Has(operands[0])
	if hasVerb {
		operands = operands[1:]
	}
	if len(operands) == 0 || c.Name == "deno" && !hasVerb {
		return nil
	}
	m, name := parseManifest(readNearest(read, c.Dir, c.Name+".json")), operands[0]
	var code sequence
	for _, line := range slices.Concat(stringsOf(m.Scripts[name]), stringsOf(m.Tasks[name])) {
		code.add(line)
	}
	return []Task{{Name: name, Dir: m.dir, Code: code.String()}}
}
