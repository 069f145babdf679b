package retry

import (
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// A write is the most that a git command changes.
type write uint8

const (
	nothing write = iota
	repository
	everyFile // and takes in untracked files
	worktrees
	config
	userConfig
)

// A git is what a command asks of git.
type git struct {
	writes     write
	dir        string
	paths      []string // for everyFile
	ignoredToo bool
}

func parseGit(c *shell.Command) (g git) {
	call, ok := c.Git()
	if !ok {
		return g
	}
	verb := call.Sub
	g.dir = call.Dir
	f := shell.Syntax{Values: "--message --file --format --sort --points-at --contains --no-contains --type -e --exclude"}.Parse(call.Args)
	action, n := f.Operand(0), len(f.Operands)
	when := func(condition bool, w write) {
		if condition {
			g.writes = max(g.writes, w)
		}
	}
	switch verb {
	case "add", "clean":
		when(true, repository)
		if g.paths = shell.Texts(f.Operands); n == 0 {
			g.paths = []string{map[string]string{"add": ":/", "clean": "."}[verb]}
		}
		g.ignoredToo = verb == "add" && f.Has("-f --force") || f.Has("-x")
		when(!f.Has("-u --update -X -p --patch") && (n > 0 || verb == "clean" || f.Has("-A --all")), everyFile)
	case "stash":
		when(action != "list" && action != "show", repository)
		g.paths, g.ignoredToo = []string{":/"}, f.Has("-a --all")
		when(action != "show" && f.Has("-u --include-untracked -a --all") && f.Dash < 0, everyFile)
	case "config":
		reads := f.Has("-l --list --get --get-all --get-regexp --get-urlmatch --file -f --blob") || action == "get" || action == "list"
		when(!reads && (n > 1 || f.Has("--unset --unset-all --remove-section -e --edit")), config)
		when(g.writes == config && f.Has("--global --system"), userConfig)
	case "branch", "tag":
		when(n > 0 && !f.Has("-l --list --merged --no-merged --contains --no-contains --points-at -v --verify -n"), repository)
		when(verb == "branch" && f.Has("-m -M --move -c -C --copy -u --set-upstream-to --unset-upstream -t --track"), config)
	case "checkout", "switch":
		when(true, repository)
		when(f.Has("-t --track") || f.Has("-b -B -c -C") && !f.Has("--no-track") && strings.HasPrefix(f.Operand(1), "origin/"), config)
	case "remote":
		when(words.List("update prune set-head").Has(action), repository)
		when(words.List("add remove rm rename set-url set-branches").Has(action), config)
	case "worktree":
		when(action != "" && action != "list", worktrees)
	case "submodule":
		when(action != "" && !words.List("status summary foreach").Has(action), repository)
		when(action == "add" || action == "deinit" || f.Has("--init"), config)
	case "notes", "reflog", "bisect", "sparse-checkout":
		when(action != "" && !words.List("list show log view exists HEAD").Has(action) && (verb != "reflog" || action == "expire" || action == "delete"), repository)
	default:
		when(words.List("am cherry-pick commit fetch gc merge mv pull rebase reset restore revert rm update-index update-ref").Has(verb), repository)
	}
	if f.Has("-h --help --dry-run") || f.Has("-n") && (verb == "add" || verb == "clean" || verb == "rm") {
		g.writes = nothing
	}
	return g
}
