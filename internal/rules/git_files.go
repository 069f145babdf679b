package rules

import (
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// gitFiles checks a command that replaces or removes one of the files in which git keeps a repository.
// delete.go sees to the removal of whole directories.
func (x *check) gitFiles() {
	c := x.cmd
	if !strings.Contains(c.Dir+"/", "/.git/") && !mentions(c, ".git/") {
		return
	}
	for _, u := range uses(c) {
		path, known := c.Path(u.path)
		if !known || !replacesOrRemoves(c, u) {
			continue
		}
		if what := gitRecord(path); what != "" && fsys.IsFile(path) && !x.scratch(path) {
			x.report(GitFiles, x.it()+" would replace or remove "+x.short(path)+", where git keeps "+what)
			return
		}
	}
}

// gitRecord says what git keeps at path. It returns "" for a file that git can do without or makes again,
// such as a lock, a hook or a remote-tracking branch. gitrepository-layout(5) lists the files.
func gitRecord(path string) string {
	_, name, inGitDir := strings.Cut(path, "/.git/")
	if rest, isLinked := strings.CutPrefix(name, "worktrees/"); isLinked {
		_, name = fsys.CutElement(rest)
		name = strings.TrimPrefix(name, "/")
	}
	isLeftover := strings.HasSuffix(name, ".lock") || strings.Contains(filepath.Base(name), "tmp_")
	switch {
	case !inGitDir || isLeftover:
	case name == "HEAD":
		return "the current branch"
	case name == "index":
		return "what is staged"
	case name == "config":
		return "the repository's remotes and settings"
	case words.List("packed-refs refs/heads refs/tags refs/stash refs/notes reftable").Any(name, fsys.Within):
		return "branches, tags and stashes"
	case fsys.Within(name, "logs"):
		return "the commits that branches and stashes had before"
	case fsys.Within(name, "objects") && !fsys.Within(name, "objects/info"):
		return "the history"
	}
	return ""
}

// mentions reports whether text is part of one of the arguments or redirections of c.
func mentions(c *shell.Command, text string) bool {
	for i := range c.Args {
		if strings.Contains(c.Args[i].Text, text) {
			return true
		}
	}
	for i := range c.Redirects {
		if strings.Contains(c.Redirects[i].Path.Text, text) {
			return true
		}
	}
	return false
}

// replacesOrRemoves reports whether u, one of the uses of c, keeps nothing of the file.
// Appending and editing keep some of it.
func replacesOrRemoves(c *shell.Command, u use) bool {
	for _, r := range c.Redirects {
		if r.Path.Text == u.path.Text && r.Write {
			return !r.Append
		}
	}
	switch c.Name {
	case "tee":
		return !shell.Syntax{}.Parse(c.Own()).Has("-a --append")
	case "truncate", "dd", "sponge":
		return u.how == writes
	}
	return u.how == seeds || u.how == removes
}
