package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/words"
)

// generated reports whether any element of path below root has the name of build output, a dependency or a cache.
func generated(path, root string) bool {
	below := strings.TrimPrefix(path, strings.TrimSuffix(root, "/")+"/")
	return slices.ContainsFunc(strings.Split(below, "/"), policy.Generated)
}

// hasGeneratedName is [generated] for the last element of path alone.
func hasGeneratedName(path string) bool { return generated(path, filepath.Dir(path)) }

// generatedOutside is [generated] for a path in no repository.
func (x *check) generatedOutside(path string) bool {
	for _, root := range [...]string{x.project, x.Policy.Home} {
		root, _ = fsys.Resolve(root)
		if fsys.Within(path, root) {
			return path != root && generated(path, root)
		}
	}
	if words.List("/var/cache /var/lib/apt/lists").Any(path, fsys.Within) {
		return true
	}
	parent := filepath.Dir(path) // /tmp and /var/tmp have such a name too.
	return parent != "/" && parent != "/var" && hasGeneratedName(path)
}

// buildOutput is [generated] for an untracked path in the work tree top.
// A directory called build in which git tracks files holds source, and does not count.
func (x *check) buildOutput(path, top string) bool {
	if hasGeneratedName(path) || policy.LockFile(filepath.Base(path)) || compiled(path) {
		return true
	}
	if !generated(path, top) {
		return false
	}
	outermost := path
	for filepath.Dir(outermost) != top && generated(filepath.Dir(outermost), top) {
		outermost = filepath.Dir(outermost)
	}
	return !x.tracks(top, outermost)
}

// tracks reports whether git tracks a file at or below path. It asks git once for each path.
func (x *check) tracks(top, path string) bool {
	if tracked, asked := x.tracked[path]; asked {
		return tracked
	}
	if x.tracked == nil {
		x.tracked = map[string]bool{}
	}
	x.tracked[path] = x.repo(top).Tracks(":(literal)" + path)
	return x.tracked[path]
}

// compiled reports whether path is a program that a linker made.
func compiled(path string) bool {
	const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	magic, _ := fsys.ReadUpTo(path, int64(len(elf)))
	return magic == elf || magic == machO
}
