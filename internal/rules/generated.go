package rules

import (
	"path/filepath"

	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/words"
)

// hasGeneratedName is [generated.Below] for the last element of path alone.
func hasGeneratedName(path string) bool { return generated.Below(path, filepath.Dir(path)) }

// generatedOutside is [generated.Below] for a path in no repository.
func (x *check) generatedOutside(path string) bool {
	for _, root := range [...]string{x.project, x.Policy.Home} {
		root, _ = fsys.Resolve(root)
		if fsys.Within(path, root) {
			return path != root && generated.Below(path, root)
		}
	}
	if words.List("/var/cache /var/lib/apt/lists").Any(path, fsys.Within) {
		return true
	}
	parent := filepath.Dir(path) // /tmp and /var/tmp have such a name too.
	return parent != "/" && parent != "/var" && hasGeneratedName(path)
}

// buildOutput is [generated.Below] for an untracked path in the work tree top.
// A directory called build in which git tracks files holds source, and does not count.
func (x *check) buildOutput(path, top string) bool {
	if hasGeneratedName(path) || generated.LockFile(filepath.Base(path)) || generated.Program(path) {
		return true
	}
	if !generated.Below(path, top) {
		return false
	}
	outermost := path
	for filepath.Dir(outermost) != top && generated.Below(filepath.Dir(outermost), top) {
		outermost = filepath.Dir(outermost)
	}
	return !x.tracks(top, outermost)
}

// tracks reports whether git tracks a file at or below path. It asks git once for each path.
func (x *check) tracks(top, path string) bool {
	if tracked, asked := x.tracked[path]; asked {
		return tracked
	}
	remember(&x.tracked, path, x.repo(top).Tracks(":(literal)"+path))
	return x.tracked[path]
}
