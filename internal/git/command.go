package git

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Command is a parsed git command line.
type Command struct {
	// Args are the arguments after "git", as they were given. Every index below refers to them.
	Args []string
	// Dir is the directory in which git works once it has applied -C. It is empty if that is not known.
	Dir string
	// Global are git's own options, which precede the subcommand.
	Global Options
	// Sub is the subcommand, or empty if there is none. Aliases are not expanded.
	Sub string
	// SubIndex is the index of the subcommand, or len(Args) if there is none.
	SubIndex int
	// Options are those of the subcommand.
	Options
	// Operands are the subcommand's other arguments. A second verb, as in "stash drop", is the first of them.
	Operands []string
	// OperandIndex holds the index of each operand.
	OperandIndex []int
	// Dash is the number of operands before "--", or -1 if there is no "--".
	Dash int

	optionsEnd int // the index after the last complete option of the subcommand
}

// An Option is one option and its value. A cluster such as -fd gives one Option for each letter.
type Option struct {
	// Name has its dashes, and is written out if it was abbreviated.
	Name string
	// Value is empty if there is none. It is always the end of the argument at Index.
	Value string
	// Index is that of the argument which holds the value, or else the option itself.
	Index int
}

// Options are options in the order in which they were given.
// Their methods take every spelling of an option, as in Has("-f --force").
type Options []Option

// Has reports whether one of the named options is given, and not undone by a later --no-NAME.
func (opts Options) Has(names words.List) bool {
	on := false
	for _, o := range opts {
		if names.Has(o.Name) {
			on = true
		} else if name, negated := strings.CutPrefix(o.Name, "--no-"); negated && names.Has("--"+name) {
			on = false
		}
	}
	return on
}

// Named returns each use of the named options.
func (opts Options) Named(names words.List) Options {
	var found Options
	for _, o := range opts {
		if names.Has(o.Name) {
			found = append(found, o)
		}
	}
	return found
}

// Value returns the value of the last of the named options, or "" if none is given.
func (opts Options) Value(names words.List) string {
	for _, o := range slices.Backward(opts) {
		if names.Has(o.Name) {
			return o.Value
		}
	}
	return ""
}

// Operand returns operand i, or "" if there are fewer.
func (c *Command) Operand(i int) string {
	if i < len(c.Operands) {
		return c.Operands[i]
	}
	return ""
}

// GlobalArgs returns the arguments before the subcommand.
// Another subcommand that is run with them, from the same directory, works on the same repository.
func (c *Command) GlobalArgs() []string { return slices.Clip(c.Args[:c.SubIndex]) }

// WithOptions returns a copy of Args with more options for the subcommand. They follow the options
// that it has, so they override them, and they precede any "--".
func (c *Command) WithOptions(options ...string) []string {
	return slices.Concat(c.Args[:c.optionsEnd], options, c.Args[c.optionsEnd:])
}

// Help reports whether the subcommand only prints its usage.
func (c *Command) Help() bool {
	return c.Has("--help") || c.Has("-h") && c.Sub != "grep" // grep -h leaves out file names.
}

// Relocated reports whether an option names the repository or work tree, so that Dir does not lead to it.
func (c *Command) Relocated() bool { return c.Global.Has("--git-dir --work-tree") }

// Remote returns the name or URL that a push or send-pack is told to send to, or "" for the default.
func (c *Command) Remote() string {
	if len(c.Operands) > 0 {
		return c.Operands[0]
	}
	return c.Value("--repo")
}

// OnlyComparesFiles reports whether the command opens a file of the work tree only to see if it differs from the index.
// git then takes a file that it cannot open for a changed one, and goes on.
func (c *Command) OnlyComparesFiles() bool {
	switch c.Sub {
	case "reset", "restore", "rm", "mv", "ls-files", "update-index":
		return true
	case "status":
		return !c.Has("-v --verbose")
	case "diff", "diff-files", "diff-index":
		return c.Has("--name-only --name-status --quiet")
	}
	return false
}

// RemovesWorktree reports whether the command is "git worktree remove".
func (c *Command) RemovesWorktree() bool {
	return c.Sub == "worktree" && c.Operand(0) == "remove" && !c.Help()
}
