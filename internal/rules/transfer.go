package rules

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// These are the rules about cp and mv. One file over another is editing, and passes. Several onto one name is a loss.

// A copyCall is the arguments of cp, mv or one of their like.
type copyCall struct {
	shell.Flags
	from    []shell.Word
	to      shell.Word
	intoDir bool
}

// parseCopy reads the arguments of c, whose flags have this syntax. It fails if there is no source or no target.
func parseCopy(syntax shell.Syntax, c *shell.Command) (call copyCall, ok bool) {
	call.Flags = syntax.Parse(c.Own())
	call.from = call.Operands
	if call.to, call.intoDir = call.Value("-t --target-directory"); call.intoDir {
		return call, true
	}
	last := len(call.Operands) - 1
	if last < 1 {
		return call, false
	}
	call.from, call.to = call.Operands[:last], call.Operands[last]
	path, known := c.Path(call.to)
	call.intoDir = known && fsys.IsDir(path)
	return call, true
}

// target returns the path that the source at from will have, if the call's target is at to.
func (call copyCall) target(from, to string) string {
	if call.intoDir || len(call.from) > 1 || strings.HasSuffix(call.to.Text, "/") {
		return filepath.Join(to, filepath.Base(from))
	}
	return to
}

// A transfer is a copy or a move of one file or directory.
type transfer struct{ from, to string }

// transfers returns what c, for which [isCopy] holds, is known to copy or move. It works that out once.
func (x *check) transfers(c *shell.Command) []transfer {
	list, isKnown := x.transferred[c]
	if isKnown {
		return list
	}
	if backupPrograms.Has(c.Name) {
		list = backups(c)
	} else {
		list = copies(c)
	}
	remember(&x.transferred, c, list)
	return list
}

// copies returns the transfers of cp or mv.
func copies(c *shell.Command) (list []transfer) {
	call, ok := parseCopy(programSyntax(c.Name), c)
	to, known := c.Path(call.to)
	if !ok || !known || fsys.Within(to, "/dev") || call.Has("-s --symbolic-link -n --no-clobber") {
		return nil
	}
	for _, w := range call.from {
		if from, known := c.Path(w); known {
			list = append(list, transfer{from: from, to: call.target(from, to)})
		}
	}
	return list
}

// copyOrMove checks cp and mv.
func (x *check) copyOrMove() {
	c := x.cmd
	moves := c.Name == "mv"
	if !moves && len(x.holdsStored)+len(x.moved) == 0 && !mentions(c, "/dev/") {
		return // Nothing below applies to this copy, and a script may have thousands.
	}
	call, ok := parseCopy(programSyntax(c.Name), c)
	if !ok {
		return
	}
	x.device(call.to)
	to, known := c.Path(call.to)
	declines := call.Has("-i --interactive") && !call.Has("-f --force") && !isAnswered(c)
	if !known || declines || call.Has("-n --no-clobber -b --backup") {
		return
	}
	for _, w := range call.from {
		from, known := c.Path(w)
		target := call.target(from, to)
		x.copyStored(w, target)
		if w.Pattern != "" { // It cannot be expanded before the move, so it is taken to cover all that was moved.
			x.forgetMoves(filepath.Dir(from))
		} else if !moves {
			delete(x.moved, from)
		}
		switch {
		case from == "/dev/null":
			x.empty(call.to)
		case !moves:
		case to == "/dev/null":
			x.overwrite(w, "")
		case known:
			x.moveOnto(from, target)
		case c.Repeats && !call.intoDir && !strings.HasSuffix(call.to.Text, "/"):
			x.moveUnknown(w, to)
		}
	}
}

// copyStored checks a copy of w, in case that holds one of git's versions of the target.
func (x *check) copyStored(w shell.Word, target string) {
	files := storedFiles(w.From)
	if path, known := x.cmd.Path(w); known && len(x.holdsStored) > 0 {
		real, _ := fsys.Resolve(path)
		files = x.holdsStored[real]
	}
	x.writeStored(target, files)
}

// moveOnto notes a move, and the file that it loses if an earlier move has put one at the same name.
// [check.movedOver] reports those together.
func (x *check) moveOnto(from, to string) {
	origin := cmp.Or(x.moved[from], x.beforeMoves(from))
	delete(x.moved, from)
	replaced := x.moved[to]
	remember(&x.moved, to, origin)
	if replaced == "" || replaced == origin || x.collisions >= maxCollisions {
		return
	}
	x.collisions++
	if fsys.IsFile(replaced) && !x.scratch(replaced) && !x.mayMakeOrUse(to) {
		x.replaced.paths = append(x.replaced.paths, realParent(replaced))
		x.replaced.doing = " would move several files onto the one name " + x.short(to) + ", and so lose "
		x.replacer = x.cmd
	}
}

// forgetMoves stops following the moves to path and to the directories around it, since the line takes files
// from there again.
func (x *check) forgetMoves(path string) {
	for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		delete(x.moved, path)
	}
}

// beforeMoves returns where the file at path is now, if the line moves a directory around it.
func (x *check) beforeMoves(path string) string {
	for dir := filepath.Dir(path); len(x.moved) > 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if origin, isMoved := x.moved[dir]; isMoved {
			return origin + path[len(dir):]
		}
	}
	return path
}

// maxCollisions bounds the moves onto a name that is taken which are looked into.
const maxCollisions = 200

// movedOver reports the files that later moves have replaced. It asks git once for a whole loop.
func (x *check) movedOver() {
	if x.replacer != nil {
		x.cmd = x.replacer
		x.replaced.doomed = []string{"/"} // The moves are the loss, so none of them counts as a copy.
		x.checkRemoval(x.replaced)
	}
}

// mayMakeOrUse reports whether an earlier command, other than mv, may make path a directory,
// or take the file from there.
func (x *check) mayMakeOrUse(path string) bool {
	const others words.List = "mv rm touch echo printf find"
	return x.earlier(func(c *shell.Command) bool {
		return c.Inner == 0 && !others.Has(c.Name) && mentions(c, filepath.Base(path))
	})
}

// moveUnknown checks a move, in a loop, of a file that is not known onto a name that is no directory.
func (x *check) moveUnknown(w shell.Word, to string) {
	usesIt := func(c *shell.Command) bool { return c.Repeats && mentions(c, filepath.Base(to)) }
	if !fsys.IsDir(filepath.Dir(to)) || x.mayMakeOrUse(to) || slices.ContainsFunc(x.script[x.index+1:], usesIt) {
		return
	}
	doing := " may move several files onto the one name " + x.short(to)
	find, from := findSource(w)
	if from == nil {
		x.advise(FilesUnresolved, x.it()+doing+", which is no directory", "Make the directory first.")
		return
	}
	find.Roots = slices.DeleteFunc(find.Roots, func(root shell.Word) bool {
		path, _ := from.Path(root)
		return !exists(path)
	})
	if words.List("-inum -quit").HasAny(shell.Texts(from.Args)) {
		return // It finds one file.
	}
	find.Filtered = true // This keeps a search of the home directory from counting as its removal.
	for _, r := range x.foundRemovals(find, from, false) {
		r.doing, r.spared = doing+", and so lose all but one of ", 1
		x.checkRemoval(r)
	}
}

// movedTo returns the original paths of the files that the line has moved to a path that satisfies f.
func (x *check) movedTo(f func(path string) bool) (origins []string) {
	for to, origin := range x.moved {
		if f(to) && exists(origin) {
			origins = append(origins, realParent(origin))
		}
	}
	slices.Sort(origins)
	return origins
}
