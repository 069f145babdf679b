package shell

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// glob expands w into fields, and those into file names if w is a glob whose directory can be listed.
// It also returns the glob, or "" if w is none.
func (e *expansion) glob(w *syntax.Word) (fields []string, pattern string) {
	cfg := e.config()
	fields = e.fields(cfg, w)
	i := slices.IndexFunc(fields, hasGlob)
	if i < 0 || !mayGlob(w) {
		return fields, ""
	}
	pattern = e.a.word(fields[i]).Text
	knowsDir := e.sc.state.dir != "" || strings.HasPrefix(pattern, "/")
	if e.sc.remote || e.usedUnknown || !knowsDir {
		return fields, pattern
	}
	cfg.ReadDir2 = e.a.readDir
	if matches := withoutHidden(e.fields(cfg, w), fields); len(matches) > 0 {
		fields = matches
	}
	e.usedUnknown = e.a.globbed > maxGlobbed // The list of matches may be incomplete.
	return fields, pattern
}

// readDir lists a directory for a glob, within the limit on all globs of the command line.
func (a *analyzer) readDir(dir string) ([]fs.DirEntry, error) {
	if a.globbed > maxGlobbed {
		return nil, errors.New("expansion too large")
	}
	entries, err := os.ReadDir(dir)
	// Opening a directory costs about as much as listing this many entries.
	const openCost = 20
	a.globbed += len(entries) + openCost
	return entries, err
}

// withoutHidden drops the hidden files that the expand package, unlike a shell, lets a pattern such as *.env match.
func withoutHidden(matches, patterns []string) []string {
	isHidden := func(s string) bool { return strings.HasPrefix(path.Base(s), ".") }
	if slices.ContainsFunc(patterns, isHidden) {
		return matches
	}
	return slices.DeleteFunc(matches, isHidden)
}

func hasGlob(s string) bool { return s != "[" && strings.ContainsAny(s, "*?[(") }

// mayGlob reports whether the word has an unquoted part that could hold a glob.
func mayGlob(w *syntax.Word) bool {
	return slices.ContainsFunc(w.Parts, func(p syntax.WordPart) bool {
		switch p := p.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return false
		case *syntax.Lit:
			return hasGlob(p.Value)
		}
		return true
	})
}
