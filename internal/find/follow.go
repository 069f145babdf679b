package find

import (
	"os"
	"path/filepath"
	"time"

	"guard/internal/policy"
)

// maxChase is how long guard looks for a directory that has gone. It may simply have been deleted.
const maxChase = time.Second

// follow visits the directories that held a secret last time and that the walk did not reach.
// A confined command cannot move a secret file, but it can move the directory around one.
func (t *tree) follow() {
	lost := map[inode]bool{}
	for _, h := range t.old.holders {
		if d, ok := t.new.dirs[h.path]; ok && d.id == h.id {
			continue
		}
		if id, _, err := identify(h.path); id == h.id || os.IsPermission(err) {
			t.visit([]string{h.path})
		} else {
			lost[h.id] = true
		}
	}
	if len(lost) == 0 {
		return
	}
	for _, d := range t.new.dirs {
		delete(lost, d.id)
	}
	t.visit(chase(lost, t.root, t.policy.Home))
}

// chase looks for directories by inode, shallow and near places first.
func chase(lost map[inode]bool, root, home string) (found []string) {
	devices := map[uint64]bool{}
	for id := range lost {
		devices[id.dev] = true
	}
	queue := []string{root, "/tmp", "/var/tmp", os.TempDir(), home}
	for dir := root; dir != "/"; {
		dir = filepath.Dir(dir)
		queue = append(queue, dir)
	}
	seen := map[inode]bool{}
	for end := time.Now().Add(maxChase); len(queue) > 0 && len(lost) > 0 && time.Now().Before(end); queue = queue[1:] {
		id, _, err := identify(queue[0])
		if err != nil || seen[id] || !devices[id.dev] { // A rename stays on its file system.
			continue
		}
		seen[id] = true
		if lost[id] {
			delete(lost, id)
			found = append(found, queue[0])
		}
		entries, _ := policy.List(queue[0], -1)
		for _, e := range entries {
			if path := join(queue[0], e.Name()); e.IsDir() && !system(path) {
				queue = append(queue, path)
			}
		}
	}
	return found
}
