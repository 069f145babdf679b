package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
)

// These are the rules about writes that leave a file with nothing of its own, and nothing new in its place.

// outputFiles checks each file that the current command's output replaces.
func (x *check) outputFiles() {
	c := x.cmd
	if c.Empties && c.Inner == 0 {
		x.outputFile(c.Into, true)
	}
	if c.Name == "tee" || c.Name == "sponge" {
		if f := (shell.Syntax{}).Parse(c.Own()); !f.Has("-a --append") {
			for _, w := range f.Operands {
				x.outputFile(w, c.Name == "tee") // sponge opens its file only when the input has ended.
			}
		}
	}
}

// outputFile checks one such file. emptiedFirst says that it is emptied as the pipeline starts.
func (x *check) outputFile(w shell.Word, emptiedFirst bool) {
	c := x.cmd
	path, known := c.Path(w)
	sources := []*shell.Command{c}
	if c.Name == "sponge" {
		sources = c.PipedFrom
	}
	if !known {
		x.writeStoredUnknown(w, sources)
	}
	if !known || fsys.Within(path, "/dev") {
		return
	}
	remember(&x.written, path, c)
	x.writeStored(path, storedFiles(sources))
	if c.Name == "cat" && len(c.Args) == 2 {
		x.copyStored(c.Args[1], path)
	}
	switch {
	case emptiedFirst && readsFile(c, path):
		x.overwrite(w, " would empty "+x.short(path)+" before it is read, and so lose ")
	case printsNothing(c):
		x.empty(w)
	}
}

// readsFile reports whether c, or a command that feeds it through a pipe, reads the file at path.
func readsFile(c *shell.Command, path string) bool {
	name := filepath.Base(path)
	for _, reader := range upstream([]*shell.Command{c}, func(*shell.Command) bool { return true }) {
		if !mentions(reader, name) {
			continue
		}
		for _, u := range uses(reader) {
			isRead := u.how == reads || u.how == searches || u.how == mayLoad
			if other, _ := reader.Path(u.path); isRead && other == path {
				return true
			}
		}
	}
	return false
}

// printsNothing reports whether c is a bare redirection, or is sure to print no more than white space.
func printsNothing(c *shell.Command) bool {
	switch c.Name {
	case "":
		return strings.HasPrefix(c.Source, ">")
	case "cat", "tee":
		isNull := func(w shell.Word) bool { return w.Text == "/dev/null" }
		readsNull := func(r shell.Redirect) bool { return !r.Write && isNull(r.Path) }
		catsNull := c.Name == "cat" && len(c.Args) == 2 && isNull(c.Args[1])
		return catsNull || slices.ContainsFunc(c.Redirects, readsNull)
	}
	output := c.Output()
	return len(c.Redirects) > 0 && output.Known && strings.TrimSpace(output.Text) == ""
}

func (x *check) truncate() {
	f := programSyntax("truncate").Parse(x.cmd.Own())
	if size, _ := f.Value("-s --size"); size.Text == "0" {
		for _, w := range f.Operands {
			x.empty(w)
		}
	}
}

// empty checks the emptying of a file, which counts as rm -f does. If the line goes on to fill it, that is editing.
func (x *check) empty(w shell.Word) {
	path, known := x.cmd.Path(w)
	if !known || !fsys.IsFile(path) || x.scratch(path) {
		return
	}
	fills := func(c *shell.Command) bool {
		into, _ := c.Path(c.Into)
		return into == path && !printsNothing(c)
	}
	if !slices.ContainsFunc(x.script[x.index+1:], fills) {
		real, _ := fsys.Resolve(path)
		x.checkRemoval(removal{paths: []string{real}, byName: !isDatabase(real)})
	}
}

// overwrite checks a write that destroys a file's content. doing is as in [removal].
func (x *check) overwrite(w shell.Word, doing string) {
	path, known := x.cmd.Path(w)
	if known && !fsys.Within(path, "/dev") && exists(path) && !x.scratch(path) {
		real, _ := fsys.Resolve(path)
		x.checkRemoval(removal{paths: []string{real}, doing: doing})
	}
}
