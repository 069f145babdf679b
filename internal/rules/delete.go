package rules

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/git"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// A delete is judged in two steps. Where a target is may settle the matter, as for / or a temporary file.
// Otherwise loss.go counts what the target holds that exists nowhere else.

// A deleteMode is how a command removes a target.
type deleteMode struct {
	recursive, force bool
	filtered         bool // only some of the files below the target go
}

// deletion checks what the current command deletes. The rules for git see to worktrees.
func (x *check) deletion() {
	d := x.cmd.Deletion()
	if d.Find != nil {
		x.deleteFound(*d.Find, x.cmd, false)
		return
	}
	mode := deleteMode{recursive: d.Recursive, force: d.Force}
	swept, named := removal{}, removal{byName: true}
	for _, w := range d.Targets {
		if find, from := findSource(w); from != nil {
			x.deleteFound(find, from, d.Recursive)
			continue
		}
		if w.Text == "" || routineDelete(w, mode) {
			continue
		}
		if path, known := x.cmd.Path(w); known && d.Recursive {
			swept.doomed = append(swept.doomed, realParent(path))
			swept.paths = append(swept.paths, x.deleteMoved(path, mode)...)
		}
		path, countLoss := x.deleteTarget(x.cmd, w, mode)
		switch {
		case x.denied():
			return
		case countLoss && (w.Pattern != "" || d.Recursive || isDatabase(path)):
			swept.paths = append(swept.paths, path)
		case countLoss:
			named.paths = append(named.paths, path)
		}
	}
	x.checkRemoval(swept)
	x.checkRemoval(named)
}

// routineDelete reports whether one file is removed by its own name, which is deliberate and too common to question.
func routineDelete(w shell.Word, mode deleteMode) bool {
	oneFile := !mode.recursive && w.Pattern == "" && !isOutput(w)
	return oneFile && !mode.force && !systemFile(w.Text) && !isDatabase(w.Text)
}

// isDatabase reports whether path is named like a database other than a test's. Even its name is no sign
// that it can go, since the one who removes it rarely knows what it holds.
func isDatabase(path string) bool {
	const disposable words.List = "test tests testing tmp temp scratch cache"
	name := filepath.Base(path)
	return generated.Database(name) && !disposable.HasAny(secret.Words(name))
}

// deleteMoved returns the files whose loss has to be counted because the line has moved them into dir.
func (x *check) deleteMoved(dir string, mode deleteMode) (paths []string) {
	for _, origin := range x.movedTo(func(path string) bool { return fsys.Within(path, dir) }) {
		if fsys.Within(origin, dir) {
			continue // It is counted where it is now.
		}
		if path, countLoss := x.deleteTarget(x.cmd, shell.Literal(origin), mode); countLoss {
			paths = append(paths, path)
		}
	}
	return paths
}

// deleteTarget judges the delete of w, a word of c, by where it is.
// If that does not settle it, it returns the path, free of symlinks, and true.
func (x *check) deleteTarget(c *shell.Command, w shell.Word, mode deleteMode) (path string, countLoss bool) {
	path, known := c.Path(w)
	if !known {
		x.deleteUnseen(c, w, mode)
		return "", false
	}
	if strings.HasSuffix(w.Text, "/") || filepath.Base(w.Text) == "." { // These spellings follow a final symlink.
		path, _ = fsys.Resolve(path)
	} else {
		path = realParent(path)
	}
	emptied := path
	if filepath.Base(w.Pattern) == "*" {
		emptied = filepath.Dir(path)
	}
	if mode.recursive && !mode.filtered && x.vital(emptied) {
		x.report(FilesRuin, x.it()+" would delete everything in "+x.Policy.Short(emptied))
		return "", false
	}
	if x.scratch(path) {
		return "", false
	}
	info, err := os.Lstat(path)
	if err != nil {
		inMissingDir := !filepath.IsAbs(w.Text) && !exists(c.Dir)
		if mode.recursive && mode.force && !inMissingDir {
			x.deleteMissing(path)
		}
		return "", false
	}
	if info.Mode()&os.ModeSymlink != 0 || info.IsDir() && !mode.recursive {
		return "", false // A link has no content, and rm refuses a directory.
	}
	if info.IsDir() && !mode.filtered && !x.inProject(path) {
		if m, found := x.protectedBelow(path); found {
			x.change(m, m.Path, "remove")
			return "", false
		}
	}
	if git.WorkTree(path) == "" && x.generatedOutside(path) {
		return "", false
	}
	return path, true
}

// deleteMissing checks rm -rf on a path that does not exist. Near the root and far from the user's own files,
// such a path is probably not what its author thinks it is: a variable was empty, or a disk is not mounted.
func (x *check) deleteMissing(path string) {
	const nearRoot = 3 // elements
	home, _ := fsys.Resolve(x.Policy.Home)
	if x.inProject(path) || fsys.Within(path, home) || hasGeneratedName(path) || strings.Count(path, "/") > nearRoot {
		return
	}
	x.report(FilesUnresolved, x.it()+" would delete "+path+", which is outside the project and not there yet")
}

// deleteUnseen judges a target on another machine, or one that is not fully known.
func (x *check) deleteUnseen(c *shell.Command, w shell.Word, mode deleteMode) {
	text := filepath.Clean(w.Text)
	oneFile := !mode.recursive && !isOutput(w) && !systemFile(text)
	if oneFile || throwAway(c) {
		return
	}
	emptied := strings.TrimSuffix(text, "*")
	vital := filepath.Clean(emptied) == "~" || systemPath(filepath.Clean(emptied))
	switch {
	case vital && w.Known && !mode.filtered:
		x.report(FilesRuin, x.it()+" would delete everything in "+emptied)
	case strings.Contains(w.Text, ".."):
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text)
	case x.startsInScratch(c, w), belowTmpdir(w), looksGenerated(w):
		// The part that is known shows that it is disposable.
	case c.Remote:
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text+" on another machine or in a container")
	default:
		x.report(FilesUnresolved, x.it()+" would delete "+w.Text+", which is known only when it runs")
	}
}

// startsInScratch reports whether the known start of w, a word of c, leads into a temporary directory.
func (x *check) startsInScratch(c *shell.Command, w shell.Word) bool {
	start := w.Prefix()
	if start != "" && !filepath.IsAbs(start) && c.Dir != "" {
		start = c.Dir + "/" + start
	}
	const unknownPart = "x"
	return filepath.IsAbs(start) && x.scratch(filepath.Clean(start+unknownPart))
}

// belowTmpdir reports whether w is $TMPDIR/NAME, and would be no system directory if TMPDIR were empty.
func belowTmpdir(w shell.Word) bool {
	if !strings.HasPrefix(w.Text, "$TMPDIR/") || len(w.Vars) != 1 || w.Pattern != "" {
		return false
	}
	return !systemPath(strings.TrimPrefix(filepath.Clean(w.Text), "$TMPDIR"))
}

// looksGenerated reports whether a known end of w names build output, as in $dir/node_modules or dist/$name.
func looksGenerated(w shell.Word) bool {
	// "tmp" is such a name, but /tmp is no build's output.
	inTmp := strings.HasPrefix(filepath.Clean(w.Text), "/tmp")
	if !inTmp && generated.Below(strings.TrimPrefix(w.Suffix(), "/"), "/") {
		return true
	}
	return !w.Known && !filepath.IsAbs(w.Text) && generated.Below(w.Prefix(), "/")
}

// deleteFound checks the removal of what the find command c selects, with all below it if recursive is set.
func (x *check) deleteFound(find shell.Find, c *shell.Command, recursive bool) {
	for _, r := range x.foundRemovals(find, c, recursive) {
		x.checkRemoval(r)
	}
}

// foundRemovals returns that removal for each of find's roots whose place does not settle the matter.
func (x *check) foundRemovals(find shell.Find, c *shell.Command, recursive bool) (list []removal) {
	mayBeSource := func(name string) bool { return !generated.Below(name, "/") }
	if len(find.Names) > 0 && !slices.ContainsFunc(find.Names, mayBeSource) {
		return nil
	}
	for _, root := range find.Roots {
		path, countLoss := x.deleteTarget(c, root, deleteMode{recursive: true, force: true, filtered: find.Filtered})
		if !countLoss {
			continue
		}
		r := removal{paths: []string{path}}
		takesEveryFile := !find.Filtered && find.MayMatch(root.Text+"/file", false)
		if !takesEveryFile {
			r.selects = findSelector(find, c, root, recursive)
		}
		list = append(list, r)
	}
	return list
}

// findSelector selects the paths below root that find may match.
// If recursive is set, it also selects those in a directory that find may match.
func findSelector(find shell.Find, c *shell.Command, root shell.Word, recursive bool) selector {
	spelled, _ := c.Path(root)
	realRoot, _ := fsys.Resolve(spelled)
	return func(path string, isDir bool) bool {
		for fsys.Within(path, realRoot) {
			asPrinted := strings.TrimSuffix(root.Text, "/") + path[len(realRoot):]
			if find.MayMatch(asPrinted, isDir) {
				return true
			}
			if !recursive || path == "/" {
				break
			}
			path, isDir = filepath.Dir(path), true
		}
		return false
	}
}

// checkRemoval asks if a removal would lose something.
func (x *check) checkRemoval(r removal) {
	if len(r.paths) == 0 {
		return
	}
	l, err := x.countLoss(r)
	if r.byName && slices.ContainsFunc(r.paths, systemFile) {
		l.outside = len(r.paths)
	}
	if r.spared > 0 && l.files() <= r.spared {
		return
	}
	switch lost := x.describeLoss(l); {
	case lost != "":
		x.report(FilesDelete, x.it()+cmp.Or(r.doing, " would lose ")+lost)
	case err != nil && !r.byName:
		x.report(FilesUnresolved, x.it()+" would delete files, and git could not say whether it has them: "+err.Error())
	}
}
