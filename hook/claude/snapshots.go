package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// In auto and bypassPermissions mode, or with the setting bashEditDiffEnabled, the client takes a snapshot of the
// work tree before and after each Bash call, and writes the difference into its transcript. The snapshots are kept
// in a git repository of its own, for as long as the session lasts. They hold every file that is tracked,
// that is not ignored, or that an earlier snapshot held. Its copy of .git/info/exclude is made once.

var snapshots = agent.Snapshots{Dir: snapshotsDir, CheckUnrecorded: checkUnrecorded}

// snapshotsDir returns the directory in which the client keeps those repositories.
func snapshotsDir() string {
	parent := cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), "/tmp")
	return filepath.Join(parent, "claude-"+strconv.Itoa(os.Getuid()), "bash-edit-diff")
}

// snapshotsOf returns the repositories that hold snapshots of the work tree top, or of one that is linked to it.
// They are recognised by borrowing the objects of the project's repository.
func snapshotsOf(top string) (found []string) {
	objects := filepath.Join(git.CommonDir(git.Dir(top)), "objects")
	entries, _ := fsys.List(snapshotsDir(), -1)
	for _, e := range entries {
		repository := filepath.Join(snapshotsDir(), e.Name())
		alternates, _ := fsys.Read(filepath.Join(repository, "objects/info/alternates"))
		if fsys.SameFile(strings.TrimSpace(alternates), objects) {
			found = append(found, repository)
		}
	}
	return found
}

// checkUnrecorded is [agent.Snapshots.CheckUnrecorded].
func checkUnrecorded(top, path string, run git.Runner) error {
	name, _ := filepath.Rel(top, path)
	for _, repository := range snapshotsOf(top) {
		_, err := run.Output(top, "--git-dir", repository, "--work-tree", top,
			"check-ignore", "--quiet", "--", "./"+name)
		if isIgnored := err == nil; isIgnored {
			continue
		}
		next := "have git ignore it first: echo " + shell.Quote("/"+name) + " >> " + shell.Quote(top+"/.gitignore")
		if fsys.IsFile(path) { // A snapshot holds it already, so ignoring it would not help.
			next = "the user can run this command in another terminal, " +
				`or set "bashEditDiffEnabled": false in ~/.claude/settings.json and start a new session`
		}
		return fmt.Errorf("Claude Code would copy the secrets in %s into its transcript, "+ //nolint:staticcheck // a name
			"as it does for a changed file that git has not ignored all along\n%s", name, next)
	}
	return nil
}
