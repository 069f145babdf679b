// Package git knows git: its arguments, where its repositories are, and how to run it.
package git

import (
	"cmp"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
)

// Locate returns the work tree around dir, and the main work tree of its repository.
// Outside a repository both are dir.
func Locate(dir string) (top, repository string) {
	dir, _ = fsys.Resolve(dir)
	top = cmp.Or(WorkTree(dir), dir)
	link, _ := fsys.Read(filepath.Join(top, ".git"))
	gitDir, linked := strings.CutPrefix(strings.TrimSpace(link), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(top, gitDir)
	}
	if gitDir, _ = fsys.Resolve(gitDir); linked && filepath.Base(filepath.Dir(gitDir)) == "worktrees" {
		return top, strings.TrimSuffix(filepath.Dir(filepath.Dir(gitDir)), "/.git")
	}
	return top, top
}

// WorkTree returns the top of the git work tree that holds dir, or "".
func WorkTree(dir string) string { return fsys.FindUp(dir, ".git") }
