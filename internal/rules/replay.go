package rules

import (
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// This file works out what git status will say once the earlier commands of the line have run.

// A pending is a path that will differ from HEAD when the current command starts.
type pending struct {
	git.Entry
	// original is the entry before the line, which says what kind of file it is.
	original git.Entry
}

// A replay applies earlier commands to the status of one work tree.
type replay struct {
	repo      git.Repo
	top       string
	pathspecs []string // those that the status is limited to
	doomed    []string // the paths that the current command removes, where a copy is of no use
	entries   []pending
	stashes   [][]pending // the stash entries that the line has made, the latest last
	applied   bool        // the latest stash entry has been applied
}

// status is [git.Repo.Status] as of the start of the current command, which removes what is in doomed.
// It leaves out what the line has saved somewhere.
func (x *check) status(r git.Repo, listing git.Listing, pathspecs, doomed []string) (*replay, error) {
	events := x.earlierEvents()
	stages := func(e event) bool { return e.git != nil && (e.git.Sub == "add" || e.git.Sub == "stage") }
	if listing == git.Tracked && slices.ContainsFunc(events, stages) {
		listing = git.Files
	}
	entries, err := r.Status(listing, pathspecs...)
	p := &replay{repo: r, top: r.Top(), pathspecs: pathspecs, doomed: doomed}
	saved := x.copied(events, doomed)
	for _, e := range entries {
		if !withinAny(e.Path, saved) {
			p.entries = append(p.entries, pending{Entry: e, original: e})
		}
	}
	for _, e := range events {
		if len(e.dropsIgnoring) > 0 {
			p.unignore(func(file string) bool { return slices.Contains(e.dropsIgnoring, file) })
		}
		if e.git == nil || e.git.Has("--dry-run") {
			continue
		}
		if e.git.Dir == r.Dir || realWorkTree(e.git.Dir) == p.top {
			p.apply(e)
		}
	}
	return p, err
}

func (p *replay) apply(e event) {
	switch g := e.git; {
	case (g.Sub == "add" || g.Sub == "stage") && !g.Has("-n"):
		p.add(e)
	case g.Sub == "commit":
		p.commit(e)
	case g.Sub == "stash":
		p.stash(e)
	case g.Sub == "diff":
		p.savePatch(e)
	case g.Sub == "reset" && !g.Has("--hard --soft --keep --merge"):
		p.unstage(e, selection(e, pathOperands(e), git.Matches))
	case g.Sub == "restore" && g.Has("-S --staged") && !g.Has("-W --worktree"):
		p.unstage(e, selection(e, 0, git.NoMatch))
	case g.Sub == "rm" && g.Has("--cached"):
		p.untrack(e)
	case (g.Sub == "rm" || g.Sub == "mv") && !g.Has("-n"):
		selects := selection(e, 0, git.NoMatch)
		p.unignore(func(file string) bool { return selects(file) != git.NoMatch })
		if g.Sub == "mv" && p.keepsTarget(e) {
			p.take(selects, func(git.Entry) bool { return true })
		}
	case g.Sub == "switch" && g.Has("--orphan"):
		p.unignore(func(string) bool { return true })
	}
}

// keepsTarget reports whether git mv has surely moved files out of the way of a removal.
// They are no safer there from a command that discards changes, for which nothing is doomed.
func (p *replay) keepsTarget(e event) bool {
	target := gitCall{Command: e.git}.path(e.git.Operand(max(len(e.git.Operands)-1, 0)))
	return e.certainty == succeeded && len(p.doomed) > 0 && !withinAny(realParent(target), p.doomed)
}

// selection returns a test for the paths that a call of git selects with its operands from first on.
// Without any, the test gives bare for every path.
func selection(e event, first int, bare git.Match) func(path string) git.Match {
	specs := e.command.GitOperands(e.git)[min(first, len(e.git.Operands)):]
	dir, _ := fsys.Resolve(e.git.Dir)
	texts, isUnsure := shell.Texts(specs), !shell.AllKnown(specs) || e.git.Has("-p --patch --pathspec-from-file")
	return func(path string) git.Match {
		switch {
		case isUnsure:
			return git.MayMatch
		case len(specs) == 0:
			return bare
		}
		return git.MatchPath(texts, dir, path)
	}
}

// pathOperands returns the index of the first operand that is no revision.
func pathOperands(e event) int {
	if e.git.Dash >= 0 {
		return e.git.Dash
	}
	first := slices.IndexFunc(e.git.Operands, gitCall{Command: e.git}.onDisk)
	if first < 0 {
		return len(e.git.Operands)
	}
	return first
}

// change gives the selected entries the status that f returns. Unless that is sure, each also keeps its old one.
func (p *replay) change(e event, selects func(string) git.Match, f func(git.Entry) (index, workTree byte)) {
	seen := map[pending]bool{}
	for _, old := range p.entries {
		seen[old] = true
	}
	for i, old := range p.entries {
		match := selects(old.Path)
		changed := old
		changed.Index, changed.WorkTree = f(old.Entry)
		switch {
		case match == git.NoMatch || changed == old:
		case match == git.Matches && e.certainty >= ran:
			p.entries[i] = changed
		case !seen[changed]:
			p.entries = append(p.entries, changed)
		}
	}
}

// take removes and returns the entries that are surely selected and satisfy f.
func (p *replay) take(selects func(string) git.Match, f func(git.Entry) bool) (taken []pending) {
	p.entries = slices.DeleteFunc(p.entries, func(e pending) bool {
		if !f(e.Entry) || selects(e.Path) != git.Matches {
			return false
		}
		taken = append(taken, e)
		return true
	})
	return taken
}

func (p *replay) add(e event) {
	g, bare := e.git, git.NoMatch
	if g.Has("-A --all -u --update") {
		bare = git.Matches
	}
	p.change(e, selection(e, 0, bare), func(entry git.Entry) (index, workTree byte) {
		isNew := entry.Untracked() || entry.Ignored() && g.Has("-f --force")
		switch {
		case isNew && g.Has("-N --intent-to-add"):
			return ' ', 'A'
		case isNew && !g.Has("-u --update -p --patch"):
			return 'A', ' '
		case entry.Modified() && !g.Has("-N --intent-to-add"):
			return 'M', ' '
		}
		return entry.Index, entry.WorkTree
	})
}

// commit drops what a commit records. A hook may refuse it, so only one that has succeeded counts.
func (p *replay) commit(e event) {
	g := e.git
	if e.certainty != succeeded || g.Has("-p --patch --interactive") {
		return
	}
	bare := git.NoMatch
	if g.Has("-a --all") {
		bare = git.Matches
	}
	p.take(selection(e, 0, bare), git.Entry.Uncommitted)
	if len(g.Operands) > 0 && !g.Has("-i --include") || g.Has("-o --only") {
		return // It leaves out the rest of what is staged.
	}
	for i := range p.entries {
		if p.entries[i].Staged() {
			p.entries[i].Index = ' '
		}
	}
}

// unstage follows a command that takes changes out of the index, and leaves them in the work tree alone.
func (p *replay) unstage(e event, selects func(string) git.Match) {
	p.change(e, selects, func(entry git.Entry) (index, workTree byte) {
		switch {
		case entry.Index == 'A' || entry.WorkTree == 'A':
			return '?', '?'
		case entry.Staged():
			return ' ', 'M'
		}
		return entry.Index, entry.WorkTree
	})
}

// untrack follows git rm --cached.
func (p *replay) untrack(e event) {
	p.change(e, selection(e, 0, git.NoMatch), func(entry git.Entry) (index, workTree byte) {
		if entry.Uncommitted() {
			return '?', '?'
		}
		return entry.Index, entry.WorkTree
	})
}

// savePatch drops the changes that git diff writes to a file.
func (p *replay) savePatch(e event) {
	g := e.git
	file, known := e.command.Path(e.command.Into)
	isKept := known && !fsys.Within(file, "/dev") && !withinAny(realParent(file), p.doomed)
	first := pathOperands(e)
	fromHead := first == 1 && g.Operand(0) == "HEAD"
	isWholePatch := len(g.Options) == len(g.Named("--binary")) && (first == 0 || fromHead)
	if e.certainty == possible || !isKept || !isWholePatch {
		return
	}
	p.take(selection(e, first, git.Matches), func(entry git.Entry) bool {
		return entry.Uncommitted() && (fromHead || !entry.Staged())
	})
}

func (p *replay) stash(e event) {
	switch verb := stashVerb(e.git); {
	case verb == "push" || verb == "save":
		p.pushStash(e)
	case verb == "apply":
		p.applied = true
	case verb == "pop" || verb == "branch" || verb == "drop" && p.applied:
		p.popStash()
	}
}

// stashVerb returns the subcommand of git stash, which is push if there is none.
func stashVerb(g *git.Command) string {
	if len(g.Operands) == 0 || g.Dash == 0 {
		return "push"
	}
	return g.Operand(0)
}

func (p *replay) pushStash(e event) {
	g := e.git
	// git refuses to stash an unfinished merge, or a file that was added with --intent-to-add.
	blocksStash := func(e pending) bool { return e.Conflicted() || e.WorkTree == 'A' }
	fails := e.certainty == ran && slices.ContainsFunc(p.entries, blocksStash)
	if e.certainty == possible || fails || g.Has("-S --staged") {
		return
	}
	first := 1
	if g.Dash == 0 {
		first = 0
	} else if g.Operand(0) == "save" { // Its operands are the message.
		first = len(g.Operands)
	}
	taken := p.take(selection(e, first, git.Matches), func(entry git.Entry) bool {
		takesUntracked := entry.Untracked() && g.Has("-u --include-untracked")
		return entry.Uncommitted() || takesUntracked || g.Has("-a --all")
	})
	if len(taken) > 0 {
		p.stashes, p.applied = append(p.stashes, taken), false
	}
	p.unignore(func(file string) bool {
		isNewFile := func(e pending) bool { return e.Path == file && (e.Untracked() || e.Index == 'A') }
		return slices.ContainsFunc(taken, isNewFile)
	})
}

// popStash puts the latest stash entry back. From then on, the work tree has the only copy of it.
func (p *replay) popStash() {
	p.applied = false
	if last := len(p.stashes) - 1; last >= 0 {
		p.entries, p.stashes = append(p.entries, p.stashes[last]...), p.stashes[:last]
		return
	}
	for _, path := range p.repo.StashedFiles("stash", p.pathspecs...) {
		e := git.Entry{Path: path, Index: ' ', WorkTree: 'M'}
		p.entries = append(p.entries, pending{Entry: e, original: e})
	}
}

// unignore makes untracked the ignored paths below each .gitignore that is gone.
func (p *replay) unignore(isGone func(file string) bool) {
	for i, e := range p.entries {
		if !e.Ignored() {
			continue
		}
		for dir := filepath.Dir(e.Path); fsys.Within(dir, p.top) && dir != "/"; dir = filepath.Dir(dir) {
			if file := filepath.Join(dir, ".gitignore"); isGone(file) && exists(file) {
				p.entries[i].Index, p.entries[i].WorkTree = '?', '?'
			}
		}
	}
}

// selected returns the entries that satisfy f, and each path once.
func (p *replay) selected(f func(git.Entry) bool) (list []pending) {
	seen := map[string]bool{}
	for _, e := range p.entries {
		if !seen[e.Path] && f(e.Entry) {
			seen[e.Path] = true
			list = append(list, e)
		}
	}
	return list
}

// lossOf counts the loss of the entries that satisfy f.
func (x *check) lossOf(p *replay, f func(git.Entry) bool) (l loss) {
	for _, e := range p.selected(f) {
		if e.original.Uncommitted() {
			x.addChange(&l, e.Path)
		} else {
			x.addEntry(&l, e.original, p.top)
		}
	}
	return l
}
