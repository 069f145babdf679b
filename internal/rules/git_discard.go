package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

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
		g.discard(nil, git.Entry.Uncommitted)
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
		g.discard(nil, git.Entry.Uncommitted)
	}
	g.overwritePaths(pathOverwrite{paths: paths, index: fromCommit, creates: fromCommit})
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
		g.overwritePaths(pathOverwrite{paths: g.operandWords(), index: staged})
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
	if overwrites && !g.Has("--prefix") {
		g.discard(nil, git.Entry.Uncommitted)
	}
}

func (g gitCall) submodule() {
	if g.Operand(0) == "deinit" && g.Has("-f --force") {
		g.discard(pathspecs(g.operandWords()[1:]), git.Entry.Uncommitted)
	}
}

// A pathOverwrite is a command's replacement of some paths in the work tree.
type pathOverwrite struct {
	paths   []shell.Word
	index   bool // it replaces them in the index too
	creates bool // they come from a commit, so they need not exist yet
}

func (g gitCall) overwritePaths(o pathOverwrite) {
	if len(o.paths) == 0 && !g.Has("--pathspec-from-file -p --patch") {
		return
	}
	specs := pathspecs(o.paths)
	// Paths that match nothing are not what git will see, so any change may be meant.
	if !o.creates && g.Dir != "" && !slices.ContainsFunc(specs, g.matchesFile) {
		specs = nil
	}
	resolvesConflicts := g.Has("-2 --ours -3 --theirs -m --merge")
	g.discard(specs, func(e git.Entry) bool {
		if resolvesConflicts && e.Conflicted() {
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

// matchesFile reports whether a pathspec names something on disk or in the index.
func (g gitCall) matchesFile(spec string) bool {
	return g.onDisk(spec) || g.repo(g.Dir).Tracks(spec)
}

func (g gitCall) onDisk(spec string) bool {
	if !filepath.IsAbs(spec) {
		spec = filepath.Join(g.Dir, spec)
	}
	return exists(spec)
}

// discard checks the loss of the changes that lost selects, among pathspecs or everywhere if there are none.
func (g gitCall) discard(pathspecs []string, lost func(git.Entry) bool) {
	if g.stashedEarlier() {
		return
	}
	g.inspect(GitDiscard, g.Dir, func(r git.Repo) (string, error) {
		entries, err := r.Status(git.Tracked, pathspecs...)
		var l loss
		for _, e := range entries {
			if lost(e) {
				g.addChange(&l, e.Path)
			}
		}
		return g.describeLoss(l), err
	})
}

func (g gitCall) clean() {
	// git -c clean.requireForce=false clean needs no --force.
	forced := g.Has("-f --force") || strings.Contains(strings.ToLower(g.cmd.Source), "requireforce")
	if !forced || g.Has("-n --dry-run") {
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
		entries, err := r.Status(listing, specs...)
		top := r.Top()
		var l loss
		for _, e := range entries {
			kept := keepsDirs && e.IsDir
			if !kept && g.cleans(e) {
				g.addEntry(&l, e, top)
			}
		}
		return g.describeLoss(l), err
	})
}

// cleans reports whether the options of git clean select an entry.
func (g gitCall) cleans(e git.Entry) bool {
	for _, exclude := range g.Named("-e --exclude") {
		pattern := "*/" + strings.Trim(exclude.Value, "/")
		if matchWord(pattern, e.Path) || matchWord(pattern+"/*", e.Path) {
			return false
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
