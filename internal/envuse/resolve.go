package envuse

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/words"
)

// resolveImport returns the project's own source files that the file importer means by name.
// pythonPath is the directories in which Python looks for a module.
func resolveImport(name, importer string, pythonPath []string) (files []string) {
	dir, isRelative := filepath.Dir(importer), name[0] == '.'
	switch ext := filepath.Ext(importer); {
	case ext == ".go":
		return goImport(dir, name)
	case ext == ".py" && isRelative:
		module := strings.TrimLeft(name, ".")
		levelsUp := len(name) - len(module) - 1
		return pythonModule(dir+strings.Repeat("/..", levelsUp), module)
	case ext == ".py":
		for _, root := range pythonPath {
			files = append(files, pythonModule(root, name)...)
		}
	case isRelative:
		return nodeModule(filepath.Join(dir, name))
	}
	return files
}

// firstFile returns a list of the first of the paths that is a regular file, or nil.
func firstFile(paths ...string) []string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return []string{filepath.Clean(path)}
		}
	}
	return nil
}

// nodeModule resolves a path as Node and TypeScript do. It does not enter installed dependencies.
func nodeModule(path string) []string {
	const extensions words.List = ".js .ts .mjs .cjs .mts .cts .tsx .jsx"
	if path == "" || policy.InDependency(path) {
		return nil
	}
	if ext := filepath.Ext(path); extensions.Has(ext) {
		return firstFile(path, strings.TrimSuffix(path, ext)+".ts")
	}
	return firstFile(path+".js", path+".ts", path+"/index.js", path+"/index.ts")
}

// pythonModule finds a dotted module name below dir.
func pythonModule(dir, module string) []string {
	path := filepath.Join(dir, strings.ReplaceAll(module, ".", "/"))
	return firstFile(path+".py", path+"/__init__.py")
}

// goPackage lists the Go files in dir, without the tests.
func goPackage(dir string) (files []string) {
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

// goImport returns the files of the imported package, if that is in the same module as dir.
func goImport(dir, importPath string) []string {
	for ; dir != "/"; dir = filepath.Dir(dir) {
		text, err := fsys.Read(dir + "/go.mod")
		if err != nil {
			continue
		}
		_, declaration, _ := strings.Cut("\n"+text, "\nmodule ")
		module, _, _ := strings.Cut(declaration, "\n")
		below, inModule := strings.CutPrefix(importPath+"/", strings.TrimSpace(module)+"/")
		if !inModule {
			return nil
		}
		return goPackage(filepath.Join(dir, below))
	}
	return nil
}
