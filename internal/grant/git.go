package grant

import (
	"path/filepath"
	"slices"

	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/words"
)

// restoration returns what c needs if it is "git checkout -- FILE" or "git restore FILE" for a secret file.
// git has to replace the file, which the sandbox allows only to a command that is given it.
func (p *Planner) restoration(c *shell.Command) (n Need) {
	g := c.Git()
	if g == nil || g.Dir == "" || g.Sub != "checkout" && g.Sub != "restore" {
		return n
	}
	onlyIndex := g.Has("-S --staged") && !g.Has("-W --worktree")
	if onlyIndex || g.Has("-p --patch") || g.Help() { // A patch would show the values.
		return n
	}
	for _, operand := range g.Operands {
		if p.Policy.Classify(filepath.Base(operand)) == policy.Ordinary {
			continue
		}
		if !filepath.IsAbs(operand) {
			operand = filepath.Join(g.Dir, operand)
		}
		path := p.asProtected(operand)
		if slices.ContainsFunc(p.Secrets(g.Dir), func(m policy.Match) bool { return m.Path == path }) {
			n.Paths = append(n.Paths, path)
		}
	}
	if len(n.Paths) > 0 {
		n.Discards = true
		n.Ask = "discards the secrets that were added to " + p.describe(n.Grant, c.Dir) +
			", and git's hooks can read the file"
	}
	return n
}

// mayRecord reports whether argv is a call of git that may store a changed file's content in the repository.
func mayRecord(argv []string) bool {
	const recordingVerbs words.List = "add commit stash merge pull rebase" // The last three stash by themselves.
	return filepath.Base(argv[0]) == "git" && recordingVerbs.Has(git.ParseArgv("", argv).Sub)
}
