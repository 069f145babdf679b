package git

import (
	"strings"

	"guard/internal/words"
)

// A WriteScope is the most that a git command changes.
type WriteScope uint8

const (
	WritesNothing    WriteScope = iota
	WritesRepository            // objects, refs, the index or tracked files
	WritesEveryFile             // the same, and it visits untracked files too
	WritesWorktrees             // the list of linked worktrees
	WritesConfig                // the repository's config
	WritesUserConfig            // the user's or the system's config
)

// Writes is what a git command may change. It serves to foresee failures in an agent's own sandbox,
// and is no protection: a subcommand that it does not know counts as writing nothing.
type Writes struct {
	Scope WriteScope
	Dir   string // as in [Command]
	// Paths are the pathspecs below which the command visits untracked files, for WritesEveryFile.
	Paths []string
	// IgnoredToo is set if it also visits the ignored files there.
	IgnoredToo bool
}

// An Invocation is a command that may be a call of git, such as a *shell.Command.
type Invocation interface {
	// Git returns the parsed call, or nil for another program.
	Git() *Command
}

// WritesOf returns what a command may change, which is nothing unless it is git.
func WritesOf(command Invocation) Writes {
	if c := command.Git(); c != nil {
		return c.Writes()
	}
	return Writes{}
}

// Writes returns what the command may change.
func (c *Command) Writes() Writes {
	w := Writes{Dir: c.Dir}
	shortDryRun := c.Has("-n") && words.List("add clean rm mv prune push").Has(c.Sub)
	if c.Help() || c.Has("--dry-run") || shortDryRun {
		return w
	}
	w.Scope = c.writeScope()
	if w.Scope != WritesRepository {
		return w
	}
	w.Paths, w.IgnoredToo = c.untrackedVisited()
	if len(w.Paths) > 0 {
		w.Scope = WritesEveryFile
	}
	return w
}

// alwaysWrite are the subcommands that write to the repository whatever their arguments.
// A push does because it updates the remote-tracking branches.
const alwaysWrite words.List = "add am checkout checkout-index cherry-pick clean commit fetch filter-branch gc " +
	"merge mv pack-refs prune pull push read-tree rebase repack reset restore revert rm stage switch " +
	"subtree update-index update-ref"

func (c *Command) writeScope() WriteScope {
	verb := c.Operand(0)
	switch {
	case c.Sub == "config" && c.editsConfig() && c.Has("--global --system"):
		return WritesUserConfig
	case c.editsConfig():
		return WritesConfig
	case c.Sub == "worktree" && verb != "" && verb != "list":
		return WritesWorktrees
	case c.editsRepository():
		return WritesRepository
	}
	return WritesNothing
}

// editsConfig reports whether the command writes to one of git's own config files.
func (c *Command) editsConfig() bool {
	verb := c.Operand(0)
	switch c.Sub {
	case "config":
		reads := c.Has("-l --list --get --get-all --get-regexp --get-urlmatch") || verb == "get" || verb == "list"
		if reads || c.Has("-f --file --blob") {
			return false
		}
		return len(c.Operands) > 1 || c.Has("--unset --unset-all --remove-section -e --edit")
	case "branch":
		return c.Has("-m -M --move -c -C --copy -u --set-upstream-to --unset-upstream -t --track")
	case "checkout", "switch":
		// A new branch that starts from a remote's branch tracks it by default.
		fromRemote := c.Has("-b -B -c -C --create --force-create") && strings.HasPrefix(c.Operand(0), "origin/")
		return c.Has("-t --track") || fromRemote && !c.Has("--no-track")
	case "remote":
		return words.List("add remove rm rename set-url set-branches").Has(verb)
	case "submodule":
		return verb == "add" || verb == "deinit" || c.Has("--init")
	}
	return false
}

func (c *Command) editsRepository() bool {
	verb := c.Operand(0)
	switch c.Sub {
	case "stash":
		return verb != "list" && verb != "show"
	case "branch", "tag":
		const listing = "-l --list --merged --no-merged --contains --no-contains --points-at -v --verify -n"
		return len(c.Operands) > 0 && !c.Has(listing)
	case "remote":
		return words.List("update prune set-head").Has(verb)
	case "reflog":
		return verb == "expire" || verb == "delete"
	case "submodule":
		return verb != "" && !words.List("status summary foreach").Has(verb)
	case "notes", "bisect", "sparse-checkout":
		return verb != "" && !words.List("list show log view").Has(verb)
	}
	return alwaysWrite.Has(c.Sub)
}

// untrackedVisited returns the pathspecs below which the command takes in untracked files, if any,
// and whether it takes in ignored ones too.
func (c *Command) untrackedVisited() (pathspecs []string, ignoredToo bool) {
	const wholeWorkTree = ":/"
	pathspecs = c.Operands
	switch {
	case c.Sub == "add" && !c.Has("-u --update -p --patch"):
		if len(pathspecs) == 0 && c.Has("-A --all") {
			pathspecs = []string{wholeWorkTree}
		}
		return pathspecs, c.Has("-f --force")
	case c.Sub == "clean" && !c.Has("-X"):
		if len(pathspecs) == 0 {
			pathspecs = []string{"."}
		}
		return pathspecs, c.Has("-x")
	case c.Sub == "stash" && c.Has("-u --include-untracked -a --all") && c.Dash < 0:
		return []string{wholeWorkTree}, c.Has("-a --all")
	}
	return nil, false
}
