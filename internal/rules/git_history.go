package rules

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// These are the rules about git commands that lose commits or stashes.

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
			case prefix == branchPrefix && keep == "" && g.listsMerged(w):
			case !w.Known:
				return "the commits of branches that are known only when it runs", nil
			case w.Text == "HEAD":
				refs = append(refs, r.Head())
			default:
				refs = append(refs, prefix+w.Text)
			}
		}
		n, err := orphans(r, refs, keep)
		for _, ref := range refs {
			made := g.newCommits(r, ref)
			if made > 0 && strings.HasPrefix(keep, "HEAD") {
				n = 0 // HEAD~1 counts back from the new commits.
			}
			n += made
		}
		return loss{commits: n}.String(), err
	})
}

// orphans is [git.Repo.Orphans], but leaves out a deleted branch whose changes have been merged as other commits.
func orphans(r git.Repo, refs []string, keep string) (int, error) {
	if len(refs) == 0 {
		return 0, nil
	}
	n, err := r.Orphans(refs, keep)
	isOpen := func(ref string) bool { return !r.IsSquashed(ref, "HEAD") && !r.IsSquashedOnRemote(ref, "origin") }
	if n > 0 && keep == "" && !slices.ContainsFunc(refs, isOpen) {
		return 0, nil
	}
	return n, err
}

// newCommits counts the commits that the line may have made on ref, a full name, and put on no other.
func (g gitCall) newCommits(r git.Repo, ref string) (n int) {
	current := ""
	for _, e := range g.earlierGit() {
		if name := switchesTo(e.git); name != "" {
			current = branchPrefix + name
		}
		if e.git.Sub == "commit" && current == "" {
			current = r.Head()
		}
		switch {
		case e.git.Sub == "commit" && current == ref:
			n++
		case savesHead(e.git) && e.certainty >= ran:
			n = 0
		}
	}
	return n
}

// resetBranch checks the commits that git reset takes off the branch that is current by then.
func (g gitCall) resetBranch() {
	if target := g.Operand(0); target != "" && target != "HEAD" {
		g.moveBranch(target)
	}
}

// discardUncommitted checks the discarding of every change after git reset REV, which has turned commits into changes.
func (g gitCall) discardUncommitted() {
	target := ""
	for _, e := range g.earlierGit() {
		keepsFiles := e.git.Sub == "reset" && !e.git.Has("--hard --keep --merge")
		namesOnlyRevision := len(e.git.Operands) == 1 && pathOperands(e) == 1
		switch {
		case keepsFiles && namesOnlyRevision && e.git.Operand(0) != "HEAD":
			target = e.git.Operand(0)
		case (e.git.Sub == "commit" || e.git.Sub == "stash") && e.certainty >= ran:
			target = ""
		}
	}
	if target != "" {
		g.moveBranch(target)
	}
}

// moveBranch checks the commits that are left on no branch if the current one is moved to target.
func (g gitCall) moveBranch(target string) {
	if g.Dir == "" {
		return
	}
	branch, isSaved := "HEAD", false
	for _, e := range g.earlierGit() {
		if e.git.Sub == "commit" {
			isSaved = false
		} else if savesHead(e.git) && e.certainty >= ran {
			isSaved = true
		}
		if name := switchesTo(e.git); name != "" && e.certainty >= ran {
			branch = branchPrefix + name
		}
	}
	if !isSaved {
		g.orphan("", []shell.Word{shell.Literal(branch)}, target)
	}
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
	if name := c.Value("-b -c --create -B -C --force-create --orphan"); name != "" {
		return name
	}
	if len(c.Operands) == 1 && c.Dash < 0 && !(gitCall{Command: c}).onDisk(c.Operand(0)) {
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

// keptEarlier reports whether an earlier command of the line merges or pushes the branch, or gives it a second name.
func (g gitCall) keptEarlier(branch shell.Word) bool {
	return g.surelyEarlier(func(prior *git.Command) bool {
		if prior.Sub == "branch" || prior.Sub == "tag" { // as in git branch backup BRANCH
			return prior.Operand(1) == branch.Text && !prior.Has("-d -D --delete -m -M --move -l --list")
		}
		keeps := prior.Sub == "merge" || prior.Sub == "push" && !prior.Has("-d --delete")
		return keeps && slices.Contains(prior.Operands, branch.Text)
	})
}

func (g gitCall) tag() {
	if g.Has("-d --delete") {
		g.orphan(tagPrefix, g.operandWords(), "")
	}
}

func (g gitCall) updateRef() {
	switch operands := g.operandWords(); {
	case g.Has("--stdin"):
		g.orphan("", deletedRefs(g.cmd), "")
	case len(operands) > 0 && g.Has("-d"):
		g.orphan("", operands[:1], "")
	case len(operands) > 1:
		g.orphan("", operands[:1], g.Operand(1))
	}
}

// deletedRefs returns the refs that the input of git update-ref --stdin deletes.
func deletedRefs(c *shell.Command) (refs []shell.Word) {
	if slices.ContainsFunc(c.Stdin.From, func(from *shell.Command) bool { return mentions(from, "delete ") }) {
		return []shell.Word{c.Stdin} // It is not known.
	}
	for line := range strings.Lines(c.Stdin.Text) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "delete" {
			refs = append(refs, shell.Literal(fields[1]))
		}
	}
	return refs
}

func (g gitCall) stash() {
	verb, entry := g.Operand(0), g.Operand(1)
	isApplied := func(prior *git.Command) bool {
		return prior.Sub == "stash" && prior.Operand(0) == "apply" && prior.Operand(1) == entry
	}
	if verb != "clear" && (verb != "drop" || g.surelyEarlier(isApplied)) {
		return
	}
	g.inspect(GitStash, g.Dir, func(r git.Repo) (string, error) {
		made, err := g.newStashes(r)
		if err != nil {
			return "", err
		}
		n, err := r.Stashes()
		dropsOldEntry := verb == "drop" && made == 0 && n > 0
		if dropsOldEntry && r.HasApplied(stashName(entry)) {
			return "", err
		}
		n += made
		if verb == "drop" {
			n = min(n, 1)
		}
		return loss{stashes: n}.String(), err
	})
}

// newStashes counts the stash entries that the line has made.
func (g gitCall) newStashes(r git.Repo) (int, error) {
	if !slices.ContainsFunc(g.earlierGit(), func(e event) bool { return e.git.Sub == "stash" }) {
		return 0, nil
	}
	status, err := g.status(r, git.Files, nil, []string{"/"})
	return len(status.stashes), err
}

// stashName returns the revision for an operand of git stash drop, which may be a number or be left out.
func stashName(operand string) string {
	if strings.Trim(operand, "0123456789") == "" {
		return "stash@{" + cmp.Or(operand, "0") + "}"
	}
	return operand
}

// history checks the commands that rewrite every commit, or drop the unreachable ones that could still be recovered.
func (g gitCall) history() {
	migrates := g.Sub == "lfs" && g.Operand(0) == "migrate" && g.Operand(1) != "info"
	switch {
	case g.Has("-n --dry-run --analyze --version"):
	case strings.HasPrefix(g.Sub, "filter-"), migrates && !g.Has("--no-rewrite"):
		g.report(GitHistory, g.it()+" would rewrite the whole history")
	case g.Sub == "prune",
		g.Sub == "reflog" && words.List("expire delete drop").Has(g.Operand(0)),
		g.Sub == "gc" && g.prunesAtOnce():
		g.report(GitHistory, g.it()+" would discard commits that are on no branch")
	}
}

// prunesAtOnce reports whether git gc is told to keep no unreachable commit, by its flag or by a setting.
func (g gitCall) prunesAtOnce() bool {
	const atOnce words.List = "now all"
	return atOnce.Has(g.Value("--prune")) || slices.ContainsFunc(g.Global.Named("-c"), func(o git.Option) bool {
		key, value, _ := strings.Cut(strings.ToLower(o.Value), "=")
		return strings.HasPrefix(key, "gc.") && strings.Contains(key, "expire") && atOnce.Has(value)
	})
}
