// Package seatbelt confines commands on macOS, with a profile for sandbox-exec.
//
// Apple documents the command but not its language. The renderer keeps to constructs that
// other tools ship, and has no build tag, so that it is tested everywhere.
package seatbelt

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

const (
	// maxLiterals is how many files of one name are listed. Beyond it, the name is denied everywhere.
	maxLiterals = 24
	// maxText keeps the paths in a profile well below the 65,535 bytes that one can hold when compiled.
	maxText = 48_000
	// maxPath is the longest string that the language is said to take.
	maxPath = 1000
	// dataVolume is another way to reach the user's files.
	dataVolume = "/System/Volumes/Data"
)

// These are the operations that rules name. An exception has to name the very operations of its deny,
// because a rule for one operation beats a wildcard wherever it stands.
const (
	changing = "file-write* file-link"
	reading  = "file-read-data file-clone"
	moving   = "file-write-unlink"
	cloning  = "file-clone" // A directory is cloned whole, after one check of its top.
)

// preamble holds the rules that every profile starts with.
//
// A process's arguments and variables, which include a tool's credential, can be read if either the sysctl or
// process-info-pidinfo is allowed, so both are denied for processes outside the sandbox.
// ps is setuid and so starts in no sandbox, and pgrep and pkill have to find the server of an earlier command.
const preamble = `(version 1)
(allow default)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(deny process-info-pidinfo)
(allow process-info-pidinfo (target same-sandbox))
(allow process-exec (with no-sandbox) (literal "/bin/ps") (literal "/usr/bin/pgrep") (literal "/usr/bin/pkill"))
`

// A profile is a list of rules that is being written. Of those for one operation, the last that matches counts.
type profile struct {
	strings.Builder
	pathBytes int   // the length of all the paths in it
	err       error // set if a path could not be written
}

// Profile returns the profile that enforces a plan. Seatbelt cannot show a view, so such a file is unreadable.
// It fails if the plan has a path that the language cannot spell, or more paths than a profile can hold.
func Profile(plan *sandbox.Plan) (string, error) {
	var p profile
	files := slices.Clone(plan.Files)
	for _, v := range plan.Views {
		files = append(files, v.Path)
	}
	files, nameFilters := collapse(files)
	var dirs []string
	for _, d := range plan.Dirs {
		dirs = append(dirs, d.Path)
	}
	// A rule is about a path, so nothing on the way to a protected one may move.
	aboveHidden := ancestors(slices.Concat(files, dirs))
	pinned := slices.Concat(aboveHidden, ancestors(plan.ReadOnly), plan.Pins, plan.ReadOnly)
	hidden := slices.Concat(p.literals(files), p.literals(dirs), p.subpaths(dirs), nameFilters)
	hidden = append(hidden, tempFilter())

	p.WriteString(preamble)
	p.rule("deny", changing, slices.Concat(p.literals(plan.ReadOnly), p.subpaths(plan.ReadOnly)))
	p.rule("allow", changing, p.literals(plan.Writable))
	p.rule("deny", reading+" "+changing, hidden)
	p.killRule(plan.Fatal)
	p.rule("allow", "file-read-data", p.literals(listed(plan))) // so that ls works
	p.rule("deny", moving, slices.Concat(p.literals(pinned), p.subpaths(plan.ReadOnly), hidden))
	p.rule("deny", cloning, p.literals(aboveHidden))
	if p.pathBytes > maxText && p.err == nil {
		p.err = fmt.Errorf("%d protected paths are more than a sandbox profile can hold\n"+
			"exempt the directories that hold no real secrets, in guard's settings",
			len(files)+len(dirs)+len(plan.ReadOnly))
	}
	return p.String(), p.err
}

// rule writes one rule. Without filters it writes nothing, since such a rule would hold everywhere.
func (p *profile) rule(action, operations string, filters []string) {
	if len(filters) > 0 {
		fmt.Fprintf(p, "(%s %s\n  %s)\n", action, operations, strings.Join(filters, "\n  "))
	}
}

func (p *profile) literals(paths []string) []string { return p.filters("literal", paths) }
func (p *profile) subpaths(paths []string) []string { return p.filters("subpath", paths) }

// filters returns a filter for each spelling of each path.
func (p *profile) filters(kind string, paths []string) (filters []string) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) || len(dataVolume+path) > maxPath {
			p.err = fmt.Errorf("a sandbox profile cannot name %q\nrename it, or exempt it in guard's settings", path)
			continue
		}
		for _, spelling := range [...]string{path, dataVolume + path} {
			p.pathBytes += len(spelling)
			filters = append(filters, fmt.Sprintf(`(%s "%s")`, kind, escape.Replace(spelling)))
		}
	}
	return filters
}

// collapse replaces the files that share a name with many others by a filter for that name.
func collapse(files []string) (rest, filters []string) {
	byName := map[string][]string{}
	for _, file := range files {
		name := strings.ToLower(filepath.Base(file))
		byName[name] = append(byName[name], file)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if pattern, ok := namePattern(name); ok && len(byName[name]) > maxLiterals {
			filters = append(filters, `(regex #"`+pattern+`")`)
		} else {
			rest = append(rest, byName[name]...)
		}
	}
	return rest, filters
}

// tempFilter matches the temporary file by way of which guard, in any process, writes a secret file.
// Its name is not known when the profile is made.
func tempFilter() string {
	pattern, _ := namePattern(fsys.TempPrefix)
	return `(regex #"` + strings.TrimSuffix(pattern, "$") + `[0-9]")`
}

// namePattern matches a lower-case name in any directory and any letter case. It uses classes alone:
// other constructs, such as a group that does not capture, compile and then never match.
func namePattern(name string) (pattern string, ok bool) {
	for _, c := range name {
		switch {
		case 'a' <= c && c <= 'z':
			pattern += "[" + string(c) + string(unicode.ToUpper(c)) + "]"
		case '0' <= c && c <= '9', c == '_', c == '-':
			pattern += string(c)
		case c == '.':
			pattern += "[.]"
		default:
			return "", false
		}
	}
	return "/" + pattern + "$", len(pattern) < maxPath
}

// ancestors returns every directory above each path, except the root.
func ancestors(paths []string) (dirs []string) {
	for _, path := range paths {
		for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// listed returns the hidden directories whose listing the plan shows.
func listed(plan *sandbox.Plan) (dirs []string) {
	for _, d := range plan.Dirs {
		for _, e := range d.Entries {
			if e.Type == sandbox.Listed {
				dirs = append(dirs, filepath.Join(d.Path, e.Name))
			}
		}
	}
	return dirs
}
