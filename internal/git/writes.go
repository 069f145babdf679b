package git

import (
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A WriteScope is the most that a git command changes.
type WriteScope uint8

const (
	WritesNothing WriteScope = iota
	WritesRepository
	WritesEveryFile // and takes in untracked files
	WritesWorktrees
	WritesConfig
	WritesUserConfig
)

// Writes is what a command asks of git.
type Writes struct {
	Scope      WriteScope
	Dir        string
	Paths      []string // for WritesEveryFile
	IgnoredToo bool
}

// WritesOf returns what c changes, if it is a git command.
func WritesOf(c *shell.Command) (g Writes) {
	call, ok := c.Git()
	if !ok {
		return g
	}
	verb := call.Sub
	g.Dir = call.Dir
	f := shell.Syntax{Values: "--message --file --format --sort --points-at --contains --no-contains --type -e --exclude"}.Parse(call.Args)
	action, n := f.Operand(0), len(f.Operands)
	when := func(condition bool, w WriteScope) {
		if condition {
			g.Scope = max(g.Scope, w)
		}
	}
	switch verb {
	case "add", "clean":
		when(true, WritesRepository)
		if g.Paths = shell.Texts(f.Operands); n == 0 {
			g.Paths = []string{map[string]string{"add": ":/", "clean": "."}[verb]}
		}
		g.IgnoredToo = verb == "add" && f.Has("-f --force") || f.Has("-x")
		when(!f.Has("-u --update -X -p --patch") && (n > 0 || verb == "clean" || f.Has("-A --all")), WritesEveryFile)
	case "stash":
		when(action != "list" && action != "show", WritesRepository)
		g.Paths, g.IgnoredToo = []string{":/"}, f.Has("-a --all")
		when(action != "show" && f.Has("-u --include-untracked -a --all") && f.Dash < 0, WritesEveryFile)
	case "config":
		reads := f.Has("-l --list --get --get-all --get-regexp --get-urlmatch --file -f --blob") || action == "get" || action == "list"
		when(!reads && (n > 1 || f.Has("--unset --unset-all --remove-section -e --edit")), WritesConfig)
		when(g.Scope == WritesConfig && f.Has("--global --system"), WritesUserConfig)
	case "branch", "tag":
		when(n > 0 && !f.Has("-l --list --merged --no-merged --contains --no-contains --points-at -v --verify -n"), WritesRepository)
		when(verb == "branch" && f.Has("-m -M --move -c -C --copy -u --set-upstream-to --unset-upstream -t --track"), WritesConfig)
	case "checkout", "switch":
		when(true, WritesRepository)
		when(f.Has("-t --track") || f.Has("-b -B -c -C") && !f.Has("--no-track") && strings.HasPrefix(f.Operand(1), "origin/"), WritesConfig)
	case "remote":
		when(words.List("update prune set-head").Has(action), WritesRepository)
		when(words.List("add remove rm rename set-url set-branches").Has(action), WritesConfig)
	case "worktree":
		when(action != "" && action != "list", WritesWorktrees)
	case "submodule":
		when(action != "" && !words.List("status summary foreach").Has(action), WritesRepository)
		when(action == "add" || action == "deinit" || f.Has("--init"), WritesConfig)
	case "notes", "reflog", "bisect", "sparse-checkout":
		when(action != "" && !words.List("list show log view exists HEAD").Has(action) && (verb != "reflog" || action == "expire" || action == "delete"), WritesRepository)
	default:
		when(words.List("am cherry-pick commit fetch gc merge mv pull rebase reset restore revert rm update-index update-ref").Has(verb), WritesRepository)
	}
	if f.Has("-h --help --dry-run") || f.Has("-n") && (verb == "add" || verb == "clean" || verb == "rm") {
		g.Scope = WritesNothing
	}
	return g
}
