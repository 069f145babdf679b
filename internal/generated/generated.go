// Package generated knows the names of what a build or an install makes again, and which is therefore no loss.
// A name is only a hint: callers also ask whether git tracks the file.
package generated

import (
	"os"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/words"
)

// Cache reports whether only a tool would give a directory this name, for its cache or its output.
// Such a name can be believed anywhere, not only in a project.
func Cache(name string) bool {
	switch name {
	case "node_modules", "bower_components", ".venv", ".tox", ".nox", ".eggs", "__pycache__", ".pytest_cache",
		".mypy_cache", ".ruff_cache", ".hypothesis", ".ipynb_checkpoints", ".cache", ".parcel-cache", ".turbo",
		".next", ".nuxt", ".svelte-kit", ".astro", ".vite", ".angular", ".expo", ".nyc_output", ".dart_tool",
		"DerivedData", "CMakeFiles", ".zig-cache", "zig-out", "playwright-report", "storybook-static", "Caches",
		"_cacache", "_npx":
		return true
	}
	return false
}

// Name reports whether, in a project, a file or directory of this name is build output, a dependency or a cache.
func Name(name string) bool {
	switch name {
	case "dist", "build", "out", "target", "obj", "coverage", "htmlcov", "tmp", "temp", "venv", ".output",
		".gradle", ".terraform", ".build", "_build", "Pods", "test-results":
		return true
	case ".DS_Store", ".coverage", ".eslintcache", "Thumbs.db", "nohup.out", "coverage.out", "cover.out",
		"coverage.xml", "lcov.info":
		return true
	}
	switch name[max(0, strings.LastIndexByte(name, '.')):] {
	case ".pyc", ".pyo", ".o", ".obj", ".a", ".so", ".class", ".log", ".tmp", ".swp", ".tsbuildinfo", ".egg-info",
		".orig", ".rej", ".pid":
		return true
	}
	return strings.HasSuffix(name, "~") || Cache(name)
}

// Doubtful reports whether a [Name] is one that people also give to their own work: a draft in tmp, results in out,
// a diary that is a .log, or a 3D model that is an .obj.
func Doubtful(name string) bool {
	const dirs words.List = "out tmp temp"
	return dirs.Has(name) || strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".obj")
}

// Below reports whether any element of path below root has such a [Name].
func Below(path, root string) bool {
	below := strings.TrimPrefix(path, strings.TrimSuffix(root, "/")+"/")
	return slices.ContainsFunc(strings.Split(below, "/"), Name)
}

// LockFile reports whether a file of this name is a package manager's list of versions, which an install writes.
func LockFile(name string) bool {
	const lockFiles words.List = "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock poetry.lock " +
		"Pipfile.lock go.sum Cargo.lock Gemfile.lock composer.lock"
	return lockFiles.Has(name)
}

// Program reports whether path is a program that a linker made.
func Program(path string) bool {
	const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	start, _ := fsys.ReadUpTo(path, int64(len(elf)))
	return strings.HasPrefix(start, elf) || strings.HasPrefix(start, machO)
}

// Data reports whether a file of this name is a database or a dump, which no build makes again, wherever it is.
func Data(name string) bool {
	return Database(name) || strings.HasSuffix(name, ".dump") || strings.HasSuffix(name, ".sql")
}

// Database reports whether a file of this name is a database itself, and not a dump of one.
func Database(name string) bool {
	switch name[max(0, strings.LastIndexByte(name, '.')):] {
	case ".db", ".db3", ".sqlite", ".sqlite3", ".duckdb", ".rdb", ".mdb", ".tfstate":
		return true
	}
	return false
}
