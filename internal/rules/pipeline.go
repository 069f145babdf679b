package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// These functions follow a command's output through pipes and substitutions.

// filters pass on their input, or part of it.
const filters words.List = "cat tee head tail grep egrep rg sed awk cut tr sort uniq jq yq base64 xargs rev tac " +
	"xxd od fold column less more strings"

// unknownOutput is the text of a word that stands for output which the analysis cannot predict.
const unknownOutput = "$…"

// holdsOutput reports whether some command's unknown output is part of w.
func holdsOutput(w shell.Word) bool { return len(w.From) > 0 }

// isOutput reports whether w is nothing but what another command prints, as "$(ls)" is.
func isOutput(w shell.Word) bool { return holdsOutput(w) && w.Prefix() == "" && w.Suffix() == "" }

// consumers returns the commands that end up with the output of c, looking through filters.
// A filter whose own output is printed is among them, and so is tee, which keeps a copy.
func (x *check) consumers(c *shell.Command) []*shell.Command {
	if !c.Piped {
		return nil
	}
	var found []*shell.Command
	seen := map[*shell.Command]bool{}
	for queue := slices.Clone(x.readersOf(c)); len(queue) > 0; queue = queue[1:] {
		reader := queue[0]
		if seen[reader] {
			continue
		}
		seen[reader] = true
		// A launcher only hands its input to the command that it starts, which is a reader too.
		onlyLaunches := reader.Inner > 0 && !slices.ContainsFunc(reader.Own(), holdsOutput)
		if filters.Has(reader.Name) && reader.Piped && reader.Name != "tee" {
			queue = append(queue, x.readersOf(reader)...)
		} else if !onlyLaunches {
			found = append(found, reader)
		}
	}
	return found
}

// readersOf returns the commands that have the unknown output of c in an argument, a variable or their input.
func (x *check) readersOf(c *shell.Command) []*shell.Command {
	if x.readers == nil {
		x.readers = map[*shell.Command][]*shell.Command{}
		for _, reader := range x.script {
			for _, w := range slices.Concat(reader.Own(), reader.Env, []shell.Word{reader.Stdin}) {
				for _, from := range w.From {
					x.readers[from] = append(x.readers[from], reader)
				}
			}
		}
	}
	return x.readers[c]
}

// readersOfText returns the later commands, other than launchers, that have text in their input.
// The analysis passes on what echo and its like print as text, with no link to the command that printed it.
func (x *check) readersOfText(text string) []*shell.Command {
	var found []*shell.Command
	for _, c := range x.script[x.index+1:] {
		if c.Inner == 0 && strings.Contains(c.Stdin.Text, text) {
			found = append(found, c)
		}
	}
	return found
}

// upstream returns the commands, and those that feed them through pipes. It looks behind a command if passes says so.
func upstream(commands []*shell.Command, passes func(*shell.Command) bool) []*shell.Command {
	const most = 64
	all := slices.Clone(commands)
	for i := 0; i < len(all) && len(all) < most; i++ {
		if passes(all[i]) {
			all = append(all, all[i].PipedFrom...)
		}
	}
	return all
}

// lineSource returns the command some of whose lines of output w stands for, looking through filters that only
// select lines. It returns nil if there is none.
func lineSource(w shell.Word) *shell.Command {
	for len(w.From) == 1 && w.Prefix() == "" && strings.Trim(w.Suffix(), "/") == "" {
		c := w.From[0]
		if !words.List("sort uniq head tail grep egrep tac").Has(c.Name) {
			return c
		}
		w = c.Stdin
	}
	return nil
}

// findSource returns the find command whose results w stands for. The command is nil if there is none.
func findSource(w shell.Word) (shell.Find, *shell.Command) {
	if c := lineSource(w); c != nil && c.Name == "find" {
		return shell.ParseFind(c), c
	}
	return shell.Find{}, nil
}

// isAnswered reports whether the line feeds c its input, and so may say yes to each of its questions.
func isAnswered(c *shell.Command) bool { return len(c.PipedFrom) > 0 || c.Stdin.Text != "" }

// mentioned reports whether an earlier command of the line names path, and so may create it.
func (x *check) mentioned(path string) bool {
	base := filepath.Base(path)
	return x.earlier(func(c *shell.Command) bool {
		return c.Inner == 0 && (strings.Contains(c.Source, base) || strings.Contains(c.Output().Text, base))
	})
}
