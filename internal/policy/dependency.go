package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/words"
)

// A dependency tree is a directory of other people's code, or a cache. Nothing in one is protected,
// because packages ship sample .env files and keys, and tools such as `go mod verify` have to read them.
//
// A name is enough only if nobody but a tool would choose it. Any other name needs evidence of the tool,
// since a mistake leaves the user's own secrets readable.

// Dependency reports whether every directory of this name is a dependency tree.
// [DependencyTree] also knows those that take more than a name to recognise.
func Dependency(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", "node_modules", "bower_components", ".pnpm-store", ".turbo", ".rustup",
		"site-packages", "dist-packages", ".tox", ".nox", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache":
		return true
	}
	return false
}

// A packageDir is a directory in whose subdirectories a tool installs packages.
// Its own files stay protected: users keep a .env in .venv, and a token in .cargo.
type packageDir struct {
	name    string
	subdirs words.List // the subdirectories that the tool fills; empty means any
	marker  string     // a file that the tool writes, relative to the subdirectory; empty means that none is needed
}

var packageDirs = [...]packageDir{
	{name: "vendor", marker: "../modules.txt"},       // Go
	{name: "vendor", marker: "../autoload.php"},      // Composer
	{name: "vendor", marker: ".cargo-checksum.json"}, // Cargo
	{name: "vendor", subdirs: "bundle cache", marker: "../../Gemfile"},
	{name: "Pods", marker: "../Manifest.lock"},
	{name: ".venv", marker: "../pyvenv.cfg"},
	{name: ".venv", marker: "../conda-meta"},
	{name: ".cargo", subdirs: "registry git"},
	{name: ".gradle", subdirs: "caches wrapper daemon jdks native configuration-cache"},
	{name: ".m2", subdirs: "repository wrapper"},
	{name: ".npm", subdirs: "_cacache _npx _logs _prebuilds"},
	{name: ".terraform", subdirs: "modules providers plugins"},
	{name: ".yarn", subdirs: "berry cache unplugged releases plugins sdks"},
}

// DependencyTree reports whether dir, a clean path, is the top of a dependency tree.
// It looks at the disk only if the name of dir or of its parent suggests one.
func DependencyTree(dir string) bool {
	parent, name := filepath.Split(dir)
	if Dependency(name) || isGoModule(parent, name) {
		return true
	}
	_, parentName := filepath.Split(strings.TrimSuffix(parent, "/"))
	if parentName == ".cache" {
		// Only the one in the home directory is kept for caches. In a project it holds whatever was put there.
		return fsys.SameFile(dir+"/..", os.Getenv("HOME")+"/.cache")
	}
	for i := range packageDirs {
		if d := &packageDirs[i]; d.name == parentName && d.fills(dir, name) {
			return true
		}
	}
	return false
}

// fills reports whether the tool has installed packages in the subdirectory at path.
func (d *packageDir) fills(path, name string) bool {
	if d.subdirs != "" && !d.subdirs.Has(name) {
		return false
	}
	// The path is left uncleaned, so that the kernel refuses it unless path is a directory.
	_, err := fsys.TypeOf(path + "/" + d.marker)
	return err == nil
}

// isGoModule reports whether name is a module@version in a Go module cache, which may be anywhere
// and always has cache/download at its top. See https://go.dev/ref/mod#module-cache.
func isGoModule(parent, name string) bool {
	_, version, found := strings.Cut(name, "@v")
	if !found || !isModuleVersion(version) {
		return false
	}
	return filepath.IsAbs(parent) && fsys.FindUp(filepath.Clean(parent), "cache/download") != ""
}

// isModuleVersion reports whether s starts like 1.2.3. It may be empty: downloads are in directories called @v.
func isModuleVersion(s string) bool {
	release, _, _ := strings.Cut(strings.TrimSuffix(s, "+incompatible"), "-")
	numbers := strings.Split(release, ".")
	notNumber := func(n string) bool { return n == "" || strings.Trim(n, "0123456789") != "" }
	return s == "" || len(numbers) == 3 && !slices.ContainsFunc(numbers, notNumber)
}

// InDependency reports whether dir is in a dependency tree.
// A repository that merely lives below one, as ~/.cache/work/app may, is the user's own.
func InDependency(dir string) bool {
	dir = filepath.Clean(dir)
	// The first test nearly always fails, which saves looking for the work tree.
	return InDependencyBelow("", dir) && InDependencyBelow(git.WorkTree(dir), dir)
}

// InDependencyBelow reports whether dir is in a dependency tree that starts below top, an ancestor of dir.
func InDependencyBelow(top, dir string) bool {
	for len(dir) > len(top) {
		if DependencyTree(dir) {
			return true
		}
		dir = dir[:max(0, strings.LastIndexByte(dir, '/'))]
	}
	return false
}
