package grant

import (
	"os"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

// removal finds the secret files that c deletes, so that the supervisor can remove them for it.
// The sandbox would otherwise let c delete everything else and then fail on them.
// It asks the user if one of them is the only copy.
func (p *Planner) removal(c *shell.Command) Need {
	var n Need
	var surviving []string
	for _, path := range deletedPaths(c) {
		inside, outside := p.secretsAround(path, c.Dir)
		n.Remove = append(n.Remove, inside...)
		surviving = append(surviving, outside...)
	}
	slices.Sort(n.Remove)
	n.Remove = slices.Compact(n.Remove)
	p.doomed = append(p.doomed, n.Remove...)
	for _, path := range n.Remove {
		if !slices.ContainsFunc(surviving, func(other string) bool { return duplicates(path, other, p.doomed) }) {
			n.Loses = append(n.Loses, path)
		}
	}
	if len(n.Loses) > 0 {
		n.Ask = "also deletes " + p.describe(Grant{Paths: n.Loses}, c.Dir) + ", the only copy of those secrets"
	}
	return n
}

// deletedPaths returns the paths that c is certain to delete, each with every file below it.
func deletedPaths(c *shell.Command) []string {
	d := c.Deletion()
	if !d.Certain {
		return nil
	}
	targets := d.Targets
	if d.Find != nil {
		targets = d.Find.Roots
	}
	paths := d.Worktrees
	for _, w := range targets {
		path, known := c.Path(w)
		if !known {
			continue
		}
		if info, err := os.Lstat(path); err == nil && (d.Recursive || !info.IsDir()) {
			paths = append(paths, path)
		}
	}
	return paths
}

// secretsAround returns the existing secret files that are at or below path, and the others that are near it
// or near the working directory dir. It searches for none if path cannot hold a secret.
func (p *Planner) secretsAround(path, dir string) (inside, outside []string) {
	info, err := os.Lstat(path)
	if err != nil || policy.Dependency(filepath.Base(path)) {
		return nil, nil
	}
	if !info.IsDir() && p.Policy.Classify(info.Name()) == policy.Ordinary {
		return nil, nil
	}
	path = p.asProtected(path)
	near := dir
	if info.IsDir() {
		near = path
	}
	for _, m := range slices.Concat(p.Secrets(dir), p.Secrets(near)) {
		if _, err := os.Lstat(m.Path); err != nil || m.Class == policy.Ordinary {
			continue
		}
		if fsys.Within(m.Path, path) {
			inside = append(inside, m.Path)
		} else {
			outside = append(outside, m.Path)
		}
	}
	return inside, outside
}

// duplicates reports whether other holds all that path does, and will still do so when the doomed files are gone.
func duplicates(path, other string, doomed []string) bool {
	otherReal, _ := fsys.Resolve(other)
	if slices.Contains(doomed, other) || slices.Contains(doomed, otherReal) {
		return false
	}
	if real, _ := fsys.Resolve(path); real != path {
		// A symlink's target stays, but it remains protected only if another secret name leads to it.
		return real == otherReal
	}
	content, err := fsys.Read(path)
	if err != nil || len(content) > fsys.MaxFile {
		return false
	}
	otherContent, err := fsys.Read(other)
	return err == nil && content == otherContent
}
