package git

import (
	"slices"
	"strings"
)

// FilesRead returns the indexes in Args of the operands that may name a file whose content the command takes from
// the work tree or the index. A path that only selects among committed versions is not among them.
// isOnDisk tells a path from a revision where no "--" does.
func (c *Command) FilesRead(isOnDisk func(operand string) bool) []int {
	switch c.Sub {
	case "add", "stage":
		if c.Has("-n --dry-run") {
			return nil
		}
	case "diff":
		if !c.Has("--no-index") && (c.listsOnlyNames() || c.Revisions(isOnDisk) >= 2) {
			return nil
		}
	case "blame", "annotate":
		if c.Dash > 0 && c.namesCommit(c.Operands[c.Dash-1]) {
			return nil
		}
	case "grep":
		return c.filesSearched(isOnDisk)
	case "hash-object", "apply":
	default:
		return nil
	}
	return c.OperandIndex
}

// Revisions counts the revisions among the leading operands of git diff. A range such as A..B counts as two.
func (c *Command) Revisions(isOnDisk func(operand string) bool) (n int) {
	for i, operand := range c.Operands {
		if i == c.Dash || c.Dash < 0 && (isOnDisk(operand) || !mayBeRevision(operand)) {
			break
		}
		n++
		if strings.Contains(operand, "..") || strings.HasSuffix(operand, "^!") {
			n++
		}
	}
	return n
}

// mayBeRevision rules out what is plainly a pathspec: a glob, magic such as :!name, or a relative path.
func mayBeRevision(operand string) bool {
	isRelativePath := strings.HasPrefix(operand, "./") || strings.HasPrefix(operand, "../")
	return !isRelativePath && !strings.HasPrefix(operand, ":") && !strings.ContainsAny(operand, "*?[")
}

// namesCommit reports whether an operand of git blame is a revision, and not the value of an option such as -L.
func (c *Command) namesCommit(operand string) bool {
	before := c.Args[slices.Index(c.Args, operand)-1]
	return !strings.HasPrefix(before, "-") && !c.Has("--contents")
}

// listsOnlyNames reports whether git diff prints nothing of what the files hold.
func (c *Command) listsOnlyNames() bool {
	const (
		summaries = "--stat --numstat --shortstat --name-only --name-status --summary --quiet"
		patches   = "-p -u --patch -U --unified --patch-with-stat --patch-with-raw --word-diff --binary -W"
	)
	return c.Has(summaries) && !c.Has(patches)
}

// filesSearched is [Command.FilesRead] for git grep, whose operands are a pattern, then commits, then paths.
func (c *Command) filesSearched(isOnDisk func(operand string) bool) []int {
	first := 1
	if c.Has("-e -f") {
		first = 0
	}
	if first >= len(c.Operands) {
		return nil
	}
	operand := c.Operands[first]
	searchesCommit := c.Dash > first || c.Dash < 0 && mayBeRevision(operand) && !isOnDisk(operand)
	if searchesCommit && !c.Has("--no-index") {
		return nil
	}
	return c.OperandIndex[first:]
}
