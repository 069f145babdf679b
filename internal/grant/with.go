package grant

import (
	"fmt"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
)

// With resolves the values of --with. Each is a path, which may be relative to dir, a tool's name or a variable's name.
func (p *Planner) With(values []string, dir string) (Grant, error) {
	var g Grant
	for _, value := range values {
		path := filepath.Clean(fsys.Abs(value, p.Policy.Home, dir))
		_, isSet := p.Env(value)
		switch tool := p.Tool(value); {
		case value == "":
			return g, errNamesNothing(value)
		case strings.ContainsAny(value, "/."):
			g.Paths = append(g.Paths, p.asProtected(path))
		case tool != nil:
			g = g.Plus(p.toolGrant(tool))
		case isSet, value == strings.ToUpper(value):
			g.Vars = append(g.Vars, value)
		case p.Policy.Judge(path).Kind != policy.None: // a bare file name, such as id_rsa
			g.Paths = append(g.Paths, p.asProtected(path))
		default:
			if _, _, inFile := p.FromEnvFile(value, dir); !inFile {
				return g, errNamesNothing(value)
			}
			g.Vars = append(g.Vars, value)
		}
	}
	return g, nil
}

func errNamesNothing(value string) error {
	return fmt.Errorf("--with %q names no file, tool or variable", value)
}

// Retry returns the flags of guard exec and guard trust that give the paths of n. Each flag starts with a space.
func (p *Planner) Retry(n Need, dir string) (flags string) {
	for _, path := range n.Paths {
		flags += " --with " + shell.QuotePath(p.Name(path, dir))
	}
	return flags
}

// Name writes a path as someone in dir would: relative inside the project, and from "~" elsewhere.
// The result always has a slash or a dot, so that [Planner.With] takes it for a path.
func (p *Planner) Name(path, dir string) string {
	dir, _ = fsys.Resolve(dir)
	top := git.WorkTree(dir)
	inRepository := top != "" && fsys.Within(path, top)
	belowDir := fsys.Within(path, dir) && !fsys.Within(p.Policy.Home, dir)
	if !inRepository && !belowDir {
		return p.Policy.Short(path)
	}
	rel, _ := filepath.Rel(dir, path)
	if !strings.ContainsAny(rel, "/.") {
		rel = "./" + rel
	}
	return rel
}

// asProtected spells a path as the lists of protected paths do:
// stores as the home directory is spelled, and a project's files from their real directory.
func (p *Planner) asProtected(path string) string {
	if m := p.Policy.Judge(path); m.Path == path && m.Kind != policy.Project {
		return path
	}
	dir, _ := fsys.Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path))
}

// describe names the real secrets that a grant shows, for a question to the user.
func (p *Planner) describe(g Grant, dir string) string {
	var names []string
	for _, path := range g.Paths {
		names = append(names, p.Name(path, dir))
	}
	for _, tool := range g.Tools {
		names = append(names, tool+"'s credentials")
	}
	for _, name := range g.Vars {
		names = append(names, p.describeVariable(name, dir))
	}
	return strings.Join(names, ", ")
}
