//go:build linux

package landlock

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

// enterPlanDomain enforces plan on the calling thread with Landlock alone.
//
// Landlock's rules can only allow. So to deny a path, it allows each of that path's siblings, at every level
// up to the root. A file that is created in one of those directories later has no rule, and is denied too.
func enterPlanDomain(plan *sandbox.Plan, abi int) error {
	tree := newRuleTree(plan)
	return restrictThread((dirRights | makeBlockRight).supportedBy(abi), func(r ruleset) error {
		err := tree.addRules(r, "/", dirRights)
		for _, path := range plan.Writable {
			err = errors.Join(err, r.allow(path, fileRights, tree.restricted))
		}
		return err
	})
}

// A ruleTree holds a plan's restricted paths, and the directories above them.
type ruleTree struct {
	// limits has the rights of each of those paths. A rule holds for everything below a directory,
	// so a directory gets only the rights that every path below it may have.
	limits map[string]rights
	// perEntry has the directories whose entries each need a rule, to give them the rights that the directory lacks.
	perEntry map[string]bool
	// restricted has the inodes of the restricted paths.
	restricted map[fsys.Inode]bool
	readOnly   []string
}

func newRuleTree(plan *sandbox.Plan) *ruleTree {
	t := &ruleTree{
		limits:     map[string]rights{"/": dirRights},
		perEntry:   map[string]bool{"/": true},
		restricted: map[fsys.Inode]bool{},
		readOnly:   plan.ReadOnly,
	}
	hidden := slices.Concat(plan.Files, blockDevices())
	for _, dir := range plan.Dirs {
		hidden = append(hidden, dir.Path)
	}
	for _, view := range plan.Views { // Landlock cannot show other content.
		hidden = append(hidden, view.Path)
	}
	for _, path := range hidden {
		t.limit(path, 0)
	}
	for _, path := range plan.ReadOnly {
		t.limit(path, readRight)
	}
	for _, path := range plan.Pins {
		// A pinned directory is above a restricted path, so it cannot be moved as it is. A symlink needs its own limit.
		if _, err := os.Readlink(path); err == nil {
			t.limit(path, readRight)
		}
	}
	for _, path := range hidden { // Nothing in a hidden directory gets a rule.
		delete(t.perEntry, path)
	}
	return t
}

// limit leaves a path, and each directory above it, no more than the allowed rights.
func (t *ruleTree) limit(path string, allowed rights) {
	var st unix.Stat_t
	if fsys.Uninterrupted(func() error { return unix.Lstat(path, &st) }) == nil {
		t.restricted[fsys.Inode{Dev: st.Dev, Ino: st.Ino}] = true
	}
	for {
		current, known := t.limits[path]
		if !known {
			current = dirRights
		}
		t.limits[path] = current & allowed
		if path == "/" {
			return
		}
		path = filepath.Dir(path)
		t.perEntry[path] = true
	}
}

// addRules adds the rules for path and all below it. A path that has no limit of its own gets the inherited rights.
func (t *ruleTree) addRules(r ruleset, path string, inherited rights) error {
	allowed, limited := t.limits[path]
	if !limited {
		return r.allow(path, inherited, t.restricted)
	}
	var err error
	if allowed != 0 {
		err = r.allow(path, allowed, nil)
	}
	if !t.perEntry[path] {
		return err
	}
	if slices.Contains(t.readOnly, path) {
		inherited = readRight
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		err = errors.Join(err, t.addRules(r, filepath.Join(path, entry.Name()), inherited))
	}
	return err
}
