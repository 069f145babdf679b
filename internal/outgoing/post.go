// Package outgoing works out, from a command's arguments, what the command is about to send from this machine:
// the text that gh or glab posts (post.go), and the package that a package manager publishes (publish.go).
// The supervisor scans that before it starts the command.
package outgoing

import (
	"encoding/base64"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// A Post is what one call of gh or glab may send.
type Post struct {
	Text        string   // its arguments, one to a line
	Files       []string // the paths that they name, as they do
	Descriptors []int    // the inherited files that it reads; 0 is its standard input
}

// PostOf describes the call of gh or glab with these arguments, in dir.
// Any argument that names a file counts, so that a flag which guard does not know leaves no gap.
func PostOf(args []string, dir string) (p Post) {
	const (
		// These send no file, whatever their arguments name.
		readers words.List = "view list ls status diff checks checkout clone download verify watch delete"
		// A login and a CI secret are meant to be sent, and are not shown to anyone.
		vaults words.List = "auth secret"
	)
	f := shell.Syntax{Values: programs.CommonValues}.Parse(shell.Literals(args))
	group, verb := f.Operand(0), f.Operand(1)
	isCIVariable := group == "variable" && f.Has("-m --masked --hidden") // glab's form of a secret
	if vaults.Has(group) || isCIVariable {
		return p
	}
	p.Text = strings.Join(args, "\n")
	if group == "api" {
		p.Text += decodedContent(args)
	}
	hasReadingVerb := group != "api" && readers.Has(verb)
	if hasReadingVerb || group == "browse" || group == "search" {
		return p
	}
	for _, arg := range args {
		for _, path := range namedPaths(arg) {
			p.add(path, dir)
		}
	}
	if readsInput(args, group, verb) {
		p.add("-", dir)
	}
	return p
}

// decodedContent returns the file in a field content=BASE64, which is how both APIs take a file to commit.
func decodedContent(args []string) (text string) {
	for _, arg := range args {
		if _, encoded, ok := strings.Cut(arg, "content="); ok {
			decoded, _ := base64.StdEncoding.DecodeString(encoded) // What is not base64 has been scanned as it is.
			text += "\n" + strings.ReplaceAll(string(decoded), "\x00", "")
		}
	}
	return text
}

// readsInput reports whether a call reads its standard input without naming it.
func readsInput(args []string, group, verb string) bool {
	const values words.List = "-d --desc --description -f --filename -t --title -v --visibility -R --repo"
	f := shell.Syntax{Values: values}.Parse(shell.Literals(args))
	if words.List("gist snippet").Has(group) && words.List("create new").Has(verb) {
		return len(f.Operands) <= 2 && !f.Has("-h --help")
	}
	if group == "variable" && (verb == "set" || verb == "update") {
		f = shell.Syntax{Values: values + " -e --env -o --org -g --group -s --scope"}.Parse(shell.Literals(args))
		return len(f.Operands) == 3 && !f.Has("-b --body -v --value -f --env-file -h --help")
	}
	return group == "workflow" && verb == "run" && f.Has("--json")
}

// namedPaths returns each part of an argument that may be a path: all of it, or as in --file=PATH, -FPATH,
// key=@PATH and PATH#label.
func namedPaths(arg string) []string {
	if len(arg) > fsys.MaxPath {
		return nil
	}
	paths := []string{arg}
	if name, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(name, "-") {
		paths = append(paths, value)
	}
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		paths = append(paths, arg[2:])
	}
	if _, path, ok := strings.Cut(arg, "=@"); ok {
		paths = append(paths, path)
	}
	if path, _, ok := strings.Cut(arg, "#"); ok {
		paths = append(paths, path)
	}
	return paths
}

// add records what a path stands for, if anything. gh expands a pattern itself.
func (p *Post) add(path, dir string) {
	if n, ok := descriptor(path); ok {
		if !slices.Contains(p.Descriptors, n) {
			p.Descriptors = append(p.Descriptors, n)
		}
		return
	}
	for _, file := range expand(path, dir) {
		if !slices.Contains(p.Files, file) {
			p.Files = append(p.Files, file)
		}
	}
}

// descriptor returns the number of the inherited file that a path stands for.
func descriptor(path string) (n int, ok bool) {
	if path == "-" || path == "/dev/stdin" {
		return 0, true
	}
	if dir, name := filepath.Split(path); dir == "/dev/fd/" || dir == "/proc/self/fd/" {
		n, err := strconv.Atoi(name)
		return n, err == nil
	}
	return 0, false
}

// expand returns the files that a path or a pattern names, from dir unless it is absolute.
func expand(path, dir string) []string {
	if path == "" {
		return nil
	}
	if fsys.IsFile(In(dir, path)) {
		return []string{path}
	}
	// Prose and Markdown have such characters too.
	if !strings.ContainsAny(path, "*?[") || strings.ContainsAny(path, " \n") {
		return nil
	}
	matches, _ := filepath.Glob(In(escapeGlob(dir), path)) // A pattern that is not valid matches nothing.
	matches = slices.DeleteFunc(matches, fsys.IsDir)
	for i := range matches {
		matches[i] = strings.TrimPrefix(matches[i], dir+"/")
	}
	return matches
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
}

// In returns the absolute form of a path that a command in dir has named.
func In(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
