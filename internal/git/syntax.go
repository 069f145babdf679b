package git

import (
	"strings"

	"guard/internal/words"
)

// globalValues are git's own options that can take the next argument as their value.
// git(1) lists them all but --shallow-file; see handle_options in git.c.
const globalValues words.List = "-C -c --git-dir --work-tree --namespace --config-env --attr-source " +
	"--super-prefix --shallow-file"

// A syntax says how a subcommand reads its options. TestSyntaxAgainstGit checks each against the installed git.
type syntax struct {
	name string
	// twin is another subcommand that takes the same options, if there is one.
	twin string
	// flags are long options that take no separate value. Two kinds have to be here: those that guard
	// asks about, and those that would otherwise pass for an abbreviation of another in the row.
	flags words.List
	// values are all the options that need a value, which is attached or else the next argument.
	values words.List
	// attached are the short options whose value is optional, and so has to be attached: -uno.
	attached words.List
	// exact is set if long options cannot be abbreviated.
	exact bool
	// optionsFirst is set if the first operand ends the options, unless it is one of verbs.
	optionsFirst bool
	verbs        words.List
}

// Options with a value that several subcommands share.
const (
	patchValues    = "--pathspec-from-file -U --unified --inter-hunk-context"
	strategyValues = "--strategy -X --strategy-option"
	refListValues  = "--contains --no-contains --with --without --merged --no-merged --points-at --sort --format"
	fetchValues    = "--upload-pack --depth --deepen --shallow-since --shallow-exclude --refmap -o --server-option " +
		"--negotiation-tip --negotiation-restrict --negotiation-include"
)

// syntaxes has a row for each subcommand whose options guard looks at. It covers git 2.39 to 2.56.
var syntaxes = [...]syntax{
	{
		name:   "add",
		twin:   "stage",
		flags:  "--all --update --force --patch --interactive --intent-to-add --dry-run",
		values: patchValues + " --chmod",
	},
	{
		name:     "am",
		flags:    "--quiet",
		values:   "-C -p --whitespace --directory --exclude --include --patch-format --quoted-cr --resolvemsg --empty",
		attached: "-S",
	},
	{name: "archive", values: "--format --prefix -o --output --remote --exec --add-file --add-virtual-file --mtime"},
	{
		name:   "apply",
		flags:  "--reverse --cached --index --check --stat --numstat --summary --apply",
		values: "-p -C --exclude --include --directory --whitespace --build-fake-ancestor",
	},
	{
		name:     "branch",
		flags:    "--delete --force --move --copy --remotes --list --verbose --track --set-upstream --unset-upstream",
		values:   refListValues + " -u --set-upstream-to --delete-merged --forked",
		attached: "-t",
	},
	{
		name:     "checkout",
		flags:    "--force --patch --track --ours --theirs --merge --detach --ignore-other-worktrees",
		values:   patchValues + " -b -B --orphan --conflict",
		attached: "-t",
	},
	{name: "checkout-index", flags: "--force", values: "--prefix --stage"},
	{
		name:     "cherry-pick",
		twin:     "revert",
		flags:    "--edit",
		values:   strategyValues + " -m --mainline --cleanup --empty",
		attached: "-S",
	},
	{name: "clean", flags: "--force --dry-run --interactive --quiet", values: "-e --exclude"},
	{
		name:  "commit",
		flags: "--all --amend --include --only --patch --interactive --dry-run --untracked-files",
		values: patchValues + " -m --message -F --file -c --reedit-message -C --reuse-message -t --template " +
			"--author --date --fixup --squash --trailer --cleanup",
		attached: "-S -u",
	},
	{
		name: "config",
		flags: "--global --system --list --get --get-all --get-regexp --get-urlmatch --unset --unset-all " +
			"--remove-section --edit",
		values:       "-f --file --blob -t --type --default --comment --value --url",
		optionsFirst: true,
		verbs:        "get list set unset rename-section remove-section edit",
	},
	{
		name: "diff",
		values: "-S -G -I -O -l --output --diff-filter --diff-algorithm --anchored --find-object --max-depth " +
			"--rotate-to --skip-to --src-prefix --dst-prefix --line-prefix " +
			"--ignore-matching-lines --inter-hunk-context " +
			"--stat-width --stat-name-width --stat-graph-width --stat-count --word-diff-regex --color-moved-ws " +
			"--ws-error-highlight --output-indicator-new --output-indicator-old --output-indicator-context",
		attached: "-U -B -M -C -X",
		exact:    true,
	},
	{
		name:   "fetch",
		flags:  "--dry-run --force --recurse-submodules",
		values: fetchValues + " -j --jobs --filter --submodule-prefix --recurse-submodules-default",
	},
	{name: "filter-repo", flags: "--dry-run --analyze --version --help"},
	{name: "for-each-repo", values: "--config", optionsFirst: true},
	{name: "gc", flags: "--prune", values: "--expire-to --max-cruft-size"},
	{
		name:     "grep",
		flags:    "--cached --no-index --quiet --count --name-only --files-with-matches --files-without-match",
		values:   "-e -f -A -B -C -m --after-context --before-context --context --max-count --max-depth --threads",
		attached: "-O",
	},
	{
		name:     "merge",
		values:   strategyValues + " -s -m --message -F --file --into-name --cleanup",
		attached: "-S",
	},
	{name: "mv", flags: "--dry-run"},
	{name: "notes", values: "--ref -m --message -F --file -c --reedit-message -C --reuse-message"},
	{
		name:  "pack-objects",
		flags: "--stdout --revs --thin --non-empty",
		values: "--index-version --max-pack-size --window --window-memory --depth --threads --keep-pack " +
			"--compression --filter --missing --uri-protocol --name-hash-version",
	},
	{name: "prune", flags: "--dry-run", values: "--expire"},
	{
		name:     "pull",
		flags:    "--dry-run",
		values:   strategyValues + " " + fetchValues + " -s --cleanup",
		attached: "-r -S -j",
	},
	{
		name:   "push",
		flags:  "--force --force-with-lease --force-if-includes --delete --mirror --prune --dry-run",
		values: "--repo --receive-pack --exec -o --push-option --recurse-submodules",
	},
	{
		name:   "read-tree",
		flags:  "--reset --sparse-checkout",
		values: "--prefix --index-output --exclude-per-directory --super-prefix",
	},
	{
		name:     "rebase",
		flags:    "--abort --skip",
		values:   strategyValues + " -s -x --exec --onto -C --whitespace --empty --trailer",
		attached: "-S -r",
	},
	{name: "reflog", flags: "--dry-run", values: "--expire --expire-unreachable"},
	{name: "reset", flags: "--hard --soft --mixed --merge --keep --patch --intent-to-add", values: patchValues},
	{
		name:   "restore",
		flags:  "--staged --worktree --patch --ours --theirs --merge",
		values: patchValues + " -s --source --conflict",
	},
	{name: "rm", flags: "--force --cached --dry-run", values: "--pathspec-from-file"},
	{
		name:   "send-pack",
		flags:  "--force --force-with-lease --force-if-includes --mirror --dry-run",
		values: "--receive-pack --exec --remote --push-option",
	},
	{name: "stash", flags: "--all --include-untracked --staged --patch", values: patchValues + " -m --message"},
	{
		name:   "submodule",
		flags:  "--force --all --init",
		values: "-b --branch --name --reference --depth -j --jobs",
		exact:  true,
	},
	{
		name:     "switch",
		flags:    "--force --discard-changes --merge --detach --track",
		values:   "-c --create -C --force-create --orphan --conflict",
		attached: "-t",
	},
	{
		name:     "tag",
		flags:    "--delete --force --list --verify",
		values:   refListValues + " -m --message -F --file -u --local-user --cleanup --trailer",
		attached: "-n",
	},
	{name: "update-ref", flags: "--stdin", values: "-m"},
	{name: "worktree", flags: "--force --detach --dry-run", values: "-b -B --reason --expire"},
}

// unknownSyntax is that of a subcommand without a row.
var unknownSyntax syntax

func syntaxOf(sub string) *syntax {
	for i := range syntaxes {
		if s := &syntaxes[i]; sub == s.name || sub == s.twin && sub != "" {
			return s
		}
	}
	return &unknownSyntax
}

// takesAttached reports whether rest, which follows a short option in its cluster, is that option's optional value.
func (s *syntax) takesAttached(name, rest string) bool {
	if name == "-t" && rest != "direct" && rest != "inherit" {
		return false // -t (--track) has no other values. A git from before it had any reads -tf as -t -f.
	}
	return s.attached.Has(name)
}

// fullName writes out a long option that may be abbreviated, or negated with --no- and abbreviated.
// A name that it does not know stays as it is.
func (s *syntax) fullName(name string) string {
	if s.exact {
		return name
	}
	if full, ok := s.complete(name); ok {
		return full
	}
	if rest, negated := strings.CutPrefix(name, "--no-"); negated {
		if full, ok := s.complete("--" + rest); ok {
			return "--no-" + full[len("--"):]
		}
	}
	return name
}

// complete returns the option of the row that is called name, or else the first that starts with it.
// git refuses an ambiguous abbreviation, so the choice matters only where a newer git has made one ambiguous.
// That is why a row lists the older option first.
func (s *syntax) complete(name string) (string, bool) {
	if s.flags.Has(name) || s.values.Has(name) {
		return name, true
	}
	if name == "--" {
		return "", false
	}
	abbreviates := func(short, full string) bool { return strings.HasPrefix(full, short) }
	if full, ok := s.flags.Find(name, abbreviates); ok {
		return full, true
	}
	return s.values.Find(name, abbreviates)
}
