package rules

import (
	"guard/internal/git"
	"guard/internal/shell"
)

// This file picks the rule for a git command. git_discard.go has the rules about uncommitted work,
// git_history.go those about commits and stashes, and git_remote.go those about remotes.

// A gitCall is the git command that is being checked.
type gitCall struct {
	*check
	*git.Command
}

// git checks the current command if it is git, or one of the programs that rewrite a history.
func (x *check) git() {
	command := x.cmd.Git()
	if x.cmd.Name == "git-filter-repo" || x.cmd.Name == "bfg" {
		command = git.Parse("", append([]string{"filter-repo"}, shell.Texts(x.cmd.Own())...))
	}
	if command == nil || command.Help() {
		return
	}
	switch g := (gitCall{check: x, Command: command}); g.Sub {
	case "reset":
		g.reset()
	case "checkout", "switch":
		g.checkout()
	case "restore":
		g.restore()
	case "rm":
		g.rm()
	case "read-tree", "checkout-index":
		g.readTree()
	case "clean":
		g.clean()
	case "worktree":
		g.worktree()
	case "submodule":
		g.submodule()
	case "stash":
		g.stash()
	case "branch":
		g.branch()
	case "tag":
		g.tag()
	case "update-ref":
		g.updateRef()
	case "push", "send-pack":
		g.push()
	case "fetch":
		g.fetch()
	case "apply":
		g.apply()
	case "rebase":
		g.rebase()
	case "filter-branch", "filter-repo", "reflog", "gc", "prune", "lfs":
		g.history()
	}
}

// operandWords returns the operands with what the shell knows about them.
func (g gitCall) operandWords() []shell.Word { return g.cmd.GitOperands(g.Command) }

func (x *check) repo(dir string) git.Repo { return git.Repo{Dir: dir, Run: x.Git} }

// inspect reports the rule id if measure finds a loss in the repository around dir, or if there is no way to look.
// An empty dir stands for one that is not known. measure describes the loss, or returns "" for none.
func (x *check) inspect(id ID, dir string, measure func(git.Repo) (string, error)) {
	if dir == "" {
		if !throwAway(x.cmd) && !x.nesting.isTask {
			x.advise(id, x.it()+" may lose work in a repository that guard cannot look at",
				"Name a local repository with `git -C DIR`.")
		}
		return
	}
	if !exists(dir) && x.mayBeMadeByLine(dir) {
		return // The line makes this repository itself, or fails before it gets here.
	}
	lost, err := measure(x.repo(dir))
	switch {
	case err != nil && x.nesting.isTask && git.WorkTree(dir) == "":
		// The task has been taken out of its repository, as in a source archive, and git will fail.
	case err != nil:
		x.report(id, x.it()+" may lose work, and git could not say how much: "+err.Error())
	case lost != "" && !shell.AllKnown(x.cmd.Args):
		x.report(id, x.it()+" may lose "+lost)
	case lost != "":
		x.report(id, x.it()+" would lose "+lost)
	}
}

// mayBeMadeByLine reports whether a missing directory is likely to be created earlier in the command line.
func (x *check) mayBeMadeByLine(dir string) bool {
	return dir == x.cmd.Dir || x.mentioned(dir) || x.scratch(dir)
}
