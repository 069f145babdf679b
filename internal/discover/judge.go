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
	dirIDs := map[string]inode{}
	for _, d := range t.visited {
		for name := range names(d.files) {
			dirIDs[d.path] = d.id
			suspects = append(suspects, t.judgeFile(d.path, name, repos)...)
		}
	}
	for _, path := range committed(suspects, t.git) {
		v := t.new.verdicts[path]
		v.secret = false
		t.new.verdicts[path] = v
	}

	var found []policy.Match
	for path, v := range t.new.verdicts {
		if !v.secret {
			continue
		}
		dir := filepath.Dir(path)
		m := policy.ProjectFile(path, t.policy.Classify(filepath.Base(path)))
		m.Dir = dirIDs[dir]
		found = append(found, m)
		if t.project && !fsys.Within(t.root, dir) { // The project and its parents cannot be moved.
			t.new.holders = append(t.new.holders, holder{path: dir, id: m.Dir})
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

// judgeFile records the verdict on a file's content. It returns the file if git has yet to say whether it is committed.
func (t *tree) judgeFile(dir, name string, repos repositories) []suspect {
	path := join(dir, name)
	if t.policy.Exempt(path) {
		return nil
	}
	_, now, err := t.identify(path)
	if err != nil && !os.IsPermission(err) {
		return nil // It is a symlink that leads nowhere.
	}
	old := t.old.verdicts[path]
	fileChanged := now == untrusted || old.stamp != now
	isHarmless := !old.secret && old.index == "" // Any other verdict depends on whether the file is committed.
	if !fileChanged && (isHarmless || repos.unchanged(old, dir)) {
		t.new.verdicts[path] = old
		return nil
	}

	t.judged = true
	class := t.policy.Classify(name)
	if class.IsDotenv() && fsys.IsPipe(path) { // A password manager serves it, and only it knows the content.
		t.new.verdicts[path] = verdict{secret: true, stamp: untrusted}
		return nil
	}
	content, err := fsys.Read(path)
	holdsSecret := content != "" && class.HoldsSecret(content)
	if err == nil && !holdsSecret && class != policy.Listed {
		t.new.verdicts[path] = verdict{stamp: now}
		return nil
	}
	repo := repos.around(dir)
	t.new.verdicts[path] = verdict{secret: true, stamp: now, index: repo.index, indexStamp: repo.stamp}
	if class == policy.Listed {
		return nil
	}
	return []suspect{{path: path, content: content, repo: repo}}
}
