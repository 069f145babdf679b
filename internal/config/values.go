package config

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"guard/internal/fsys"
)

// The functions in this file check one string of a setting, and return it in the form that the Config holds.

// absolute expands ~ and $HOME. Only a project's file may have a relative path, which starts at that file.
func (f *file) absolute(s string) (string, error) {
	switch first, rest, _ := strings.Cut(s, "/"); {
	case first == "~", first == "$HOME", first == "${HOME}":
		s = "~/" + rest
	case strings.HasPrefix(first, "~"), strings.HasPrefix(first, "$"):
		return "", fmt.Errorf("%q: only ~ and $HOME are expanded, so write the path out", s)
	case !filepath.IsAbs(s) && f.origin != project:
		return "", fmt.Errorf("%q must start with / or ~/", s)
	}
	return filepath.Clean(fsys.Abs(s, f.Dirs.Home, f.dir)), nil
}

// protectedPath checks a file or directory to protect.
func (f *file) protectedPath(s string) (string, error) {
	// A directory is protected with all that it holds, so a final wildcard changes nothing.
	s = strings.TrimSuffix(strings.TrimSuffix(s, "/**"), "/*")
	if strings.ContainsAny(s, "*?") {
		return "", fmt.Errorf("%q is a pattern: name a file or a directory, "+
			"or put a pattern for file names in protect.names", s)
	}
	return f.absolute(s)
}

// namePattern checks a pattern for file names.
func namePattern(s string) (string, error) {
	s = strings.TrimPrefix(s, "**/")
	if strings.Contains(s, "/") {
		return "", fmt.Errorf("%q is a path, which belongs in protect.paths", s)
	}
	if _, err := path.Match(s, ""); err != nil {
		return "", fmt.Errorf("%q is not a valid pattern", s)
	}
	return s, nil
}

// identityPattern checks a pattern of scan.identity. It refuses one that would never match, or always.
func identityPattern(s string) (string, error) {
	const shortest = 3
	switch {
	case strings.ContainsAny(s, `\^$|[]?`) || strings.Contains(s, ".*") && !strings.Contains(s, "@"):
		return "", fmt.Errorf("%q looks like a regular expression: "+
			"write the text itself, with * for any part of a word", s)
	case len(strings.Trim(s, "* ")) < shortest:
		return "", fmt.Errorf("%q is so short that it would be found everywhere", s)
	}
	return s, nil
}

// exemption checks a path or a pattern of protect.exempt.
func (f *file) exemption(s string) (string, error) {
	if !doublestar.ValidatePattern(s) {
		return "", fmt.Errorf("%q is not a valid pattern", s)
	}
	if strings.HasPrefix(s, "**/") {
		return "/" + strings.TrimSuffix(s, "/"), nil
	}
	return f.absolute(s)
}

// singleSpaced puts one space between the words of a command.
func singleSpaced(s string) (string, error) { return strings.Join(strings.Fields(s), " "), nil }
