package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// maxSources bounds the source files that are read for one command. Those nearest to its start come first.
const maxSources = 48

// sourceRole returns the role of a command that runs a program from its source.
func sourceRole(c *shell.Command) programs.Role {
	preloadsDotenv := func(w shell.Word) bool { return strings.HasSuffix(w.Text, "dotenv/config") }
	if programs.NodeRunners.Has(c.Name) && slices.ContainsFunc(c.Own(), preloadsDotenv) {
		return programs.Loads
	}
	files := entryFiles(c)
	if len(files) == 0 {
		return programs.NoRole
	}
	if loadsDotenv(files, c.Dir) {
		return programs.Loads
	}
	return programs.NoRole
}

// isTestFile reports whether c runs a file of tests, in any language.
// A shell script of that name counts only if it builds nothing, and changes nothing outside the project.
func isTestFile(c *shell.Command, depth int) bool {
	if !slices.ContainsFunc(c.Args, func(w shell.Word) bool { return isTest(filepath.Base(w.Text)) }) {
		return false
	}
	path := Identify(c).File
	name := filepath.Base(path)
	if !isTest(name) || mentionsBuild(name) || depth > maxDepth {
		return false
	}
	if ext := filepath.Ext(name); ext != "" && ext != ".sh" {
		return true
	}
	text, err := fsys.Read(path)
	if err != nil || !strings.HasPrefix(text, "#!") && !strings.HasSuffix(name, ".sh") {
		return false
	}
	role, _ := scriptRole(text, c.Dir, depth)
	return role != programs.NoRole && role < programs.Acts && !mentionsBuild(text)
}

// isTest reports whether a file has a name that test runners look for.
func isTest(name string) bool {
	const stems, suffixes words.List = "test tests run_tests run-tests runtests", ".test .spec _test _spec _tests"
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return stems.Has(stem) || strings.HasPrefix(stem, "test_") || suffixes.Any(stem, strings.HasSuffix)
}

// entryFiles returns the source files in which a command starts, or nil if it runs none of the project's.
func entryFiles(c *shell.Command) []string {
	switch {
	case c.Dir == "":
		return nil
	case programs.NodeRunners.Has(c.Name):
		return nodeEntry(c)
	case strings.HasSuffix(c.Name, ".py"):
		return firstFile(pathOf(c, c.Args[0]))
	case programs.PythonServers.Has(c.Name):
		return pythonServerEntry(c)
	case strings.HasPrefix(c.Name, "python"):
		f := shell.Syntax{Values: "-c -W -X", Stop: true}.Parse(c.Own())
		if !f.Has("-c") && strings.HasSuffix(f.Operand(0), ".py") {
			return firstFile(pathOf(c, f.Operands[0]))
		}
	case isPythonModule(c):
		module := c.Args[0].Text
		return append(pythonModule(c.Dir, module), pythonModule(c.Dir, module+".__main__")...)
	case c.Name == "go":
		return goEntry(c)
	}
	return nil
}

// pathOf returns the path that an argument of c names, or "" if that is not known.
func pathOf(c *shell.Command, w shell.Word) string {
	path, _ := c.Path(w)
	return path
}

// isPythonModule reports whether c is what "python -m" runs.
func isPythonModule(c *shell.Command) bool {
	return c.Via != nil && c.Via.Inner > 0 && c.Via.Args[c.Via.Inner-1].Text == "-m"
}

func nodeEntry(c *shell.Command) []string {
	f := shell.Syntax{Values: "-r --require --import --loader -w --watch-path --tsconfig", Whole: true}.Parse(c.Own())
	script := slices.IndexFunc(f.Operands, func(w shell.Word) bool { return w.Text != "watch" }) // tsx watch FILE
	if script < 0 || f.Has("-c --check -e --eval -p --print") {
		return nil
	}
	return nodeModule(pathOf(c, f.Operands[script]))
}

func pythonServerEntry(c *shell.Command) []string {
	for _, w := range c.Own() {
		module, _, isApp := strings.Cut(w.Text, ":")
		if !isApp {
			continue
		}
		if files := pythonModule(c.Dir, module); files != nil {
			return files
		}
	}
	return nil
}

func goEntry(c *shell.Command) []string {
	f := shell.Syntax{Values: "-tags -ldflags -gcflags -mod", Whole: true}.Parse(c.Own())
	switch {
	case f.Operand(0) != "run" || len(f.Operands) < 2:
		return nil
	case strings.HasSuffix(f.Operand(1), ".go"):
		return firstFile(pathOf(c, f.Operands[1]))
	}
	return goPackage(pathOf(c, f.Operands[1]))
}

// loadsDotenv reports whether the files, or the project's own files that they import, use a loader of .env.
// dir is where the command runs.
func loadsDotenv(files []string, dir string) bool {
	pythonPath := []string{filepath.Dir(files[0]), dir}
	for i := 0; i < min(len(files), maxSources); i++ {
		text, _ := fsys.Read(files[i])
		if programs.LoaderTexts.Any(text, strings.Contains) || setsEnvFile(text) {
			return true
		}
		for _, name := range imports(text, filepath.Ext(files[i])) {
			if programs.LoaderModules.Has(name) || programs.LoaderModules.Has(strings.TrimSuffix(name, "/config")) {
				return true
			}
			if len(files) >= maxSources {
				continue
			}
			for _, file := range resolveImport(name, files[i], pythonPath) {
				if !slices.Contains(files, file) {
					files = append(files, file)
				}
			}
		}
	}
	return false
}

// setsEnvFile reports whether source text has the setting with which pydantic loads a .env.
func setsEnvFile(text string) bool {
	for line := range strings.Lines(text) {
		if _, value, ok := strings.Cut(line, "env_file"); ok && strings.Contains(value, ".env") {
			return true
		}
	}
	return false
}
