package rules

import (
	"slices"
	"strings"

	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// These are the rules about what git push takes from a remote, and git fetch from a local branch.

func (g gitCall) push() {
	if g.Has("-n --dry-run") {
		return
	}
	// The refspec :branch deletes, and +branch forces. A colon alone pushes the matching branches.
	var deleted []shell.Word
	forces := g.Has("-f --force") || g.Has("--mirror") || g.forcedBySetting()
	for i, spec := range g.operandWords() {
		source, target, _ := spec.Cut(":")
		switch {
		case i > 0 && g.Has("-d --delete"):
			deleted = append(deleted, spec)
		case strings.TrimPrefix(source.Text, "+") == "" && target.Text != "":
			deleted = append(deleted, target)
		case len(spec.Text) > 1 && spec.Text[0] == '+':
			forces = true
		}
	}
	onlyDeletes := len(deleted) > 0 && len(deleted) == len(g.Operands)-1
	unmerged := slices.IndexFunc(deleted, func(w shell.Word) bool { return !g.isMergedOnRemote(w) })
	switch {
	case g.Has("--prune"):
		g.advise(GitPush, g.it()+" would delete the remote's branches that are not here",
			"Name the branches to delete.")
	case unmerged >= 0 && !deleted[unmerged].Known:
		g.advise(GitPush, g.it()+" would delete branches on the remote that are known only when it runs",
			"Name the branches to delete.")
	case unmerged >= 0:
		reason := " would delete " + deleted[unmerged].Text + " on the remote, which is not known to be a merged branch"
		g.advise(GitPush, g.it()+reason, "Run `git fetch`, and check that it is merged.")
	case forces && !onlyDeletes:
		g.report(GitPush, g.it()+" would overwrite the remote's history")
	}
}

// forcedBySetting reports whether git -c makes the remote a mirror, or gives it a refspec that forces or deletes.
func (g gitCall) forcedBySetting() bool {
	return slices.ContainsFunc(g.Global.Named("-c"), func(o git.Option) bool {
		key, value, _ := strings.Cut(strings.ToLower(o.Value), "=")
		isMirror := strings.HasSuffix(key, ".mirror") && !words.List("false no off 0").Has(value)
		forces := strings.HasSuffix(key, ".push") && strings.IndexAny(value, "+:") == 0
		return strings.HasPrefix(key, "remote.") && (isMirror || forces)
	})
}

// isMergedOnRemote reports whether a branch of the remote is a topic whose commits, as last fetched, are on another.
func (g gitCall) isMergedOnRemote(branch shell.Word) bool {
	// Deployments and other people's work hang on these, even when they have no commit of their own.
	const lasting words.List = "main master trunk develop development dev staging stage production prod " +
		"stable next release releases gh-pages"
	name := strings.TrimPrefix(branch.Text, branchPrefix)
	family, _, _ := strings.Cut(name, "/")
	if !branch.Known || g.Dir == "" || lasting.Has(family) {
		return false
	}
	r, remote := g.repo(g.Dir), g.Remote()
	mergesIt := func(e event) bool {
		merges := e.git.Sub == "merge" && !e.git.Has("--squash --no-commit")
		return merges && e.certainty == succeeded && slices.Contains(e.git.Operands, name)
	}
	return r.IsMergedOnRemote(remote, name, slices.ContainsFunc(g.earlierGit(), mergesIt)) ||
		r.IsSquashedOnRemote("refs/remotes/"+remote+"/"+name, remote)
}

// fetch checks a forced fetch into a local branch, as in git fetch origin +main:main.
func (g gitCall) fetch() {
	if g.Has("--dry-run") || len(g.Operands) < 2 {
		return
	}
	for _, spec := range g.operandWords()[1:] {
		source, target, _ := spec.Cut(":")
		name := strings.TrimPrefix(target.Text, branchPrefix)
		isBranch := name != "" && !strings.HasPrefix(name, "refs/") && !strings.ContainsAny(name, "*$")
		forces := g.Has("-f --force") || strings.HasPrefix(source.Text, "+")
		// A pull request's branch is a copy of the remote's, though no remote-tracking branch says so.
		isPullRequest := strings.Contains(source.Text, "pull/") || strings.Contains(source.Text, "merge-requests/")
		if isBranch && forces && !isPullRequest {
			g.orphan(branchPrefix, []shell.Word{shell.Literal(name)}, "")
		}
	}
}
