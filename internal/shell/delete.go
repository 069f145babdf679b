package shell

import (
	"slices"
	"strings"

	"guard/internal/git"
)

// A Deletion is what a command deletes. The rules weigh it, and the grants find the secret files in it.
// At most one of Targets, Find and Worktrees is set.
type Deletion struct {
	// Targets are the operands of rm and its like.
	Targets []Word
	// Find is a find command with -delete.
	Find *Find
	// Worktrees are the absolute paths that git worktree remove deletes. One that is not known is empty.
	Worktrees []string

	Recursive bool // directories go with their content
	Force     bool // the command's own safety checks are off
	// Certain is set if guard knows the command well enough to say that every file it covers will be unlinked,
	// and nothing more done to it. Only then may guard remove such a file on the command's behalf.
	Certain bool
}

// Deletion returns what c deletes. It is the zero value for a command that deletes nothing.
func (c *Command) Deletion() Deletion {
	switch name, _, _ := strings.Cut(c.Name, "."); name {
	case "rm", "grm", "srm":
		f := Syntax{Long: "--recursive --force --interactive --help --version"}.Parse(c.Own())
		if f.Has("--help --version") {
			return Deletion{}
		}
		return Deletion{
			Targets:   f.Operands,
			Recursive: f.Has("-r -R --recursive"),
			Force:     f.Has("-f --force"),
			Certain:   c.Name == "rm" && !asksFirst(f),
		}
	case "unlink":
		return Deletion{Targets: c.Own()}
	case "rimraf", "remove-item":
		return Deletion{Targets: Syntax{Whole: true}.Parse(c.Own()).Operands, Recursive: true}
	case "find":
		if find := ParseFind(c); find.Delete {
			// An option before the roots, such as -L, changes which files are reached.
			startsWithRoot := !strings.HasPrefix(c.Args[1].Text, "-")
			certain := c.Name == "find" && startsWithRoot && find.selectsEveryFile()
			return Deletion{Find: &find, Recursive: true, Force: true, Certain: certain}
		}
	case "git":
		// Most git commands are ruled out without the cost of parsing them.
		if !slices.ContainsFunc(c.Args, func(w Word) bool { return w.Text == "worktree" }) {
			break
		}
		if g := c.Git(); g != nil && g.RemovesWorktree() {
			return c.worktreeDeletion(g)
		}
	}
	return Deletion{}
}

// asksFirst reports whether rm will ask before it deletes. Without an answer it leaves the files, and still succeeds.
func asksFirst(f Flags) (asks bool) {
	for _, flag := range f.List {
		switch flag.Name {
		case "-f", "--force":
			asks = false
		case "-i", "-I", "--interactive":
			asks = flag.Value.Text != "never"
		}
	}
	return asks
}

// selectsEveryFile reports whether no test keeps a regular file below the roots from -delete.
func (f Find) selectsEveryFile() bool {
	for _, term := range f.terms {
		switch strings.Join(append([]string{term.name}, Texts(term.args)...), " ") {
		case "-delete", "-depth", "-mindepth 1", "-type f":
		default:
			return false
		}
	}
	return true
}

func (c *Command) worktreeDeletion(g *git.Command) Deletion {
	names := c.GitOperands(g)[1:]
	d := Deletion{Recursive: true, Force: g.Has("-f --force"), Certain: len(names) == 1} // git refuses several.
	for _, name := range names {
		d.Worktrees = append(d.Worktrees, c.worktreePath(g.Dir, name))
	}
	return d
}

// worktreePath finds a worktree as git does in dir: by the end of its path, and failing that at the path itself.
func (c *Command) worktreePath(dir string, name Word) string {
	if c.Remote {
		return ""
	}
	if dir != "" && name.Known {
		if path := git.WorktreeEndingIn(dir, name.Text); path != "" {
			return path
		}
	}
	path, _ := resolve(dir, name)
	return path
}
