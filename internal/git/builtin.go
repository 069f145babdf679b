package git

import "guard/internal/words"

// builtins are the subcommands that come with git, from "git help -a" and its exec path.
const builtins words.List = "status diff log add commit show push checkout branch fetch pull stash rev-parse " +
	"am annotate apply archive bisect blame bugreport bundle cat-file check-attr check-ignore check-mailmap " +
	"check-ref-format checkout-index cherry cherry-pick clean clone column commit-graph commit-tree config " +
	"count-objects credential describe diagnose diff-files diff-index diff-tree difftool fast-export fast-import " +
	"fetch-pack filter-branch fmt-merge-msg for-each-ref for-each-repo format-patch fsck gc get-tar-commit-id grep " +
	"hash-object help hook index-pack init interpret-trailers ls-files ls-remote ls-tree mailinfo mailsplit " +
	"maintenance merge merge-base merge-file merge-tree mergetool mktag mktree multi-pack-index mv name-rev notes " +
	"pack-objects pack-refs patch-id prune prune-packed range-diff read-tree rebase reflog remote repack replace " +
	"request-pull rerere reset restore rev-list revert rm send-pack shortlog show-branch show-index show-ref " +
	"sparse-checkout stage stripspace submodule switch symbolic-ref tag unpack-file unpack-objects update-index " +
	"update-ref update-server-info var verify-commit verify-pack verify-tag version whatchanged worktree write-tree"

// IsBuiltin reports whether git has a subcommand of this name. git ignores an alias that has such a name.
func IsBuiltin(sub string) bool { return builtins.Has(sub) }
