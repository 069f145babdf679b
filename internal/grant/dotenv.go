package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// addDotenv adds to n what c needs of the project's .env files: placeholders for a check, and else the real values.
func (p *Planner) addDotenv(n *Need, c *shell.Command) {
	switch role := envuse.Guess(c); role {
	case programs.Checks:
		n.Masked = true
	case programs.Loads, programs.Consumes:
		n.Paths = p.loadableFiles(c.Dir, policy.Dotenv)
		if t := p.Tool(c.Name); t != nil && t.ReadsEnvrc {
			n.Paths = append(n.Paths, p.loadableFiles(c.Dir, policy.Envrc)...)
		}
		if len(n.Paths) > 0 {
			n.Offer, n.Optional = true, role == programs.Loads
			n.Ask = "loads " + p.describe(n.Grant, c.Dir) + seesValues
		}
	}
}

// projectFiles returns the project's secret files of one class that a program in dir may load:
// those in dir, above it and below it, in the same repository.
func (p *Planner) projectFiles(dir string, class policy.Class) (paths []string) {
	if dir == "" {
		return nil
	}
	dir, _ = fsys.Resolve(dir)
	top := git.WorkTree(dir)
	for _, m := range p.Secrets(dir) {
		holder := filepath.Dir(m.Path)
		above := fsys.Within(dir, holder) && !fsys.Within(p.Policy.Home, holder)
		inReach := above || fsys.Within(holder, dir)
		if m.Class == class && inReach && git.WorkTree(holder) == top {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// loadableFiles is like projectFiles, but leaves out the backups and swap files that no loader reads.
func (p *Planner) loadableFiles(dir string, class policy.Class) []string {
	const backups words.List = "~ .bak .backup .old .orig .save .swp"
	return slices.DeleteFunc(p.projectFiles(dir, class), func(path string) bool {
		return backups.Any(path, strings.HasSuffix)
	})
}
