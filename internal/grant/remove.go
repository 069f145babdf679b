package grant

import (
	"os"
	"path/filepath"
	"slices"

	"guard/internal/policy"
	"guard/internal/shell"
)

// removal finds the secret files in a tree that c deletes.
// The sandbox would let it delete everything else and then fail.
func (p *Planner) removal(c *shell.Command) (n Need) {
	var targets []shell.Word
	switch c.Name {
	case "rm":
		if f := (shell.Syntax{}).Parse(c.Own()); f.Has("-r -R --recursive") {
			targets = f.Operands
		}
	case "git":
		if f := (shell.Syntax{Values: "-c"}).Parse(c.Own()); f.Operand(0) == "worktree" && f.Operand(1) == "remove" {
			targets = f.Operands[2:]
		}
	}
	var doomed, surviving []string
	for _, target := range targets {
		path, ok := c.Path(target)
		if info, err := os.Lstat(path); !ok || err != nil || !info.IsDir() || policy.Dependency(filepath.Base(path)) {
			continue
		}
		path, _ = policy.Resolve(path)
		for _, m := range slices.Concat(p.Secrets(c.Dir), p.Secrets(path)) {
			if _, err := os.Lstat(m.Path); err != nil {
				continue
			} else if policy.Within(m.Path, path) {
				doomed = append(doomed, m.Path)
			} else {
				surviving = append(surviving, m.Path)
			}
		}
	}
	slices.Sort(doomed)
	n.Remove = slices.Compact(doomed)
	var lost Grant
	for _, path := range n.Remove {
		if !slices.ContainsFunc(surviving, func(other string) bool { return duplicates(path, other, n.Remove) }) {
			lost.Paths = append(lost.Paths, path)
		}
	}
	if lost.Exposes() {
		n.Ask = "also deletes " + p.describe(lost, c.Dir) + ", the only copy of those secrets"
	}
	return n
}

// duplicates reports whether other holds all that path does, and will still do so when doomed are gone.
func duplicates(path, other string, doomed []string) bool {
	if real, _ := policy.Resolve(other); slices.Contains(doomed, other) || slices.Contains(doomed, real) {
		return false
	}
	a, errA := policy.Read(path)
	b, errB := policy.Read(other)
	return errA == nil && errB == nil && a == b && len(a) <= policy.MaxFile
}
