package shell

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Git is a git command, split at its subcommand.
type Git struct {
	Sub  string
	Args []Word
	Dir  string // empty if the repository is not known
}

// Git reads git's own options. It returns false for any other command, and for a request for help.
func (c *Command) Git() (g Git, ok bool) {
	if c.Name != "git" {
		return g, false
	}
	f := GitSyntax().Parse(c.Args[1:])
	if len(f.Operands) == 0 || f.Has("-h --help --version") {
		return g, false
	}
	at := Command{Dir: c.Dir, Remote: c.Remote}
	for _, w := range f.Values("-C") {
		at.Dir, _ = at.Path(w)
	}
	moved := func(w Word) bool { return words.List("GIT_DIR= GIT_WORK_TREE=").Any(w.Text, strings.HasPrefix) }
	if f.Has("--git-dir --work-tree") || slices.ContainsFunc(c.Env, moved) {
		at.Dir = ""
	}
	return Git{f.Operand(0), f.Operands[1:], at.Dir}, true
}
