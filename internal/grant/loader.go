package grant

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/words"
)

// A project's own program often loads .env, and most loaders take an unreadable file for a missing one:
// the program starts, without its settings. So guard looks at what it imports.

const (
	nodeRunners   words.List = "node nodejs tsx ts-node ts-node-dev nodemon vite-node"
	pythonServers words.List = "uvicorn gunicorn hypercorn daphne"
	nodeEndings   words.List = ".js .ts .mjs .cjs .mts .cts .tsx .jsx"
	loaderModules words.List = "dotenv dotenv-flow dotenv-safe @dotenvx/dotenvx @next/env @nestjs/config decouple environ environs"
	loaderTexts   words.List = `.loadEnvFile( /joho/godotenv /subosito/gotenv SetConfigFile(".env")`

	maxSources = 48 // files read for one command, the nearest to its start first
)

// sourceRole is the role of a command that runs a program from its source.
func sourceRole(c *shell.Command) role {
	if nodeRunners.Has(c.Name) && slices.ContainsFunc(c.Own(), func(w shell.Word) bool { return strings.HasSuffix(w.Text, "dotenv/config") }) {
		return loads
	}
	files := entryFiles(c)
	switch {
	case len(files) == 0:
		return noRole
	case len(files) == 1 && isTest(filepath.Base(files[0])) && !builds(filepath.Base(files[0])):
		return checks
	case loadsDotenv(files, c.Dir):
		return loads
	}
	return noRole
}

// isTest reports a name that test runners look for.
func isTest(name string) bool {
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	return stem == "test" || stem == "tests" || strings.HasPrefix(stem, "test_") || words.List(".test .spec _test").Any(stem, strings.HasSuffix)
}

// entryFiles returns the source files in which a command starts.
func entryFiles(c *shell.Command) []string {
	if c.Dir == "" {
		return nil
	}
	path := func(w shell.Word) string { path, _ := c.Path(w); return path }
	switch {
	case nodeRunners.Has(c.Name):
		f := shell.Syntax{Values: "-r --require --import --loader -w --watch-path --tsconfig", Whole: true}.Parse(c.Own())
		i := slices.IndexFunc(f.Operands, func(w shell.Word) bool { return w.Text != "watch" })
		if i >= 0 && !f.Has("-c --check -e --eval -p --print") {
			return nodeFile(path(f.Operands[i]))
		}
	case strings.HasSuffix(c.Name, ".py"):
		return existing(path(c.Args[0]))
	case pythonServers.Has(c.Name):
		for _, w := range c.Own() {
			if app, _, found := strings.Cut(w.Text, ":"); found && pythonFiles(c.Dir, app) != nil {
				return pythonFiles(c.Dir, app)
			}
		}
	case strings.HasPrefix(c.Name, "python"):
		if f := (shell.Syntax{Values: "-c -W -X", Stop: true}).Parse(c.Own()); !f.Has("-c") && strings.HasSuffix(f.Operand(0), ".py") {
			return existing(path(f.Operands[0]))
		}
	case c.Via != nil && c.Via.Inner > 0 && c.Via.Args[c.Via.Inner-1].Text == "-m":
		return append(pythonFiles(c.Dir, c.Args[0].Text), pythonFiles(c.Dir, c.Args[0].Text+".__main__")...)
	case c.Name == "go":
		f := shell.Syntax{Values: "-tags -ldflags -gcflags -mod", Whole: true}.Parse(c.Own())
		if f.Operand(0) == "run" && strings.HasSuffix(f.Operand(1), ".go") {
			return existing(path(f.Operands[1]))
		} else if f.Operand(0) == "run" && len(f.Operands) > 1 {
			return goFiles(path(f.Operands[1]))
		}
	}
	return nil
}

// loadsDotenv reports whether the files, or the project's own that they import, use a loader of .env files.
func loadsDotenv(files []string, dir string) bool {
	entryDir := filepath.Dir(files[0])
	for i := 0; i < min(len(files), maxSources); i++ {
		text, _ := fsys.Read(files[i])
		if loaderTexts.Any(text, strings.Contains) || namesEnvFile(text) {
			return true
		}
		here := filepath.Dir(files[i])
		for _, name := range imports(text, filepath.Ext(files[i])) {
			var found []string
			switch ending := filepath.Ext(files[i]); {
			case loaderModules.Has(strings.TrimSuffix(name, "/config")), loaderModules.Has(name):
				return true
			case len(files) >= maxSources:
			case ending == ".go":
				found = goImport(here, name)
			case ending == ".py" && name[0] == '.':
				module := strings.TrimLeft(name, ".")
				found = pythonFiles(here+strings.Repeat("/..", len(name)-len(module)-1), module)
			case ending == ".py":
				found = append(pythonFiles(entryDir, name), pythonFiles(dir, name)...)
			case name[0] == '.':
				found = nodeFile(filepath.Join(here, name))
			}
			for _, file := range found {
				if !slices.Contains(files, file) {
					files = append(files, file)
				}
			}
		}
	}
	return false
}

// namesEnvFile finds the setting with which pydantic loads a .env.
func namesEnvFile(text string) bool {
	for line := range strings.Lines(text) {
		if _, value, ok := strings.Cut(line, "env_file"); ok && strings.Contains(value, ".env") {
			return true
		}
	}
	return false
}

// imports lists the names of what a source file imports, as far as single lines show.
func imports(text, ending string) (names []string) {
	inGroup := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		keyword, rest, _ := strings.Cut(line, " ")
		switch ending {
		case ".py":
			if module, items, isFrom := strings.Cut(rest, " import "); keyword == "from" && isFrom {
				names = append(names, module)
				for item := range strings.SplitSeq(items, ",") { // Each may be a module too.
					names = append(names, strings.TrimSuffix(module, ".")+"."+firstWord(item))
				}
			} else if keyword == "import" {
				for item := range strings.SplitSeq(rest, ",") {
					names = append(names, firstWord(item))
				}
			}
		case ".go":
			if inGroup = line == "import (" || inGroup && line != ")"; inGroup || keyword == "import" {
				names = append(names, firstString(line))
			}
		default:
			if _, call, isCall := strings.Cut(line, "require("); isCall && !strings.HasPrefix(line, "//") {
				names = append(names, firstString(call))
			} else if keyword == "import" || (keyword == "export" || keyword == "}") && strings.Contains(line, " from ") {
				names = append(names, firstString(line))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(strings.Trim(text, " ()"), " ")
	return word
}

func firstString(text string) string {
	i := strings.IndexAny(text, `"'`)
	if i < 0 {
		return ""
	}
	content, _, _ := strings.Cut(text[i+1:], text[i:i+1])
	return content
}

// existing returns the first of the paths that is a file, or nil.
func existing(paths ...string) []string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return []string{filepath.Clean(path)}
		}
	}
	return nil
}

// nodeFile resolves a path as Node and TypeScript do.
func nodeFile(path string) []string {
	if path == "" || policy.InDependency(path) {
		return nil
	}
	if ending := filepath.Ext(path); nodeEndings.Has(ending) {
		return existing(path, strings.TrimSuffix(path, ending)+".ts")
	}
	return existing(path+".js", path+".ts", path+"/index.js", path+"/index.ts")
}

func pythonFiles(dir, module string) []string {
	path := filepath.Join(dir, strings.ReplaceAll(module, ".", "/"))
	return existing(path+".py", path+"/__init__.py")
}

func goFiles(dir string) (files []string) {
	if dir == "" {
		return nil
	}
	entries, _ := fsys.List(dir, -1)
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files = append(files, filepath.Join(dir, name))
		}
	}
	slices.Sort(files)
	return files
}

// goImport returns the files of a package in the same module as dir.
func goImport(dir, name string) []string {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		if text, err := fsys.Read(dir + "/go.mod"); err == nil {
			_, declared, _ := strings.Cut("\n"+text, "\nmodule ")
			module, _, _ := strings.Cut(declared, "\n")
			if below, own := strings.CutPrefix(name+"/", strings.TrimSpace(module)+"/"); own {
				return goFiles(filepath.Join(dir, below))
			}
			break
		}
	}
	return nil
}
