package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// These are the rules about git commands that discard uncommitted work.

func (g gitCall) reset() {
	if g.Has("--merge") {
		g.discard(nil, git.Entry.Staged)
	}
	if g.Has("--hard") {
		g.discardFor(g.Operand(0), nil, git.Entry.Uncommitted)
	}
	if g.Has("--hard --keep --merge") {
		g.resetBranch()
	}
}

// checkout checks git checkout and git switch.
func (g gitCall) checkout() {
	if resets := g.Named("-B -C --force-create"); len(resets) > 0 {
		branch := g.cmd.GitValue(resets[len(resets)-1])
		g.orphan(branchPrefix, []shell.Word{branch}, cmp.Or(g.Operand(0), "HEAD"))
	}
	paths, fromCommit := g.checkoutPaths()
	if len(paths) == 0 && g.Has("-f --force --discard-changes") {
		g.discardFor(g.Operand(0), nil, git.Entry.Uncommitted)
	}
	o := pathOverwrite{paths: paths, index: fromCommit}
	if fromCommit {
		o.source = g.Operand(0)
	}
	g.overwritePaths(o)
}

// checkoutPaths returns the operands of a checkout that are paths, and whether a commit precedes them.
func (g gitCall) checkoutPaths() (paths []shell.Word, fromCommit bool) {
	operands := g.operandWords()
	switch {
	case g.Sub == "switch" || g.Has("-b -B --orphan -d --detach"):
		return nil, false
	case g.Dash >= 0:
		return operands[g.Dash:], g.Dash > 0
	case len(operands) > 0 && !g.isPath(operands[0]):
		return operands[1:], true
	}
	return operands, false
}

// isPath tells git checkout FILE from git checkout BRANCH. A branch wins when both exist.
func (g gitCall) isPath(w shell.Word) bool {
	if w.Text == "." || strings.Contains(w.Text, "*") || strings.HasPrefix(w.Text, ":") {
		return true
	}
	if !w.Known || g.Dir == "" {
		return false
	}
	return g.onDisk(w.Text) && !g.repo(g.Dir).Exists(w.Text)
}

func (g gitCall) restore() {
	staged := g.Has("-S --staged")
	byDefault := !staged && !g.Has("--no-worktree")
	if byDefault || g.Has("-W --worktree") {
		g.overwritePaths(pathOverwrite{paths: g.operandWords(), index: staged, source: g.Value("-s --source")})
	}
}

func (g gitCall) rm() {
	if g.Has("-f --force") && !g.Has("--cached") && !g.Has("-n --dry-run") {
		g.overwritePaths(pathOverwrite{paths: g.operandWords(), index: true})
	}
}

// readTree checks git read-tree and git checkout-index. With --prefix they write somewhere else.
func (g gitCall) readTree() {
	overwrites := g.Has("-f --force") || g.Has("--reset") && g.Has("-u")
	switch {
	case !overwrites || g.Has("--prefix"):
	case g.Sub == "checkout-index":
		g.discard(pathspecs(g.operandWords()), git.Entry.Modified)
	default:
		g.discard(nil, git.Entry.Uncommitted)
	}
}

// rebase checks the ways to leave or skip a step of a rebase, which reset the work tree.
// What is staged or in conflict then comes from a commit, and only other changes are the user's own.
func (g gitCall) rebase() {
	if !g.Has("--abort --skip") || g.Dir == "" {
		return
	}
	gitDir := git.Dir(git.WorkTree(g.Dir))
	if gitDir != "" && (exists(gitDir+"/rebase-merge") || exists(gitDir+"/rebase-apply")) {
		g.discard(nil, isOwnChange)
	}
}

func (g gitCall) submodule() {
	verb := g.Operand(0)
	if verb != "deinit" && verb != "update" || !g.Has("-f --force") {
		return
	}
	g.discard(pathspecs(g.operandWords()[1:]), func(e git.Entry) bool {
		isSubmodule := e.Uncommitted() && fsys.IsDir(e.Path)
		// An update leaves untracked files alone, and a submodule that is merely at another commit loses nothing.
		return isSubmodule && (verb == "deinit" || g.hasChanges(e.Path))
	})
}

// hasChanges reports whether the work tree at top has uncommitted changes, or may have.
func (x *check) hasChanges(top string) bool {
	entries, err := x.repo(top).Status(git.Tracked)
	return err != nil || slices.ContainsFunc(entries, git.Entry.Uncommitted)
}

// A pathOverwrite is a command's replacement of some paths in the work tree.
type pathOverwrite struct {
	paths  []shell.Word
	index  bool   // it replaces them in the index too
	source string // the commit that they come from, or "" for the index
}

func (g gitCall) overwritePaths(o pathOverwrite) {
	if len(o.paths) == 0 && !g.Has("--pathspec-from-file -p --patch") {
		return
	}
	resolvesConflicts := g.Has("-2 --ours -3 --theirs -m --merge")
	mayList := g.mayList(o.paths)
	g.discardFor(o.source, pathspecs(o.paths), func(e git.Entry) bool {
		if resolvesConflicts && e.Conflicted() || !mayList(e) {
			return false
		}
		return e.Modified() || o.index && e.Staged()
	})
}

// pathspecs returns the text of paths, or nil, which stands for everything, if one is not known.
func pathspecs(paths []shell.Word) []string {
	if slices.ContainsFunc(paths, func(w shell.Word) bool { return !w.Known || w.Text == "" }) {
		return nil
	}
	return shell.Texts(paths)
}

// path returns the file that a pathspec names, if it is a plain one.
func (g gitCall) path(spec string) string {
	if filepath.IsAbs(spec) {
		return spec
	}
	return filepath.Join(g.Dir, spec)
}

func (g gitCall) onDisk(spec string) bool { return exists(g.path(spec)) }

// discard checks the loss of the changes that lost selects, among pathspecs or everywhere if there are none.
func (g gitCall) discard(pathspecs []string, lost func(git.Entry) bool) {
	g.discardFor("", pathspecs, lost)
}

// discardFor is like discard for a command that writes out the files of a commit, and so also replaces
// the untracked files of the same names. An empty commit stands for the index.
func (g gitCall) discardFor(commit string, pathspecs []string, lost func(git.Entry) bool) {
	if g.Dir == "" && g.justStashed() || slices.ContainsFunc(pathspecs, g.isOutside) {
		return
	}
	g.inspect(GitDiscard, g.Dir, func(r git.Repo) (string, error) {
		listing := git.Tracked
		if commit != "" && commit != "HEAD" {
			listing = git.Files
		}
		status, err := g.status(r, listing, pathspecs, nil)
		replaced := sync.OnceValue(func() []string { return r.Replaces(commit, pathspecs...) })
		return g.describeLoss(g.lossOf(status, func(e git.Entry) bool {
			return lost(e) || listing == git.Files && e.Untracked() && slices.Contains(replaced(), e.Path)
		})), err
	})
	if len(pathspecs) == 0 || slices.Contains(pathspecs, ".") {
		g.discardUncommitted()
	}
}

// isOutside reports whether a pathspec is outside the work tree, which makes git refuse the whole command.
func (g gitCall) isOutside(spec string) bool {
	if g.Dir == "" || !filepath.IsAbs(spec) {
		return false
	}
	top := realWorkTree(g.Dir)
	path, _ := fsys.Resolve(spec)
	return top != "" && !fsys.Within(path, top) && !fsys.Within(realParent(spec), top)
}

// justStashed reports whether the line is sure to have stashed every change to tracked files,
// and cannot have brought them back. It serves where guard cannot look at the repository.
func (g gitCall) justStashed() bool {
	stashed := false
	for _, e := range g.earlierGit() {
		switch verb := stashVerb(e.git); {
		case e.git.Sub != "stash":
		case verb == "push" && len(e.git.Operands) <= 1 && e.git.Dash < 0:
			stashed = e.certainty >= ran && !e.git.Has("-p --patch -S --staged --pathspec-from-file")
		case verb == "pop":
			stashed = false
		}
	}
	return stashed
}

func (g gitCall) clean() {
	if !g.forcesClean() || g.Has("-n --dry-run") {
		return
	}
	specs, listing := pathspecs(g.operandWords()), git.Files
	keepsDirs := len(g.Operands) == 0 && !g.Has("-d")
	if len(g.Operands) == 0 {
		specs = []string{"."}
	}
	if keepsDirs {
		listing = git.Directories
	}
	g.inspect(GitClean, g.Dir, func(r git.Repo) (string, error) {
		status, err := g.status(r, listing, specs, []string{r.Top()})
		l := g.lossOf(status, func(e git.Entry) bool {
			kept := keepsDirs && e.IsDir
			return !kept && g.cleans(e)
		})
		return g.describeLoss(l), err
	})
	g.cleanMoved(specs)
}

// cleanMoved checks the files that the line has moved to new names among the pathspecs, where git does not track them.
func (g gitCall) cleanMoved(pathspecs []string) {
	adds := func(prior *git.Command) bool { return prior.Sub == "add" }
	if len(g.moved) == 0 || g.Dir == "" || g.Has("-X") || g.surelyEarlier(adds) {
		return
	}
	origins := g.movedTo(func(path string) bool {
		return !exists(path) && git.MatchPath(pathspecs, g.Dir, path) == git.Matches
	})
	origins = slices.DeleteFunc(origins, g.scratch)
	g.checkRemoval(removal{paths: origins, doomed: []string{realWorkTree(g.Dir)}})
}

// forcesClean reports whether git clean will go ahead: with --force, with an answer to -i,
// or where clean.requireForce may be off.
func (g gitCall) forcesClean() bool {
	const key = "requireforce"
	if g.Has("-i --interactive") && isAnswered(g.cmd) {
		return true
	}
	if g.Has("-f --force") || strings.Contains(strings.ToLower(g.source+g.cmd.Source), key) {
		return true
	}
	return g.Dir != "" && !g.Has("-n --dry-run") && g.repo(g.Dir).Setting("clean."+key, "--type=bool") == "false"
}

// cleans reports whether the options of git clean select an entry.
func (g gitCall) cleans(e git.Entry) bool {
	for _, exclude := range g.Named("-e --exclude") {
		// -e adds to the patterns of ignored files. -X removes those, so there it takes a "!" to keep one.
		value, isNegated := strings.CutPrefix(exclude.Value, "!")
		pattern := "*/" + strings.Trim(value, "/")
		if matchWord(pattern, e.Path) || matchWord(pattern+"/*", e.Path) {
			return (e.Ignored() || e.Untracked()) && isNegated != g.Has("-X")
		}
	}
	if e.Ignored() {
		return g.Has("-x -X")
	}
	return e.Untracked() && !g.Has("-X")
}

// worktree checks the forced removal of a linked worktree. Without --force, git refuses to lose anything.
func (g gitCall) worktree() {
	d := g.cmd.Deletion()
	if !d.Force {
		return
	}
	for _, dir := range d.Worktrees {
		if dir == "" || exists(dir) {
			g.inspect(GitWorktree, dir, g.worktreeLoss)
		}
	}
}

func (x *check) worktreeLoss(r git.Repo) (string, error) {
	entries, err := r.Status(git.Files)
	top, _ := fsys.Resolve(r.Dir)
	var l loss
	for _, e := range entries {
		if e.Staged() {
			x.addChange(&l, e.Path)
		} else if !e.Ignored() {
			x.addEntry(&l, e, top)
		}
	}
	return x.describeLoss(l), err
}
