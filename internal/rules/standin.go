package rules

import (
	"math"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// Marks checks that text, put into the file at path, has no mark of guard's that stands for a secret.
// blind says that the text replaces content which the call does not spell out.
func (k *Checker) Marks(path, text string, blind bool) Result {
	x := k.start("")
	x.subject = path
	x.standIn(path, text, blind)
	return x.result()
}

// MarksAnywhere checks that text, which a tool may put into any file, has no redaction mark.
func (k *Checker) MarksAnywhere(tool, text string) Result {
	x := k.start("")
	x.subject = tool
	x.markInUnknownFile(text)
	return x.result()
}

func (x *check) standIn(path, text string, blind bool) {
	if !secret.HasStandIn(text) || fsys.Within(path, "/dev") {
		return
	}
	old, _ := fsys.ReadUpTo(path, math.MaxInt64)
	isNew := func(mark string) bool { return !strings.Contains(old, mark) }
	switch {
	case slices.ContainsFunc(secret.RedactionMarks(text), isNew):
		// The secret may be another file's, which the agent is about to remove.
		x.report(SecretStandIn,
			x.actor()+" would write guard's mark for a secret into "+x.short(path)+", and not the secret")
	case blind && !secret.HasStandIn(old) && secret.Suspect(old): // A file that has a placeholder is about guard.
		x.report(SecretStandIn, x.actor()+" would replace a secret in "+x.short(path)+" with guard's mark for it")
	}
}

// standIns is [Checker.Marks] for a command. Marks exist only in what the agent is shown, so one reaches a file
// only if the agent types it. Any program may write what it is given, except those that are known not to.
func (x *check) standIns() {
	c := x.cmd
	text := c.Stdin.Text + strings.Join(shell.Texts(slices.Concat(c.Args, c.Env)), " ")
	if !secret.HasStandIn(text) || onlyQuotes(c) {
		return
	}
	for _, r := range c.Redirects {
		if r.Write {
			x.standInAt(r.Path, text, !r.Append)
		}
	}
	if c.Into.Text != "" { // The redirection may be that of a group or a loop round the command.
		x.standInAt(c.Into, text, false)
	}
	own := c.Own()
	switch edited := editedInPlace(c); {
	case c.Name == "tee":
		args := shell.Syntax{}.Parse(own)
		for _, w := range args.Operands {
			x.standInAt(w, text, !args.Has("-a --append"))
		}
	case len(edited) > 0:
		for _, path := range edited {
			x.standIn(path, text, true)
		}
	case programs.FindInterpreter(c.Name) != nil:
		x.markInUnknownFile(text)
	case c.Name == "" || x.launches(c):
		// The commands inside it are checked in their turn.
		x.markInUnknownFile(strings.Join(shell.Texts(own), " "))
	case !showing.Has(c.Name), hasInPlaceFlag(c), c.Piped && c.Output().Text == unknownOutput:
		x.markInUnknownFile(text)
	}
}

// onlyQuotes reports whether a mark in a command is what it looks for, or part of a message about it.
func onlyQuotes(c *shell.Command) bool {
	const searchers words.List = "grep egrep fgrep rg ag ack find test [ [["
	switch operands := (shell.Syntax{Values: "-C -c -R --repo"}).Parse(c.Own()); c.Name {
	case "git":
		return words.List("commit tag log grep diff show stash").Has(operands.Operand(0))
	case "gh", "glab":
		return words.List("issue pr mr search").Has(operands.Operand(0))
	case "guard":
		return operands.Operand(0) == "check"
	}
	return searchers.Has(c.Name)
}

// launches reports whether the analysis has found the commands that c starts.
func (x *check) launches(c *shell.Command) bool {
	return slices.ContainsFunc(x.script[x.index+1:], func(other *shell.Command) bool { return other.Via == c })
}

// hasInPlaceFlag reports whether a filter is told to write its result back into the files that it reads.
func hasInPlaceFlag(c *shell.Command) bool {
	return words.List("sed perl yq").Has(c.Name) && shell.Syntax{}.Parse(c.Own()).Has("-i --in-place --inplace")
}

// editedInPlace returns the files that a filter such as sed -i is about to change, as far as they are known.
func editedInPlace(c *shell.Command) (paths []string) {
	if !hasInPlaceFlag(c) {
		return nil
	}
	for _, w := range c.Own() {
		if path, ok := c.Path(w); ok && fsys.IsFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// standInAt checks text that the current command writes to the file that target names.
func (x *check) standInAt(target shell.Word, text string, blind bool) {
	if path, ok := x.cmd.Path(target); ok {
		x.standIn(path, text, blind)
	} else {
		x.markInUnknownFile(text)
	}
}

// markInUnknownFile objects to a redaction mark in text that may go to a file whose name guard cannot tell.
func (x *check) markInUnknownFile(text string) {
	if len(secret.RedactionMarks(text)) > 0 {
		x.report(SecretStandIn, x.actor()+" could store guard's mark for a secret, and not the secret")
	}
}
