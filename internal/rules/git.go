package rules

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// A gitCall is a git command, split at its subcommand.
type gitCall struct {
	*check
	sub  string
	args []shell.Word
	dir  string // empty if the repository is not known
}

func parseGit(c *shell.Command) (gitCall, bool) {
	g, ok := c.Git()
	return gitCall{sub: g.Sub, args: g.Args, dir: g.Dir}, ok
}

func (x *check) git() {
	g, ok := parseGit(x.cmd)
	if g.check = x; x.cmd.Name == "git-filter-repo" || x.cmd.Name == "bfg" {
		g.sub, g.args = "filter-repo", x.cmd.Own()
	} else if !ok {
		return
	}
	switch g.sub {
	case "reset":
		g.reset()
	case "checkout", "switch":
		g.checkout()
	case "restore":
		g.restore()
	case "rm":
		if f, ok := g.parse("--pathspec-from-file", "--force --cached --dry-run"); ok && f.Has("-f --force") && !f.Has("--cached -n --dry-run") {
			g.discardPaths(f, f.Operands, true, false)
		}
	case "read-tree", "checkout-index":
		if f, ok := g.parse("--prefix", "--force --reset"); ok && !f.Has("--prefix") && (f.Has("-f --force") || f.Has("--reset") && f.Has("-u")) {
			g.discard(nil, uncommitted)
		}
	case "clean":
		g.clean()
	case "stash":
		g.stash()
	case "branch", "tag", "update-ref":
		g.refs()
	case "worktree", "submodule":
		g.worktree()
	case "push":
		g.push()
	case "filter-branch", "filter-repo", "reflog", "gc", "prune":
		g.history()
	}
}

// parse reads the subcommand's flags. It reports false for a request for help.
func (g gitCall) parse(values, long words.List) (shell.Flags, bool) {
	f := shell.Syntax{Values: values, Long: long + " --help"}.Parse(g.args)
	return f, !f.Has("-h --help")
}

// inspect asks if look finds a loss in the repository, or if there is no way to look.
func (g gitCall) inspect(id ID, look func(git.Repo) (string, error)) {
	if g.dir == "" {
		if !throwAway(g.cmd) {
			g.advise(id, g.it()+" may lose work in a repository that guard cannot look at", "Name a local repository with `git -C DIR`, or approve if the work there can go.")
		}
		return
	}
	if !exists(g.dir) && (g.dir == g.cmd.Dir || g.mentioned(g.dir) || g.scratch(g.dir)) {
		return // The line makes this repository itself, or fails before it gets here.
	}
	switch lost, err := look(g.repo(g.dir)); {
	case err != nil:
		g.report(id, g.it()+" may lose work, and git could not say how much: "+err.Error())
	case lost != "":
		g.report(id, g.it()+" would lose "+lost)
	}
}

// earlierGit yields the subcommand and the flags of each git command that the line has already run in dir.
func (x *check) earlierGit(dir string) iter.Seq2[string, shell.Flags] {
	return func(yield func(string, shell.Flags) bool) {
		for _, c := range x.script[:x.index] {
			if g, ok := parseGit(c); ok && g.dir == dir && !yield(g.sub, shell.Syntax{Values: "-m --message"}.Parse(g.args)) {
				return
			}
		}
	}
}

// stashed reports that an earlier command of the line stashes every change to tracked files in dir's repository.
func (x *check) stashed(dir string) bool {
	stashed := false
	for sub, f := range x.earlierGit(dir) {
		whole := len(f.Operands) == 0 || len(f.Operands) == 1 && f.Operand(0) == "push"
		if sub == "stash" && (whole || words.List("pop apply").Has(f.Operand(0))) {
			stashed = whole && !f.Has("-p --patch -S --staged")
		}
	}
	return stashed
}

func uncommitted(e git.Entry) bool { return e.Modified() || e.Staged() }

// discard checks the loss of the changes that lost selects, among pathspecs or everywhere.
func (g gitCall) discard(pathspecs []string, lost func(git.Entry) bool) {
	if g.stashed(g.dir) {
		return
	}
	g.inspect(GitDiscard, func(r git.Repo) (string, error) {
		entries, err := r.Status(git.Tracked, pathspecs...)
		var l loss
		for _, e := range entries {
			if lost(e) {
				g.addChange(&l, e.Path)
			}
		}
		return l.String(), err
	})
}

// pathspecs returns the text of paths, or nil, which stands for everything, if one is not known.
func pathspecs(paths []shell.Word) []string {
	if slices.ContainsFunc(paths, func(w shell.Word) bool { return !w.Known || w.Text == "" }) {
		return nil
	}
	return shell.Texts(paths)
}

// discardPaths checks a command that overwrites paths in the work tree, and in the index too if staged.
// With a source, it may also create them.
func (g gitCall) discardPaths(f shell.Flags, paths []shell.Word, staged, source bool) {
	if len(paths) == 0 && !f.Has("--pathspec-from-file -p --patch") {
		return
	}
	specs := pathspecs(paths)
	if !source && g.dir != "" && len(specs) > 0 && !slices.ContainsFunc(specs, g.resolves) {
		specs = nil
	}
	resolving := f.Has("--ours --theirs -m --merge")
	g.discard(specs, func(e git.Entry) bool {
		return (e.Modified() || staged && e.Staged()) && (!resolving || !e.Conflicted())
	})
}

// resolves reports whether a pathspec names something on disk or in the index.
func (g gitCall) resolves(spec string) bool {
	return g.onDisk(spec) || g.repo(g.dir).Tracks(spec)
}

func (g gitCall) onDisk(spec string) bool {
	if !filepath.IsAbs(spec) {
		spec = filepath.Join(g.dir, spec)
	}
	return exists(spec)
}

// orphan checks the commits that would be on no ref once refs are deleted, or moved to keep.
func (g gitCall) orphan(prefix string, names []shell.Word, keep string) {
	if len(names) == 0 {
		return
	}
	g.inspect(GitBranch, func(r git.Repo) (string, error) {
		var refs []string
		for _, w := range names {
			if !w.Known {
				return "the commits of branches that are known only when it runs", nil
			}
			if w.Text == "HEAD" {
				refs = append(refs, r.Head())
			} else {
				refs = append(refs, prefix+w.Text)
			}
		}
		n, err := r.Orphans(refs, keep)
		return loss{commits: n}.String(), err
	})
}

func (g gitCall) reset() {
	f, ok := g.parse("--pathspec-from-file", "--hard --soft --mixed --merge --keep")
	if ok && f.Has("--merge") {
		g.discard(nil, git.Entry.Staged)
	}
	if !ok || !f.Has("--hard") {
		return
	}
	g.discard(nil, uncommitted)
	target, branch := f.Operand(0), "HEAD"
	if target == "" || target == "HEAD" || g.dir == "" {
		return
	}
	for sub, prior := range g.earlierGit(g.dir) {
		switches := sub == "checkout" || sub == "switch"
		switch {
		case sub == "push", switches && prior.Has("-b -c"), (sub == "branch" || sub == "tag") && len(prior.Operands) == 1 && !prior.Has("-d -D"):
			return // The commits are about to be on another ref too.
		case switches && len(prior.Operands) == 1 && prior.Dash < 0:
			branch = "refs/heads/" + prior.Operand(0)
		}
	}
	g.orphan("", []shell.Word{shell.Literal(branch)}, target)
}

// keptEarlier reports that an earlier command of the line merges or pushes the branch.
func (g gitCall) keptEarlier(branch shell.Word) bool {
	for sub, f := range g.earlierGit(g.dir) {
		if (sub == "merge" || sub == "push") && !f.Has("-d --delete") && slices.Contains(shell.Texts(f.Operands), branch.Text) {
			return true
		}
	}
	return false
}

func (g gitCall) checkout() {
	values := words.List("-b -B --orphan --conflict --pathspec-from-file -U --unified --inter-hunk-context")
	if g.sub == "switch" {
		values = "-c -C --create --force-create --orphan --conflict"
	}
	f, ok := g.parse(values, "--force --discard-changes --patch --ours --theirs --merge --detach")
	if !ok {
		return
	}
	if branch, ok := f.Value("-B -C --force-create"); ok {
		g.orphan("refs/heads/", []shell.Word{branch}, orHead(f.Operand(0)))
	}
	paths, source := f.Operands, false
	switch {
	case g.sub == "switch" || f.Has("-b -B --orphan --detach"):
		paths = nil
	case f.Dash >= 0:
		paths, source = paths[f.Dash:], f.Dash > 0
	case len(paths) > 0 && !g.isPath(paths[0]):
		paths, source = paths[1:], true
	}
	if len(paths) == 0 && f.Has("-f --force --discard-changes") {
		g.discard(nil, uncommitted)
	}
	g.discardPaths(f, paths, source, source)
}

func orHead(rev string) string {
	if rev == "" {
		return "HEAD"
	}
	return rev
}

// isPath tells git checkout FILE from git checkout BRANCH. A branch wins when both exist.
func (g gitCall) isPath(w shell.Word) bool {
	if w.Text == "." || strings.Contains(w.Text, "*") || strings.HasPrefix(w.Text, ":") {
		return true
	}
	return w.Known && g.dir != "" && g.onDisk(w.Text) && !g.repo(g.dir).Exists(w.Text)
}

func (g gitCall) restore() {
	f, ok := g.parse("-s --source --conflict --pathspec-from-file -U --unified --inter-hunk-context", "--staged --worktree --patch --ours --theirs --merge")
	staged := f.Has("-S --staged")
	if ok && (f.Has("-W --worktree") || !staged && !f.Has("--no-worktree")) {
		g.discardPaths(f, f.Operands, staged, false)
	}
}

func (g gitCall) clean() {
	f, ok := g.parse("-e --exclude", "--force --dry-run --interactive")
	if !ok || f.Has("-n --dry-run") || !f.Has("-f --force") && !strings.Contains(strings.ToLower(g.cmd.Source), "requireforce") {
		return
	}
	specs := pathspecs(f.Operands)
	listing := git.Files
	if len(f.Operands) == 0 {
		if specs = []string{"."}; !f.Has("-d") {
			listing = git.Directories
		}
	}
	g.inspect(GitClean, func(r git.Repo) (string, error) {
		entries, err := r.Status(listing, specs...)
		real, _ := fsys.Resolve(r.Dir)
		top := git.WorkTree(real)
		var l loss
		for _, e := range entries {
			kept := e.IsDir && listing == git.Directories || slices.ContainsFunc(f.Values("-e --exclude"), func(w shell.Word) bool {
				pattern := "*/" + strings.Trim(w.Text, "/")
				return matchWord(pattern, e.Path) || matchWord(pattern+"/*", e.Path)
			})
			if !kept && (e.Untracked() && !f.Has("-X") || e.Ignored() && f.Has("-x -X")) {
				g.addEntry(&l, e, top)
			}
		}
		return l.String(), err
	})
}

func (g gitCall) stash() {
	f, ok := g.parse("-m --message", "")
	verb := f.Operand(0)
	applied := false
	for sub, prior := range g.earlierGit(g.dir) {
		applied = applied || sub == "stash" && prior.Operand(0) == "apply" && prior.Operand(1) == f.Operand(1)
	}
	if !ok || verb != "clear" && (verb != "drop" || applied) {
		return
	}
	g.inspect(GitStash, func(r git.Repo) (string, error) {
		n, err := r.Stashes()
		if g.stashed(g.dir) {
			n++
		}
		if verb == "drop" {
			n = min(n, 1)
		}
		return loss{stashes: n}.String(), err
	})
}

func (g gitCall) refs() {
	f, ok := g.parse("-u --set-upstream-to --format --sort --contains --points-at", "--delete --force --move --copy --remotes")
	force, n := f.Has("-f --force"), len(f.Operands)
	if !ok || n == 0 || f.Has("-r --remotes") {
		return
	}
	switch deletes := f.Has("-d --delete"); {
	case g.sub == "tag" && deletes:
		g.orphan("refs/tags/", f.Operands, "")
	case g.sub == "update-ref" && deletes:
		g.orphan("", f.Operands[:1], "")
	case g.sub == "update-ref" && n > 1:
		g.orphan("", f.Operands[:1], f.Operand(1))
	case g.sub != "branch":
	case f.Has("-D") || deletes && force:
		g.orphan("refs/heads/", slices.DeleteFunc(f.Operands, g.keptEarlier), "")
	case f.Has("-M -C") || force && f.Has("-m -c --move --copy"):
		g.orphan("refs/heads/", f.Operands[n-1:], orHead(strings.Join(shell.Texts(f.Operands[:n-1]), "")))
	case force:
		g.orphan("refs/heads/", f.Operands[:1], orHead(f.Operand(1)))
	}
}

// worktree checks the forced removal of a work tree or a submodule's.
func (g gitCall) worktree() {
	f, ok := g.parse("", "--force --all")
	if !ok || !f.Has("-f --force") || f.Operand(0) != "remove" && f.Operand(0) != "deinit" {
		return
	}
	if g.sub == "submodule" {
		g.discard(pathspecs(f.Operands[1:]), uncommitted)
		return
	}
	for _, w := range f.Operands[1:] {
		at := shell.Command{Dir: g.dir, Remote: g.cmd.Remote}
		tree := g
		if tree.dir, ok = at.Path(w); ok && !exists(tree.dir) {
			// git also takes the last part of a work tree's path.
			if tree.dir = g.repo(g.dir).WorkTree(w.Text); tree.dir == "" {
				continue
			}
		}
		tree.inspect(GitWorktree, func(r git.Repo) (string, error) {
			entries, err := r.Status(git.Files)
			top, _ := fsys.Resolve(r.Dir)
			var l loss
			for _, e := range entries {
				if e.Staged() {
					g.addChange(&l, e.Path)
				} else if !e.Ignored() {
					g.addEntry(&l, e, top)
				}
			}
			return l.String(), err
		})
	}
}

func (g gitCall) push() {
	f, ok := g.parse("-o --push-option --repo --receive-pack --exec", "--force --force-with-lease --force-if-includes --delete --mirror --prune --dry-run")
	if !ok || f.Has("-n --dry-run") {
		return
	}
	starts := func(prefix string) bool {
		return slices.ContainsFunc(f.Operands, func(w shell.Word) bool { return len(w.Text) > 1 && strings.HasPrefix(w.Text, prefix) })
	}
	switch {
	case f.Has("-d --delete --prune") || starts(":"):
		g.advise(GitPush, g.it()+" would delete branches or tags on the remote", "Approve only if they are merged or can go.")
	case f.Has("-f --force --mirror") || starts("+"):
		g.report(GitPush, g.it()+" would overwrite the remote's history")
	}
}

func (g gitCall) history() {
	f, ok := g.parse("", "--dry-run --analyze")
	when, _ := f.Value("--prune")
	switch {
	case !ok || f.Has("-n --dry-run --analyze --version"):
	case g.sub == "reflog" && !words.List("expire delete drop").Has(f.Operand(0)):
	case g.sub == "gc" && when.Text != "now" && when.Text != "all":
	case strings.HasPrefix(g.sub, "filter-"):
		g.report(GitHistory, g.it()+" would rewrite the whole history")
	default:
		g.report(GitHistory, g.it()+" would discard commits that are on no branch")
	}
}
