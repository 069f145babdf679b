package policy

import (
	"os"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
)

// Judge says whether an absolute path is protected, as it is spelled or through symlinks.
// Well-known names are protected whether or not the file exists; others are judged by their content.
func (p *Policy) Judge(path string) Match {
	spelled := filepath.Clean(path)
	real, links := fsys.Resolve(path)
	for _, alias := range slices.Compact(append([]string{spelled, real}, links...)) {
		// A symlink on the way counts only as another name for the file itself.
		if alias != spelled && alias != real && !sameTarget(alias, real) {
			continue
		}
		if m := p.judgeLocation(alias); m.Kind != None {
			return m
		}
		m := p.judgeName(alias)
		if m.Kind != None && !p.exemptBySettings(spelled) && !p.exemptBySettings(real) {
			return m
		}
	}
	return p.judgeDenied(real)
}

// JudgeTarget is like [Policy.Judge], and also finds that path is what a protected symlink leads to,
// as in a dotfiles repository. That takes a look at every store.
func (p *Policy) JudgeTarget(path string) Match {
	if m := p.Judge(path); m.Kind != None {
		return m
	}
	real, _ := fsys.Resolve(path)
	for _, m := range p.Existing() {
		target, _ := fsys.Resolve(m.Path)
		if fsys.Within(real, target) && !p.exemptStore(m.Kind, real) {
			return m
		}
	}
	return Match{}
}

// sameTarget reports whether link resolves to real, a path that is free of symlinks.
func sameTarget(link, real string) bool {
	target, _ := fsys.Resolve(link)
	return target == real
}

// InStore reports whether path, as it is spelled, is protected as part of a credential store.
func (p *Policy) InStore(path string) bool { return p.judgeLocation(path).Kind == Store }

// judgeName returns a Match if file is a secret file of a project.
func (p *Policy) judgeName(file string) Match {
	class := p.Classify(filepath.Base(file))
	if class == Ordinary || InDependency(filepath.Dir(file)) {
		return Match{}
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return Match{}
	}
	if class == Login {
		if content, _ := fsys.Read(file); isTranslation(content) {
			return Match{}
		}
	}
	if class.wellKnown() || holdsSecret(file, class) && !p.committed(file) {
		return ProjectFile(file, class)
	}
	return Match{}
}

func (p *Policy) committed(file string) bool { return p.Committed != nil && p.Committed(file) }

// ProjectFile describes a project's secret file.
func ProjectFile(path string, class Class) Match {
	return Match{Kind: Project, Path: path, What: class.what(), Class: class}
}

// holdsSecret reads a file and judges its content. A file that exists but cannot be read counts as secret.
func holdsSecret(file string, class Class) bool {
	content, err := fsys.Read(file)
	return os.IsPermission(err) || class.HoldsSecret(content)
}
