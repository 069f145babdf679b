package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// judge picks, from the files with suspect names, those that may hold a secret and are not committed.
func (t *tree) judge() []policy.Match {
	var suspects []suspect
	repos := repositories{}
	for dirPath, d := range t.new.dirs {
		for name := range names(d.files) {
			path := join(dirPath, name)
			if t.policy.Exempt(path) {
				continue
			}
			_, now, err := identify(path)
			if err != nil && !os.IsPermission(err) {
				continue // a symlink that leads nowhere
			}
			v := t.old.verdicts[path]
			fileChanged := now == untrusted || v.stamp != now
			if fileChanged || v.secret && !repos.unchanged(v, dirPath) {
				v, t.changed = verdict{stamp: now}, true
				content, err := fsys.Read(path)
				class := t.policy.Classify(name)
				holdsSecret := content != "" && class.HoldsSecret(content)
				v.secret = err != nil || holdsSecret || class == policy.Listed
				if v.secret {
					repo := repos.around(dirPath)
					v.index, v.indexStamp = repo.index, repo.stamp
					if class != policy.Listed {
						suspects = append(suspects, suspect{path: path, content: content, repo: repo})
					}
				}
			}
			t.new.verdicts[path] = v
		}
	}
	for _, path := range committed(suspects, t.git) {
		t.new.verdicts[path] = verdict{stamp: t.new.verdicts[path].stamp}
	}

	var found []policy.Match
	for path, v := range t.new.verdicts {
		if dir, name := filepath.Dir(path), filepath.Base(path); v.secret {
			m := policy.ProjectFile(path, t.policy.Classify(name))
			m.Dir = t.new.dirs[dir].id
			found = append(found, m)
			if t.project && !fsys.Within(t.root, dir) { // The project and its parents cannot be moved.
				t.new.holders = append(t.new.holders, holder{path: dir, id: t.new.dirs[dir].id})
			}
		}
	}
	found = withDenied(found, t.denied())
	for _, h := range t.closed {
		found = append(found, closedDir(h.path))
		t.new.holders = append(t.new.holders, h)
	}
	slices.SortFunc(t.new.holders, func(a, b holder) int { return strings.Compare(a.path, b.path) })
	t.new.holders = slices.Compact(t.new.holders)
	return found
}
