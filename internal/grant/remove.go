package grant

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
)

// removal finds the secret files that c deletes. The sandbox would let it delete everything else and then fail.
func (p *Planner) removal(c *shell.Command) (n Need) {
	var surviving []string
	for _, path := range removes(c) {
		info, err := os.Lstat(path)
		if err != nil || policy.Dependency(filepath.Base(path)) || !info.IsDir() && p.Policy.Classify(info.Name()) == policy.Ordinary {
			continue
		}
		path = p.asProtected(path)
		around := path
		if !info.IsDir() {
			around = c.Dir
		}
		for _, m := range slices.Concat(p.Secrets(c.Dir), p.Secrets(around)) {
			if _, err := os.Lstat(m.Path); err != nil || m.Class == policy.Ordinary {
				continue
			} else if fsys.Within(m.Path, path) {
				n.Remove = append(n.Remove, m.Path)
			} else {
				surviving = append(surviving, m.Path)
			}
		}
	}
	slices.Sort(n.Remove)
	n.Remove = slices.Compact(n.Remove)
	p.doomed = append(p.doomed, n.Remove...)
	for _, path := range n.Remove {
		// A symlink's target stays, but only a name of its own keeps that protected.
		if !slices.ContainsFunc(surviving, func(other string) bool { return duplicates(path, other, p.doomed) }) {
			n.Loses = append(n.Loses, path)
		}
	}
	if len(n.Loses) > 0 {
		n.Ask = "also deletes " + p.describe(Grant{Paths: n.Loses}, c.Dir) + ", the only copy of those secrets"
	}
	return n
}

// removes returns the paths that a command deletes whole.
func removes(c *shell.Command) (paths []string) {
	var targets []shell.Word
	switch c.Name {
	case "rm":
		f := shell.Syntax{}.Parse(c.Own())
		for _, w := range f.Operands {
			path, ok := c.Path(w)
			if info, err := os.Lstat(path); ok && err == nil && (!info.IsDir() || f.Has("-r -R --recursive")) {
				paths = append(paths, path)
			}
		}
	case "find": // With any test that picks files, the rest is done whole and only the secret file stays.
		args := c.Own()
		first := slices.IndexFunc(args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "-") })
		tests := " " + strings.Join(shell.Texts(args[max(first, 0):]), " ") + " "
		if strings.TrimSpace(strings.NewReplacer(" -mindepth 1", "", " -depth", "", " -type f", "").Replace(tests)) == "-delete" {
			targets = args[:first]
		}
	case "git":
		g, _ := c.Git()
		f := shell.Syntax{}.Parse(g.Args)
		if g.Sub != "worktree" || f.Operand(0) != "remove" || len(f.Operands) < 2 {
			break
		}
		if path, ok := (&shell.Command{Dir: g.Dir}).Path(f.Operands[1]); ok {
			paths = append(paths, worktree(g.Dir, f.Operand(1), path))
		}
	}
	for _, w := range targets {
		if path, ok := c.Path(w); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// worktree finds a work tree as git does: by the end of its path if only one ends so, and otherwise at path.
func worktree(dir, name, path string) string {
	_, repository := git.Locate(dir)
	var found []string
	entries, _ := fsys.List(repository+"/.git/worktrees", -1)
	for _, e := range entries {
		link, _ := fsys.Read(filepath.Join(repository, ".git/worktrees", e.Name(), "gitdir"))
		if top := filepath.Dir(strings.TrimSpace(link)); strings.HasSuffix(top, "/"+name) {
			found = append(found, top)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return path
}

// duplicates reports whether other holds all that path does, and will still do so when doomed are gone.
func duplicates(path, other string, doomed []string) bool {
	if real, _ := fsys.Resolve(other); slices.Contains(doomed, other) || slices.Contains(doomed, real) {
		return false
	}
	a, errA := fsys.Read(path)
	b, errB := fsys.Read(other)
	if real, _ := fsys.Resolve(path); real != path {
		otherReal, _ := fsys.Resolve(other)
		return real == otherReal
	}
	return errA == nil && errB == nil && a == b && len(a) <= fsys.MaxFile
}
