// Package shell works out which simple commands a command line would run.
//
// Start with [Analyze]. It follows quoting, variables, braces, globs and cd,
// and sees through pipelines, substitutions, loops, functions, nested shells,
// launchers such as sudo and xargs, and the shell-outs of inline scripts.
// It lists directories to expand globs, and never runs anything.
//
// What only running could tell stays in a [Word] as an unknown part,
// which remembers the variable or the command that it came from.
//
// [Syntax] splits the arguments of a command into flags and operands.
// Which programs are launchers or interpreters is in package programs.
package shell

import (
	"iter"
	"path/filepath"
	"strings"
)

// Limits on the work that one command line can cause.
const (
	maxSource     = 4 << 20   // bytes of shell source
	maxDepth      = 24        // nested shells, functions and launchers
	maxCommands   = 20_000    // simple commands in all
	maxWords      = 200_000   // words in all, after expansion
	maxLookBack   = 1_000_000 // commands searched for what makes the directory of a cd
	maxDetours    = 16        // further analyses of a line whose directories are in doubt
	maxUnrolled   = 1_000     // commands after which loops are followed only once
	maxIterations = 64        // turns of one loop
	maxFields     = 4_096     // words that one word expands to
	maxGlobbed    = 50_000    // directory entries listed for globs
	maxValue      = 1 << 20   // bytes in a variable
)

// Options say where a command line starts.
type Options struct {
	// Dir is the absolute working directory.
	Dir string
	// Env looks up an inherited variable. Nil means that none is known.
	Env func(name string) (value string, ok bool)
	// Secret reports a variable whose value must stay out of the result.
	// It is treated as unknown. Secret may be nil.
	Secret func(name, value string) bool
	// Via is the command that runs this text, if another analysis found that: npm for a script in package.json.
	// The text follows the predecessors of Via, and has its variables.
	Via *Command
	// Params are the positional parameters from $0 on. Nil means that they are not known.
	Params []Word
}

// A Script is what a command line would run.
type Script struct {
	// Source is the command line as it was written, or the arguments with quotes.
	Source string
	// Commands are in order of execution. A launcher comes before what it launches.
	Commands []*Command
	// Truncated is set when a limit was reached, so that Commands is incomplete.
	Truncated bool

	choices []int               // how many directories there were, at each point that had several
	again   func(route) *Script // follows the same line along another route
}

// A Command is one simple command.
type Command struct {
	// Name is the program without its directory or ".exe", in lower case.
	// It is empty for bare redirections and for those of a compound command.
	Name string
	// Args holds the program as it was written, then its arguments.
	Args []Word
	// Env holds the NAME=VALUE words set for this command alone.
	Env []Word
	// Dir is the absolute working directory, or empty if it is not known. See also [Script.Detours].
	Dir string
	// Redirects lists the files that the shell, or an inline script, opens.
	Redirects []Redirect
	// Stdin is the text of a here-document or a pipe, as far as it is known.
	Stdin Word
	// Piped is set when the output goes to a pipe or a substitution.
	Piped bool
	// Into is the file that the output goes to, if any.
	Into Word
	// Empties is set when the shell empties Into before the command starts, as ">" does and ">>" does not.
	Empties bool
	// PipedFrom lists the commands that write to this one's input through a pipe, and so run at the same time.
	PipedFrom []*Command
	// Calls lists what the command's inline code does to stored data.
	Calls []Call
	// Via is the launcher, shell or interpreter that starts this command, if any.
	Via *Command
	// Inner is the index in Args at which the command or code that this one runs begins,
	// or 0 if there is none.
	Inner int
	// Remote is set when the command runs on another host or in a container.
	Remote bool
	// Guessed is set when the text did not parse and was only split into words.
	Guessed bool
	// Repeats is set when the command may run more often than Script lists it, as under find -exec.
	Repeats bool
	// Conditional is set when the command runs only if a test or another command comes out one way.
	Conditional bool
	// Source is the command as it was written.
	Source string

	index      int    // its place in [Script.Commands]
	output     string // what it prints, with marks for unknown parts
	isReliable bool   // see [analyzer.isReliable]

	ran, passed step // the command as a step before later ones
}

// A Redirect is a file opened for a command.
type Redirect struct {
	Path   Word
	Write  bool
	Append bool
}

// Analyze returns the commands that the command line src would run.
func Analyze(src string, opts Options) *Script {
	return analyze(opts, route{}, func(a *analyzer, sc scope) {
		a.script(src, sc)
		a.Source = src
	})
}

// AnalyzeArgs is like [Analyze] for a command that is already split into words.
func AnalyzeArgs(argv []string, opts Options) *Script {
	return analyze(opts, route{}, func(a *analyzer, sc scope) {
		a.run(&Command{Args: Literals(argv), Source: strings.Join(argv, " ")}, sc)
		a.Source = strings.TrimPrefix(quoteAll(Literals(argv)), " ")
	})
}

// Tail returns what would run if the arguments of c from start on were a command that c launches.
func (c *Command) Tail(start int, opts Options) *Script {
	opts.Via = c
	return analyze(opts, route{}, func(a *analyzer, sc scope) {
		sc.remote = c.Remote
		a.exec(a.adopt(c.Args[start:]), nil, sc)
	})
}

// Own returns the arguments meant for the program itself:
// those after its name and before the command that it launches.
func (c *Command) Own() []Word {
	switch {
	case len(c.Args) == 0:
		return nil
	case c.Inner > 0:
		return c.Args[1:c.Inner]
	}
	return c.Args[1:]
}

// Launchers yields the commands that start c, the nearest first.
func (c *Command) Launchers() iter.Seq[*Command] {
	return func(yield func(*Command) bool) {
		for l := c.Via; l != nil && yield(l); l = l.Via {
		}
	}
}

// Path returns the clean absolute path that w names on this machine, if that is known.
func (c *Command) Path(w Word) (string, bool) {
	if c.Remote {
		return "", false
	}
	return resolve(c.Dir, w)
}

// resolve returns the clean absolute path that w names in dir. It fails if that depends on something unknown.
func resolve(dir string, w Word) (string, bool) {
	switch {
	case !w.Known || w.Text == "":
		return "", false
	case filepath.IsAbs(w.Text):
		return filepath.Clean(w.Text), true
	case dir == "":
		return "", false
	}
	return filepath.Join(dir, w.Text), true
}

// Output returns what the command prints, which is known for echo and its like.
func (c *Command) Output() Word { return newWord(c.output, nil) }

// programName returns the [Command.Name] of the command whose first word is w.
func programName(w Word) string {
	name := strings.ToLower(w.Text[strings.LastIndexByte(w.Text, '/')+1:])
	// zsh expands =ls to the path of ls.
	return strings.TrimPrefix(strings.TrimSuffix(name, ".exe"), "=")
}
