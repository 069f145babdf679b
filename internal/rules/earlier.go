package rules

import (
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// The rules look at files and repositories as they are before the line runs. This file notes the earlier commands
// that will have changed them by the time the current one starts, and replay.go works out the result.

// A lineState is what the commands before the current one have done.
type lineState struct {
	events      []event
	transferred map[*shell.Command][]transfer // a cache for [check.transfers]
	written     map[string]*shell.Command     // by a file, the command whose output has replaced it
	holdsStored map[string][]string           // by a file, the files whose stored versions git has written to it
	moved       map[string]string             // by a file's new path, the path that it has before the line

	collisions int            // how many moves went to a path that an earlier move had filled
	replaced   removal        // the files that those moves replace
	replacer   *shell.Command // the last of those moves
}

// A certainty says how sure it is that an earlier command has done its job.
// What makes a loss greater counts at any certainty. What saves work counts only if it is sure.
type certainty uint8

const (
	possible certainty = iota // it is in another branch, or has failed
	ran
	succeeded
)

// An event is an earlier command that changes a repository, or copies or removes files.
type event struct {
	command   *shell.Command
	certainty certainty

	git           *git.Command // the command as git reads it, if it is git
	dropsIgnoring []string     // the .gitignore files that it removes, replaces or edits
}

// noteEvent adds the current command to the events, if it is one.
func (x *check) noteEvent() {
	c := x.cmd
	e := event{command: c, git: c.Git()}
	if e.git != nil && e.git.Help() {
		return
	}
	if mentions(c, ".gitignore") {
		for _, u := range uses(c) {
			path, known := c.Path(u.path)
			if known && filepath.Base(path) == ".gitignore" && replacesOrRemoves(c, u) {
				e.dropsIgnoring = append(e.dropsIgnoring, realParent(path))
			}
		}
		for _, path := range editedInPlace(c) {
			e.dropsIgnoring = append(e.dropsIgnoring, realParent(path))
		}
	}
	if e.git != nil || isCopy(c) || len(e.dropsIgnoring) > 0 {
		x.events = append(x.events, e)
	}
}

// maxLookBack bounds the earlier commands that are looked at for one line, in all. A line that needs more asks.
const maxLookBack = 1_000_000

// earlierEvents returns the events before the current command, in order, each with its certainty.
func (x *check) earlierEvents() []event {
	if len(x.events) == 0 {
		return nil
	}
	x.spent.lookedBack += x.index
	if x.spent.lookedBack > maxLookBack {
		return nil
	}
	sure := map[*shell.Command]certainty{}
	for c, ok := range x.cmd.Predecessors() {
		sure[c] = ran
		if ok {
			sure[c] = succeeded
		}
	}
	events := slices.Clone(x.events)
	for i := range events {
		events[i].certainty = sure[events[i].command]
	}
	return events
}

// earlierGit returns the events that are calls of git in the same work tree as this one.
// Where that is not known, it returns those whose work tree is not known either.
func (g gitCall) earlierGit() []event {
	top := realWorkTree(g.Dir)
	return slices.DeleteFunc(g.earlierEvents(), func(e event) bool {
		return e.git == nil || e.git.Dir != g.Dir && (top == "" || realWorkTree(e.git.Dir) != top)
	})
}

// surelyEarlier reports whether a call of git in the same work tree, which satisfies f, is sure to have run.
func (g gitCall) surelyEarlier(f func(*git.Command) bool) bool {
	return slices.ContainsFunc(g.earlierGit(), func(e event) bool { return e.certainty >= ran && f(e.git) })
}

// realWorkTree returns the top of the work tree around dir, free of symlinks, or "" if dir is empty or in none.
func realWorkTree(dir string) string {
	if dir == "" {
		return ""
	}
	return git.Repo{Dir: dir}.Top()
}

// copied returns the paths that the events are sure to have copied or moved to a place that is not doomed.
func (x *check) copied(events []event, doomed []string) (paths []string) {
	for _, e := range events {
		if e.certainty == possible || !isCopy(e.command) {
			continue
		}
		for _, t := range x.transfers(e.command) {
			// Without &&, the line also goes on after a copy that fails.
			works := e.certainty == succeeded || fsys.IsDir(filepath.Dir(t.to)) && fsys.IsFile(t.from)
			if works && !withinAny(realParent(t.to), doomed) {
				paths = append(paths, realParent(x.beforeMoves(t.from)))
			}
		}
	}
	return paths
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fsys.Within(path, dir) })
}

func isCopy(c *shell.Command) bool {
	return c.Name == "cp" || c.Name == "mv" || backupPrograms.Has(c.Name)
}
