package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
)

// Tracked reports whether git's index has the file at path.
func Tracked(path string, run git.Runner) bool {
	repo := repositories{}.around(filepath.Dir(path))
	return repo.index != "" && len(trackedPaths(repo, run, path)) > 0
}

// trackedPaths returns the sorted absolute paths in a repository's index that are at or below path.
// If git fails there are none, so that more is protected and not less.
func trackedPaths(repo *repository, run git.Runner, path string) (paths []string) {
	out, _ := run.Output(repo.top, "--literal-pathspecs", "ls-files", "-z", "--", path)
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name != "" {
			paths = append(paths, join(repo.top, name))
		}
	}
	slices.Sort(paths)
	return paths
}

// denied returns the files and directories that the user's lists have, and of which git tracks nothing.
// A directory stands for all that is in it.
func (t *tree) denied() (found []policy.Match) {
	if len(t.policy.DenyLists()) == 0 {
		return nil
	}
	repos, indexes := repositories{}, map[*repository][]string{}
	isTracked := func(repo *repository, path string) bool {
		if _, listed := indexes[repo]; !listed && repo.index != "" {
			indexes[repo] = trackedPaths(repo, t.git, repo.top)
		}
		paths := indexes[repo]
		_, isFile := slices.BinarySearch(paths, path)
		i, _ := slices.BinarySearch(paths, path+"/")
		return isFile || i < len(paths) && fsys.Within(paths[i], path)
	}
	hidden := map[string]bool{}
	for _, d := range t.visited { // A directory comes before what is in it.
		dirPath := d.path
		if len(hidden) > 0 && (hidden[dirPath] || hidden[filepath.Dir(dirPath)]) {
			hidden[dirPath] = true
			continue
		}
		for name := range names(d.denied) {
			path := join(dirPath, name)
			key := path + deniedSuffix
			v, known := t.old.verdicts[key]
			if !known || !repos.unchanged(v, dirPath) {
				repo := repos.around(dirPath)
				v = verdict{secret: !isTracked(repo, path), index: repo.index, indexStamp: repo.stamp}
				t.judged = true
			}
			t.new.verdicts[key] = v
			if m := t.policy.Denied(path, fsys.IsDir(path)); v.secret && m.Kind != policy.None {
				m.Dir, hidden[path] = d.id, true
				found = append(found, m)
			}
		}
	}
	return found
}

// deniedSuffix sets the verdict on whether git tracks a listed path apart from that on its content.
// No clean path ends in it.
const deniedSuffix = "/"

// withDenied adds what the user's lists have to the secret files that were found, with no path covered twice.
func withDenied(found, denied []policy.Match) []policy.Match {
	if len(denied) == 0 {
		return found
	}
	isDenied := map[string]bool{}
	for _, m := range denied {
		isDenied[m.Path] = true
	}
	found = slices.DeleteFunc(found, func(m policy.Match) bool {
		path := m.Path
		for !isDenied[path] && path != "/" {
			path = filepath.Dir(path)
		}
		return isDenied[path]
	})
	return append(found, denied...)
}
