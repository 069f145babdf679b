package git

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
)

// This file finds repositories from what is on disk, without starting git.
// gitrepository-layout(5) describes the files that it reads.

// WorkTree returns the top of the work tree that holds dir, or "" if there is none.
// It does not resolve symlinks in dir.
func WorkTree(dir string) string { return fsys.FindUp(dir, ".git") }

// Dir returns the git directory of the work tree whose top is exactly top, or "" if top is no such place.
// That directory holds the work tree's HEAD and index. It is top/.git, except in a linked worktree
// or a submodule, where .git is a file that names it. Symlinks in the result are not resolved.
func Dir(top string) string {
	dotGit := filepath.Join(top, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		return dotGit
	}
	return cmp.Or(readPathFile(dotGit, "gitdir: "), dotGit)
}

// CommonDir returns the directory that holds the objects, refs and config for gitDir.
// It differs from gitDir only for a linked worktree.
func CommonDir(gitDir string) string {
	return cmp.Or(readPathFile(filepath.Join(gitDir, "commondir"), ""), gitDir)
}

// Locate returns the work tree around dir and the main work tree of its repository, with symlinks resolved.
// The two differ only in a linked worktree; if its repository is bare, the second is that repository.
// Outside a repository both are dir.
func Locate(dir string) (top, repository string) {
	dir, _ = fsys.Resolve(dir)
	top = cmp.Or(WorkTree(dir), dir)
	gitDir := readPathFile(filepath.Join(top, ".git"), "gitdir: ")
	if gitDir == "" {
		return top, top
	}
	// A linked worktree's git directory is COMMON/worktrees/NAME. A submodule's is not.
	gitDir, _ = fsys.Resolve(gitDir)
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
		return top, strings.TrimSuffix(filepath.Dir(parent), "/.git")
	}
	return top, top
}

// LinkedWorktrees returns the tops of the linked worktrees of the repository around dir.
// The main work tree is not among them, and they need not exist any more.
func LinkedWorktrees(dir string) []string {
	dir, _ = fsys.Resolve(dir)
	top := WorkTree(dir)
	gitDir := dir // A bare repository has no work tree.
	if top != "" {
		gitDir = cmp.Or(Dir(top), dir)
	}
	registry := filepath.Join(CommonDir(gitDir), "worktrees")
	entries, _ := fsys.List(registry, -1)
	var tops []string
	for _, e := range entries {
		if dotGit := readPathFile(filepath.Join(registry, e.Name(), "gitdir"), ""); dotGit != "" {
			tops = append(tops, filepath.Dir(dotGit))
		}
	}
	return tops
}

// WorktreeEndingIn returns the only linked worktree, of the repository around dir, whose path ends in the
// elements of name. It returns "" if there is none or several. git worktree tries this before it takes name as a path.
func WorktreeEndingIn(dir, name string) string {
	found := ""
	for _, top := range LinkedWorktrees(dir) {
		if !strings.HasSuffix(top, "/"+name) {
			continue
		}
		if found != "" {
			return ""
		}
		found = top
	}
	return found
}

// readPathFile returns the path that file holds after prefix, or "" if it holds none.
// A relative path starts from the file's directory.
func readPathFile(file, prefix string) string {
	text, _ := fsys.Read(file)
	path, ok := strings.CutPrefix(strings.TrimSpace(text), prefix)
	if !ok || path == "" {
		return ""
	}
	if filepath.IsAbs(path) {
		return path
	}
	// The directory is resolved first, because ".." leads out of a symlink's target.
	dir, _ := fsys.Resolve(filepath.Dir(file))
	return filepath.Join(dir, path)
}
