package rules

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// These are the rules about git commands that lose commits or stashes, here or on a remote.

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
)

// orphan checks the commits that would be on no ref once the named refs are deleted,
// or are moved to the revision keep if that is not empty. The prefix makes each name a full one.
func (g gitCall) orphan(prefix string, names []shell.Word, keep string) {
	if len(names) == 0 {
		return
	}
	g.inspect(GitBranch, g.Dir, func(r git.Repo) (string, error) {
		var refs []string
		for _, w := range names {
			switch {
			case !w.Known:
				return "the commits of branches that are known only when it runs", nil
			case w.Text == "HEAD":
				refs = append(refs, r.Head())
			default:
				refs = append(refs, prefix+w.Text)
			}
		}
		n, err := r.Orphans(refs, keep)
		return loss{commits: n}.String(), err
	})
}

// resetBranch checks the commits that git reset --hard takes off the branch that is current by then.
func (g gitCall) resetBranch() {
	target := g.Operand(0)
	if target == "" || target == "HEAD" || g.Dir == "" {
		return
	}
	branch := "HEAD"
	for prior := range g.earlierGit() {
		if savesHead(prior) {
			return
		}
		if name := switchesTo(prior); name != "" {
			branch = branchPrefix + name
		}
	}
	g.orphan("", []shell.Word{shell.Literal(branch)}, target)
}

// savesHead reports whether a command puts the current commits on another ref too.
func savesHead(c *git.Command) bool {
	switch c.Sub {
	case "push":
		return true
	case "checkout", "switch":
		return c.Has("-b -c --create")
	case "branch":
		return len(c.Operands) == 1 && !c.Has("-d -D --delete -m -M --move -l --list")
	case "tag":
		return len(c.Operands) == 1 && !c.Has("-d --delete -l --list")
	}
	return false
}

// switchesTo returns the branch that a command makes the current one, or "".
func switchesTo(c *git.Command) string {
	if c.Sub != "checkout" && c.Sub != "switch" {
		return ""
	}
	if len(c.Operands) == 0 {
		return c.Value("-B -C --force-create --orphan")
	}
	if len(c.Operands) == 1 && c.Dash < 0 && !c.Has("-B -C --force-create --orphan") {
		return c.Operand(0)
	}
	return ""
}

func (g gitCall) branch() {
	names := g.operandWords()
	if len(names) == 0 || g.Has("-r --remotes") {
		return
	}
	force := g.Has("-f --force")
	switch last := len(names) - 1; {
	case g.Has("-D") || force && g.Has("-d --delete"):
		g.orphan(branchPrefix, slices.DeleteFunc(names, g.keptEarlier), "")
	case g.Has("-M -C") || force && g.Has("-m --move -c --copy"):
		// The last name is overwritten with the branch before it, or else with the current one.
		source := "HEAD"
		if last > 0 {
			source = g.Operand(0)
		}
		g.orphan(branchPrefix, names[last:], source)
	case force:
		g.orphan(branchPrefix, names[:1], cmp.Or(g.Operand(1), "HEAD"))
	}
}

// keptEarlier reports whether an earlier command of the line merges or pushes the branch.
func (g gitCall) keptEarlier(branch shell.Word) bool {
	for prior := range g.earlierGit() {
		keeps := prior.Sub == "merge" || prior.Sub == "push" && !prior.Has("-d --delete")
		if keeps && slices.Contains(prior.Operands, branch.Text) {
			return true
		}
	}
	return false
}

func (g gitCall) tag() {
	if g.Has("-d --delete") {
		g.orphan(tagPrefix, g.operandWords(), "")
	}
}

func (g gitCall) updateRef() {
	switch operands := g.operandWords(); {
	case len(operands) > 0 && g.Has("-d"):
		g.orphan("", operands[:1], "")
	case len(operands) > 1:
		g.orphan("", operands[:1], g.Operand(1))
	}
}

func (g gitCall) stash() {
	verb := g.Operand(0)
	loses := verb == "clear" || verb == "drop" && !g.appliedEarlier(g.Operand(1))
	if !loses {
		return
	}
	g.inspect(GitStash, g.Dir, func(r git.Repo) (string, error) {
		n, err := r.Stashes()
		if g.stashedEarlier() {
			n++
		}
		if verb == "drop" {
			n = min(n, 1)
		}
		return loss{stashes: n}.String(), err
	})
}

// appliedEarlier reports whether the line has applied a stash entry. An empty name stands for the latest.
func (g gitCall) appliedEarlier(entry string) bool {
	for prior := range g.earlierGit() {
		if prior.Sub == "stash" && prior.Operand(0) == "apply" && prior.Operand(1) == entry {
			return true
		}
	}
	return false
}

func (g gitCall) push() {
	if g.Has("-n --dry-run") {
		return
	}
	// The refspec :branch deletes, and +branch forces. A colon alone pushes the matching branches.
	hasRefspec := func(mark byte) bool {
		return slices.ContainsFunc(g.Operands, func(spec string) bool { return len(spec) > 1 && spec[0] == mark })
	}
	switch {
	case g.Has("-d --delete") || g.Has("--prune") || hasRefspec(':'):
		g.advise(GitPush, g.it()+" would delete branches or tags on the remote",
			"Check first that they are merged.")
	case g.Has("-f --force") || g.Has("--mirror") || hasRefspec('+'):
		g.report(GitPush, g.it()+" would overwrite the remote's history")
	}
}

// history checks the commands that rewrite every commit, or drop the unreachable ones that could still be recovered.
func (g gitCall) history() {
	switch {
	case g.Has("-n --dry-run --analyze --version"):
	case strings.HasPrefix(g.Sub, "filter-"):
		g.report(GitHistory, g.it()+" would rewrite the whole history")
	case g.Sub == "prune",
		g.Sub == "reflog" && words.List("expire delete drop").Has(g.Operand(0)),
		g.Sub == "gc" && words.List("now all").Has(g.Value("--prune")):
		g.report(GitHistory, g.it()+" would discard commits that are on no branch")
	}
}
