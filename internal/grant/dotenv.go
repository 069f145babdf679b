package grant

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/envuse"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// addDotenv adds to n what c needs of the project's env files: placeholders for a check, and else the real values.
// That c needs them is known from the tables, from an earlier stop, or from the user's consent to its program.
func (p *Planner) addDotenv(n *Need, c *shell.Command) {
	if envuse.Inert(c) {
		return
	}
	if c.Dir == "" {
		n.Masked = envuse.Guess(c) == programs.Checks
		return
	}
	role := envuse.Guess(c)
	if role == programs.NoRole && onlyLaunches(c) {
		return
	}
	u := p.useOf(c)
	needed := u.project.stoppedOn(u.key)
	if role >= programs.Loads {
		needed = union(needed, p.knownLoads(c))
	}
	allowed := p.agreed(u)
	if trusted := p.projectWide(c.Dir); len(trusted) > 0 && !isInstall(c) {
		// Any other program is let through when it opens a file, if that can be seen.
		cannotWait := u.key != "" && p.Blind != nil && p.Blind()
		if role != programs.NoRole || len(needed) > 0 || cannotWait {
			allowed = union(allowed, trusted)
		}
	}
	switch {
	case len(allowed) > 0 && isSubset(needed, allowed):
		n.Paths, n.Offer = allowed, true
	case role == programs.Checks && !u.project.stoppedCheck(u.key):
		n.Masked = true
	case len(needed) > 0:
		n.Paths, n.Offer, n.Optional = union(needed, p.EnvFiles(c.Dir)), true, role < programs.Consumes
		n.Ask = "loads " + p.describeFiles(n.Paths, c.Dir) + seesValues
		if u.key != "" {
			n.covers = []use{u}
		}
	}
	n.Acts = role == programs.Acts
}

// knownLoads returns the files that c, which the tables know to load env files, may load.
func (p *Planner) knownLoads(c *shell.Command) []string {
	paths := p.loadableFiles(c.Dir, policy.Dotenv)
	if t := p.Tool(c.Name); t != nil && t.ReadsEnvrc {
		paths = append(paths, p.loadableFiles(c.Dir, policy.Envrc)...)
	}
	return paths
}

// hasNoMaskedView reports whether a secret file, such as Rails's master key, cannot be shown with placeholders.
func (p *Planner) hasNoMaskedView(path string) bool { return !p.Policy.Judge(path).Class.IsDotenv() }

// onlyLaunches reports whether c starts a command on this machine that the script lists by itself.
func onlyLaunches(c *shell.Command) bool {
	launcher := programs.FindLauncher(c.Name)
	switch {
	case c.Inner == 0:
		return false
	case launcher != nil:
		return !launcher.Remote
	}
	return programs.Shells.Has(c.Name) || c.Name == "eval" || c.Args[c.Inner-1].Text == "-m"
}

// isInstall reports whether c is a package manager that downloads, and so runs strangers' install scripts.
func isInstall(c *shell.Command) bool {
	name, operands := c.Target()
	m := programs.FindManager(name)
	return m != nil && c.Inner == 0 && m.Downloads(operands)
}

// describeFiles names files for a question. A monorepo's would not all fit into one.
func (p *Planner) describeFiles(paths []string, dir string) string {
	const most = 3
	// A file that is not an env file comes first, since the user would not expect it among the rest.
	others := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !p.hasNoMaskedView(path) })
	var names []string
	for _, path := range slices.Concat(others, slices.DeleteFunc(slices.Clone(paths), p.hasNoMaskedView)) {
		names = append(names, p.Name(path, dir))
	}
	shown := max(most, len(others))
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more env files", strings.Join(names[:shown], ", "), len(names)-shown)
}
