package git

import (
	"path"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
)

// A Match says whether pathspecs select a path, as far as can be told without git.
type Match uint8

const (
	NoMatch Match = iota
	MayMatch
	Matches
)

// MatchPath says whether the pathspecs of a command that works in dir select an absolute path. Both dir and the path
// are free of symlinks. Of the magic in gitglossary(7), it understands only ":/".
func MatchPath(pathspecs []string, dir, file string) Match {
	best, hasMagic := NoMatch, false
	for _, spec := range pathspecs {
		start := dir
		if rest, fromTop := strings.CutPrefix(spec, ":/"); fromTop && !strings.HasPrefix(rest, "!") {
			start, spec = WorkTree(dir), rest
		} else if strings.HasPrefix(spec, ":") {
			hasMagic = true
			continue
		}
		if filepath.IsAbs(spec) {
			spec, _ = fsys.Resolve(spec)
		} else {
			spec = filepath.Join(start, spec)
		}
		// In a pathspec, * also matches a slash.
		isGlobbed, _ := path.Match(strings.ReplaceAll(spec, "/", "\x00"), strings.ReplaceAll(file, "/", "\x00"))
		switch {
		case isGlobbed || fsys.Within(file, spec):
			best = Matches
		case fsys.Within(spec, file): // It selects a part of a directory.
			best = max(best, MayMatch)
		}
	}
	if hasMagic {
		return MayMatch
	}
	return best
}
