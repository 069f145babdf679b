package hook

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
)

// Search decides on a search by ripgrep that takes a single glob.
// [Reply.Glob] leaves the protected files out, so that not even the number of matches says anything about them.
func (c *Call) Search(roots []string, glob string) (Reply, error) {
	var hidden []string
	for _, root := range roots {
		reply, err := c.Permit(engine.Search{Root: root, Name: OneName(glob)})
		if err != nil || reply.Denies() {
			return reply, err
		}
		selected := func(name string) bool {
			return fsys.IsDir(filepath.Join(c.engine.Abs(root), name)) || mayMatch(glob, name)
		}
		if i := slices.IndexFunc(reply.exclude, selected); i >= 0 && glob != "" {
			return c.Block(engine.Objection{
				Rule:    rules.SecretRead,
				Subject: glob,
				Reason:  "a search with that file pattern would read " + reply.exclude[i] + ", which is protected",
				Next:    "Search without a file pattern, which leaves protected files out, or with a narrower one.",
			})
		}
		for _, name := range reply.exclude {
			hidden = append(hidden, "**/"+GlobLiteral(name))
		}
	}
	if glob == "" && len(hidden) > 0 {
		return Reply{Glob: "!{" + strings.Join(hidden, ",") + "}"}, nil
	}
	return Reply{}, nil
}

// mayMatch reports whether a glob may select a file whose path ends in name. It compares the last elements alone.
func mayMatch(glob, name string) bool {
	last := glob[strings.LastIndexByte(glob, '/')+1:]
	matches, err := doublestar.Match(last, filepath.Base(name))
	cutsBraces := strings.Count(last, "{") != strings.Count(last, "}")
	cannotTell := err != nil || strings.HasPrefix(glob, "!") || cutsBraces
	return matches || cannotTell
}

// OneName returns the one file name that a search's glob stands for, or "" if it is a real pattern.
func OneName(glob string) string {
	if name := strings.TrimPrefix(glob, "**/"); !strings.ContainsAny(name, "*?[{!, ") {
		return name
	}
	return ""
}

// GlobLiteral returns a glob that matches s and that no agent splits.
func GlobLiteral(s string) string {
	return strings.Map(func(r rune) rune {
		unsafe := unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == unicode.ReplacementChar
		switch {
		case r > unicode.MaxASCII && unsafe: // A question mark would match only one of its bytes.
			return '*'
		case r <= ' ' || strings.ContainsRune(`,{}[]*\`, r):
			return '?'
		}
		return r
	}, s)
}
