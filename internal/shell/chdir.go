package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/words"
)

// This file predicts whether a cd succeeds, and whether the commands that it depends on do.

// chdir follows cd and pushd.
func (a *analyzer) chdir(args []Word, sc scope) {
	var target Word
	switch f := (Syntax{}).Parse(args); {
	case len(f.Operands) == 0:
		target = a.variable("HOME", sc)
	case f.Operand(0) == "-":
		target = a.variable("OLDPWD", sc)
	default:
		target = f.Operands[0]
	}
	if sc.remote {
		return
	}
	st, from := sc.state, sc.state.dir
	to, _ := resolve(from, target)
	if len(to) > fsys.MaxPath {
		to = ""
	}
	if target.Known && target.Text == "" { // As with an empty variable in quotes, the shell stays where it is.
		to = from
	}
	st.place = place{dir: to}
	if to != "" && to != from {
		a.needDir(to, from, st)
	}
	if from != "" {
		st.set("OLDPWD", stringVar(from))
	}
}

// testDir follows a test of whether w is a directory.
func (a *analyzer) testDir(w Word, sc scope) {
	if path, known := resolve(sc.state.dir, w); known && !sc.remote {
		a.needDir(path, sc.state.dir, sc.state)
	}
}

// needDir makes the last command succeed if path is a directory by then, and otherwise fail in the directory from.
func (a *analyzer) needDir(path, from string, st *state) {
	mayExist, isSure := a.expectDir(path)
	st.cannotPass, st.failsIn = !mayExist, nil
	if !isSure {
		st.failsIn = []string{from}
	}
}

// expectDir says whether there will be a directory at path when the last command starts.
// A missing one may be made by any earlier command that names it.
func (a *analyzer) expectDir(path string) (mayExist, isSure bool) {
	const onlyLook words.List = "cd pushd test [ [[ ls echo"
	isDir := fsys.IsDir(path)
	mayExist = isDir
	name := filepath.Base(path)
	namesIt := func(w Word) bool { return strings.Contains(w.raw, name) }
	for _, c := range slices.Backward(a.Commands[:len(a.Commands)-1]) {
		if a.lookedBack++; a.lookedBack > maxLookBack {
			return true, isDir
		}
		isNamed := strings.Contains(c.output, name) || slices.ContainsFunc(c.Args, namesIt)
		switch {
		case !isNamed || c.Remote || onlyLook.Has(c.Name):
		case makesDir(c, path):
			return true, true
		case takesDir(c, path):
			return true, false
		default:
			mayExist = true
		}
	}
	return mayExist, isDir
}

// makesDir reports whether c can be relied on to leave a directory at path.
func makesDir(c *Command, path string) bool {
	if !c.isReliable {
		return false
	}
	operands := Syntax{}.Parse(c.Own()).Operands
	switch c.Name {
	case "mktemp":
		return strings.TrimSpace(c.output) == path
	case "mkdir", "git":
	case "cp":
		operands = operands[len(operands)-1:]
	default:
		return false
	}
	return slices.ContainsFunc(operands, func(w Word) bool {
		made, known := c.Path(w)
		return known && fsys.Within(made, path)
	})
}

// takesDir reports whether c may remove the directory at path, or move it away.
func takesDir(c *Command, path string) bool {
	if !words.List("rm rmdir mv").Has(c.Name) {
		return false
	}
	operands := Syntax{}.Parse(c.Own()).Operands
	if c.Name == "mv" && len(operands) > 0 {
		operands = operands[:len(operands)-1]
	}
	return slices.ContainsFunc(operands, func(w Word) bool {
		gone, known := c.Path(w)
		return known && fsys.Within(path, gone)
	})
}

// isReliable reports whether c fails so rarely that a cd after it and && is taken to run.
// These are the commands with which a line prepares a directory to work in.
func (a *analyzer) isReliable(c *Command) bool {
	switch c.Name {
	case "mkdir":
		f := Syntax{Values: "-m --mode"}.Parse(c.Own())
		return f.Has("-p --parents") || !slices.ContainsFunc(f.Operands, func(w Word) bool { return !a.canMake(c, w) })
	case "mktemp", "touch", "echo", "printf", "true", ":", "pwd", "set", "unset":
		return true
	case "git":
		return len(c.Args) > 1 && c.Args[1].Text == "init"
	case "rm":
		return Syntax{}.Parse(c.Own()).Has("-f --force")
	case "cp":
		if len(c.Args) != 4 || !words.List("-r -R -a -rp -Rp -pr -pR -rf -Rf").Has(c.Args[1].Text) {
			return false
		}
		source, _ := c.Path(c.Args[2])
		_, err := os.Lstat(source)
		return err == nil
	}
	return false
}

// canMake reports whether mkdir without -p will find w missing, and the directory above it there.
func (a *analyzer) canMake(c *Command, w Word) bool {
	path, known := c.Path(w)
	if !known {
		return false
	}
	_, hasParent := a.expectDir(filepath.Dir(path))
	_, isTaken := a.expectDir(path)
	return hasParent && !isTaken
}
