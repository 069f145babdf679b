package discover

import (
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// maxInodeSearch is how long guard looks for a directory that has gone. It may simply have been deleted.
const maxInodeSearch = time.Second

// follow visits the directories that held a secret last time and that the walk did not reach.
// A confined command cannot move a secret file, but it can move the directory around one.
func (t *tree) follow() error {
	lost := map[inode]bool{}
	var paths []string
	for _, h := range t.old.holders {
		if id, _, err := identify(h.path); id == h.id || os.IsPermission(err) {
			paths = append(paths, h.path)
		} else {
			lost[h.id] = true
		}
	}
	if len(lost) > 0 {
		for _, d := range t.visited {
			if lost[d.id] {
				delete(lost, d.id)
				paths = append(paths, d.path)
			}
		}
		paths = append(paths, findByInode(lost, t.root, t.policy.Home)...)
	}
	for _, path := range paths {
		d := t.listing.at(path)
		// If the directory could not be listed last time, nothing below it is known yet.
		if !d.visited && d.number > 0 && d.files == "" {
			if err := t.walk([]*dir{d}); err != nil {
				return err
			}
		}
		t.visit(d)
		// Its owner can open it again, so it is hidden whole.
		if !d.closed || d.files != "" {
			continue
		}
		if id, _, err := identify(path); err == nil {
			t.closed = append(t.closed, holder{path: path, id: id})
		}
	}
	return nil
}

// findByInode looks for directories by inode, shallow and near places first.
// If it misses some, it adds the user's own closed directories, in which they could be.
func findByInode(lost map[inode]bool, root, home string) (found []string) {
	var closed []string
	devices := map[uint64]bool{}
	for id := range lost {
		devices[id.Dev] = true
	}
	queue := []string{root, "/tmp", "/var/tmp", os.TempDir(), home}
	for dir := root; dir != "/"; {
		dir = filepath.Dir(dir)
		queue = append(queue, dir)
	}
	seen := map[inode]bool{}
	deadline := time.Now().Add(maxInodeSearch)
	for ; len(queue) > 0 && len(lost) > 0 && time.Now().Before(deadline); queue = queue[1:] {
		id, _, err := identify(queue[0])
		if err != nil || seen[id] || !devices[id.Dev] { // A rename stays on its file system.
			continue
		}
		seen[id] = true
		if lost[id] {
			delete(lost, id)
			found = append(found, queue[0])
		}
		entries, err := fsys.List(queue[0], -1)
		if os.IsPermission(err) && isOwn(queue[0]) {
			closed = append(closed, queue[0])
		}
		for _, e := range entries {
			if path := join(queue[0], e.Name()); e.IsDir() && !system(path) {
				queue = append(queue, path)
			}
		}
	}
	if len(lost) > 0 {
		found = append(found, closed...)
	}
	return found
}

// isOwn reports whether this user owns path, and so could give it back its permissions.
func isOwn(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// Found describes a secret file that has turned up since the search.
func Found(path string, class policy.Class) policy.Match {
	m := policy.ProjectFile(path, class)
	m.Dir, _, _ = identify(filepath.Dir(path))
	return m
}

// inPlace reports whether a file that was found is still in the directory at its path.
func inPlace(m policy.Match) bool {
	id, _, err := identify(filepath.Dir(m.Path))
	return m.Dir == inode{} || id == m.Dir || os.IsPermission(err)
}

// Relocate returns found with the paths that its files have now, without those whose directory has gone.
func Relocate(p *policy.Policy, project string, found []policy.Match) []policy.Match {
	lost := map[inode]bool{}
	for _, m := range found {
		if !inPlace(m) {
			lost[m.Dir] = true
		}
	}
	if len(lost) == 0 {
		return found
	}
	var now []policy.Match
	moved := map[inode]string{}
	for _, dir := range findByInode(maps.Clone(lost), project, p.Home) {
		if id, _, _ := identify(dir); lost[id] {
			moved[id] = dir
		} else {
			now = append(now, closedDir(dir))
		}
	}
	for _, m := range found {
		if dir, ok := moved[m.Dir]; ok {
			m.Path = join(dir, filepath.Base(m.Path))
		} else if lost[m.Dir] {
			continue
		}
		now = append(now, m)
	}
	return now
}

func closedDir(path string) policy.Match {
	return policy.Match{Kind: policy.Project, Path: path, What: "a closed directory that may hold a secret file"}
}
