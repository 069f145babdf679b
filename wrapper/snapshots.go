package wrapper

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// In auto and bypassPermissions mode, or with the setting bashEditDiffEnabled, Claude Code takes a snapshot of the
// work tree before and after each Bash call, and writes the difference into its transcript. The snapshots are kept
// in a git repository of its own, for as long as the session lasts. They hold every file that is tracked,
// that is not ignored, or that an earlier snapshot held. Its copy of .git/info/exclude is made once.

// snapshotsDir returns the directory in which Claude Code keeps those repositories.
func snapshotsDir() string {
	parent := cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), "/tmp")
	return filepath.Join(parent, "claude-"+strconv.Itoa(os.Getuid()), "bash-edit-diff")
}

// snapshotsOf returns the repositories in which Claude Code is keeping snapshots of the work tree top, or of one
// that is linked to it. Each borrows the objects of the project's repository, which is how it is known.
func snapshotsOf(top string) (found []string) {
	objects := filepath.Join(git.CommonDir(git.Dir(top)), "objects")
	entries, _ := fsys.List(snapshotsDir(), -1)
	for _, e := range entries {
		snapshots := filepath.Join(snapshotsDir(), e.Name())
		alternates, _ := fsys.Read(filepath.Join(snapshots, "objects/info/alternates"))
		if fsys.SameFile(strings.TrimSpace(alternates), objects) {
			found = append(found, snapshots)
		}
	}
	return found
}

// checkUnrecorded returns an error if Claude Code would write a change of the file at path into its transcript.
func (j *job) checkUnrecorded(path string) error {
	top := git.WorkTree(filepath.Dir(path))
	if !slices.Contains(j.scope.Projects, top) { // The client records only the work tree that the call runs in.
		return nil
	}
	name, _ := filepath.Rel(top, path)
	for _, snapshots := range snapshotsOf(top) {
		if j.ignores(snapshots, top, name) {
			continue
		}
		next := fmt.Sprintf("have git ignore it first: echo %s >> %s", shell.Quote("/"+name), shell.Quote(top+"/.gitignore"))
		if fsys.IsFile(path) {
			next = "the user can run this command in another terminal, " +
				`or set "bashEditDiffEnabled": false in ~/.claude/settings.json and start a new session`
		}
		return fmt.Errorf("Claude Code would copy the secrets in %s into its transcript, "+ //nolint:staticcheck // a name
			"as it does for a changed file that git has not ignored all along\n%s", name, next)
	}
	return nil
}

// ignores reports whether a repository of snapshots leaves out the file called name in the work tree top.
func (j *job) ignores(snapshots, top, name string) bool {
	r := &request{
		program: j.tools.Programs["git"],
		argv:    []string{"git", "--git-dir", snapshots, "--work-tree", top, "check-ignore", "--quiet", "--", "./" + name},
		env:     j.env,
		dir:     top,
		files:   map[int]int{},
	}
	p, err := j.start(r, &box{seesSnapshots: true})
	if err != nil {
		return false
	}
	defer j.retire(p)
	return (<-p.events).status == 0
}
