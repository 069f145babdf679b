package rules

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/words"
)

// A command often takes its operands from git, as in git diff --name-only | xargs git checkout.
// These functions say what such a list can hold.

// lister returns the call of git, in the same directory, some of whose lines of output w stands for. It may return nil.
func (g gitCall) lister(w shell.Word) (*shell.Command, *git.Command) {
	c := lineSource(w)
	if c == nil {
		return nil, nil
	}
	if list := c.Git(); list != nil && list.Dir == g.Dir {
		return c, list
	}
	return nil, nil
}

// mayList returns a test for the changed files that may be among paths, which git itself may have listed.
func (g gitCall) mayList(paths []shell.Word) func(git.Entry) bool {
	always := func(git.Entry) bool { return true }
	if len(paths) != 1 {
		return always
	}
	c, list := g.lister(paths[0])
	if list == nil {
		return always
	}
	var onlyDeleted, onlyConflicts bool
	operands := c.GitOperands(list)
	switch {
	case list.Sub == "ls-files":
		onlyDeleted = list.Has("-d --deleted") && len(list.Options) == len(list.Named("-d --deleted -z"))
	case list.Sub == "diff" && list.Has("--name-only"):
		filter := list.Value("--diff-filter")
		onlyDeleted, onlyConflicts = filter == "D", filter == "U"
		operands = operands[min(list.Revisions(g.onDisk), len(operands)):]
	default:
		return always
	}
	specs := pathspecs(operands)
	dir, _ := fsys.Resolve(g.Dir)
	return func(e git.Entry) bool {
		isSelected := len(specs) == 0 || git.MatchPath(specs, dir, e.Path) != git.NoMatch
		return isSelected && (!onlyDeleted || !exists(e.Path)) && (!onlyConflicts || e.Conflicted())
	}
}

// listsMerged reports whether w stands for local branches whose commits are on the current one or on a lasting one.
func (g gitCall) listsMerged(w shell.Word) bool {
	_, list := g.lister(w)
	if list == nil || list.Sub != "branch" || !list.Has("--merged") {
		return false
	}
	base := list.Value("--merged") + list.Operand(0)
	if base == "" || base == "HEAD" || strings.HasPrefix(base, "origin/") {
		return true
	}
	// The list has the base itself too. git refuses to delete the current branch, and any other has to be left out.
	dropsBase := func(c *shell.Command) bool {
		return words.List("grep egrep").Has(c.Name) && shell.Syntax{}.Parse(c.Own()).Has("-v") && mentions(c, base)
	}
	all := upstream(w.From, func(*shell.Command) bool { return true })
	return slices.ContainsFunc(all, dropsBase) || g.repo(g.Dir).Head() == branchPrefix+base
}
