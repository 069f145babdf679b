package rules

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/words"
)

// A loss counts what a command would destroy that exists nowhere else.
type loss struct {
	changed, untracked int
	ignored            int // secret or data files that git ignores
	outside            int // files in no repository
	commits, stashes   int
	incomplete         bool     // counting stopped early
	examples           []string // the first few files

	someKept, someNotKept bool // guard may keep a copy of some of it; it may not of some
}

// addFile counts a file in counter, which is one of l's fields.
// A file that the agent has made itself in this session does not count, unless git tracks it.
func (x *check) addFile(l *loss, counter *int, path string) {
	const maxExamples = 3
	uncommitted := counter == &l.changed || counter == &l.untracked
	if agentsOwn := x.foresee(l, path, uncommitted); agentsOwn && counter != &l.changed {
		return
	}
	*counter++
	if len(l.examples) < maxExamples {
		l.examples = append(l.examples, x.short(path))
	}
}

func (l loss) files() int { return l.changed + l.untracked + l.ignored + l.outside }

// String completes the sentence "COMMAND would lose ...". It is empty if nothing is lost.
func (l loss) String() string {
	var parts []string
	mention := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, count(n, noun))
		}
	}
	mention(l.changed, "changed file")
	mention(l.untracked, "untracked file")
	mention(l.ignored, "ignored secret or data file")
	mention(l.outside, "file")
	mention(l.commits, "unpushed commit")
	mention(l.stashes, "stashed change")
	if l.incomplete {
		if len(parts) == 0 {
			return "files that guard could not count"
		}
		parts = append(parts, "possibly more")
	}
	text := strings.Join(parts, ", ")
	if len(l.examples) == 0 {
		return text
	}
	text += ": " + strings.Join(l.examples, ", ")
	if l.files() > len(l.examples) {
		text += " and others"
	}
	return text
}

// A removal is a set of paths that are about to go.
type removal struct {
	paths   []string // these exist, and are free of symlinks
	selects selector
	// byName is set if the command names each file. That is deliberate, so only changes to tracked files count.
	byName bool
	// doomed lists further places that go, whether or not they exist yet. A copy in one of them saves nothing.
	doomed []string
	// spared is how many of the files survive, if it is not known which.
	spared int
	// doing stands between the command and the loss in the reason. If it is empty, that is " would lose ".
	doing string
}

// A selector says which of the files at and below a removal's paths go. Nil selects them all.
type selector func(path string, isDir bool) bool

func (s selector) includes(path string, isDir bool) bool { return s == nil || s(path, isDir) }

// countLoss counts what a removal would lose. If git fails, it returns what it has counted so far.
func (x *check) countLoss(r removal) (loss, error) {
	var l loss
	pathspecs := map[string][]string{} // by the top of their work tree
	saved := x.copied(x.earlierEvents(), slices.Concat(r.paths, r.doomed))
	for _, path := range r.paths {
		if withinAny(path, saved) {
			continue
		}
		top := git.WorkTree(path)
		if !r.byName {
			if err := x.addUnlisted(&l, path, top, r.selects); err != nil {
				return l, err
			}
		}
		if top != "" && !fsys.Within(path, filepath.Join(top, ".git")) {
			pathspecs[top] = append(pathspecs[top], ":(literal)"+path)
		}
	}
	for top, specs := range pathspecs {
		entries, err := x.entriesAtRisk(r, top, specs)
		if err != nil {
			return l, err
		}
		for _, e := range entries {
			for _, part := range r.partsOf(e) {
				if r.selects.includes(part.Path, part.IsDir) && !withinAny(part.Path, saved) {
					x.addEntry(&l, part, top)
				}
			}
		}
	}
	return l, nil
}

// entriesAtRisk returns the entries, among the pathspecs in the work tree top, of which git will have no copy
// when the removal starts. It marks each change to a tracked file as a modification.
func (x *check) entriesAtRisk(r removal, top string, pathspecs []string) (entries []git.Entry, err error) {
	if r.selects == nil && slices.Contains(r.paths, top) {
		// The index and the stash go too, so nothing that the line has put there is safe.
		entries, err = x.repo(top).Status(git.Files, pathspecs...)
	} else {
		var status *replay
		status, err = x.status(x.repo(top), git.Files, pathspecs, slices.Concat(r.paths, r.doomed))
		for _, e := range status.selected(func(e git.Entry) bool { return x.isAtRisk(r, e) }) {
			entries = append(entries, e.original)
		}
	}
	for i := range entries {
		if entries[i].Staged() {
			entries[i].WorkTree = 'M'
		}
	}
	return entries, err
}

// isAtRisk reports whether a removal that covers an entry would lose it. The index keeps a copy of what is staged.
func (x *check) isAtRisk(r removal, e git.Entry) bool {
	switch {
	case e.Modified():
		return true
	case r.byName:
		return false
	case e.Untracked() && x.nesting.isTask:
		// A file that a task removes by its name, or by a pattern, is taken for the task's output.
		return r.selects == nil && !slices.Contains(r.paths, e.Path) || isDatabase(e.Path)
	}
	return e.Untracked() || e.Ignored()
}

// partsOf returns the parts of an entry that the removal takes.
// git lists an ignored directory as a whole, even when it is asked about paths within it.
func (r removal) partsOf(e git.Entry) []git.Entry {
	var parts []git.Entry
	if e.Ignored() && e.IsDir {
		for _, path := range r.paths {
			if fsys.Within(path, e.Path) {
				part := e
				part.Path = path
				parts = append(parts, part)
			}
		}
	}
	if len(parts) == 0 {
		return []git.Entry{e}
	}
	return parts
}

// addUnlisted counts what git status does not list at path: files in no repository, and a repository's own data.
// top is the work tree around path, or empty.
func (x *check) addUnlisted(l *loss, path, top string, selects selector) error {
	gitDir := filepath.Join(top, ".git")
	holdsHistory := func(path, name string) bool { return fsys.Within(path, filepath.Join(gitDir, name)) }
	switch {
	case top == "" && x.nesting.isTask && x.inProject(path) && !isDatabase(path):
		// Without git, nothing tells the task's output from the project's sources.
	case top == "":
		x.addTree(l, path, selects)
	case path == gitDir, path == top && selects == nil:
		return x.addHistory(l, top)
	case words.List("objects refs logs").Any(path, holdsHistory):
		x.addTree(l, path, selects)
	}
	return nil
}

// addEntry counts a path in the work tree top that is about to be removed.
func (x *check) addEntry(l *loss, e git.Entry, top string) {
	switch {
	case e.Modified():
		x.addChange(l, e.Path)
	case e.Untracked() && !x.duplicate(e.Path) && !x.buildOutput(e.Path, top):
		x.addFile(l, &l.untracked, e.Path)
	case !e.Ignored() || generated.Below(e.Path, top):
		// git has a copy, or a build makes another.
	case top == x.Policy.Home:
		// A repository of dotfiles ignores all of the user's documents.
		x.addTree(l, e.Path, nil)
	case x.holdsData(e.Path):
		x.addFile(l, &l.ignored, e.Path)
	}
}

// addChange counts a change to a tracked file, unless the next install makes it again.
func (x *check) addChange(l *loss, path string) {
	if !generated.LockFile(filepath.Base(path)) {
		x.addFile(l, &l.changed, path)
	}
}

// holdsData reports whether an ignored path holds something that no build makes again:
// a repository, a database, uploads, or the only copy of a secret.
func (x *check) holdsData(root string) bool {
	const dataDirs words.List = "data db database pgdata storage uploads media backup backups dumps volumes"
	isDataDir := dataDirs.Has(filepath.Base(root))
	found := false
	complete := walk(root, func(path string, d fs.DirEntry) {
		switch {
		case found:
		case d.Name() == ".git":
			found = true
		case d.Type().IsRegular():
			found = isDataDir || x.isDataFile(path)
		}
	})
	return found || isDataDir && !complete
}

// isDataFile reports whether a file is a database, or the only copy of a secret.
func (x *check) isDataFile(path string) bool {
	name := filepath.Base(path)
	if generated.Data(name) {
		return true
	}
	return x.Policy.Classify(name) != policy.Ordinary && x.judge(path).Kind != policy.None && !x.duplicate(path)
}

// addHistory counts the commits and stashes that only the repository at top has.
// A linked worktree, whose .git is a file, has none of its own.
func (x *check) addHistory(l *loss, top string) error {
	info, err := os.Lstat(filepath.Join(top, ".git"))
	if err != nil || !info.IsDir() {
		return err
	}
	commits, err := x.repo(top).Unpushed()
	if err != nil {
		return err
	}
	stashes, err := x.repo(top).Stashes()
	if commits+stashes > 0 {
		x.foresee(l, filepath.Join(top, ".git"), false)
	}
	l.commits += commits
	l.stashes += stashes
	return err
}

// addTree counts the files at and below root, of which git has no copy.
func (x *check) addTree(l *loss, root string, selects selector) {
	complete := walk(root, func(path string, d fs.DirEntry) {
		if d.Type().IsRegular() && selects.includes(path, false) {
			x.addFile(l, &l.outside, path)
		}
	})
	l.incomplete = l.incomplete || !complete
}

// maxWalk bounds the entries that one walk looks at.
const maxWalk = 2_000

// walk visits what is at and below root, except what is generated. It reports whether it saw everything.
func walk(root string, visit func(string, fs.DirEntry)) (complete bool) {
	seen := 0
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		seen++
		switch {
		case err != nil:
			return err
		case seen > maxWalk:
			return fs.SkipAll
		case path == root || !hasGeneratedName(path):
			visit(path, d)
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return err == nil && seen <= maxWalk
}
