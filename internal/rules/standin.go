package rules

import (
	"math"
	"slices"
	"strings"

	"guard/internal/fsys"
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

func (x *check) standIn(path, text string, blind bool) {
	if !secret.HasStandIn(text) || fsys.Within(path, "/dev") {
		return
	}
	old, _ := fsys.ReadUpTo(path, math.MaxInt64)
	isNew := func(mark string) bool { return !strings.Contains(old, mark) }
	switch {
	case slices.ContainsFunc(secret.RedactionMarks(text), isNew):
		// The secret may be another file's, which the agent is about to remove.
		x.report(SecretStandIn, x.actor()+" would write guard's mark for a secret into "+x.short(path)+", and not the secret")
	case blind && !secret.HasStandIn(old) && secret.Suspect(old): // A file that has a placeholder is about guard.
		x.report(SecretStandIn, x.actor()+" would replace a secret in "+x.short(path)+" with guard's mark for it")
	}
}

// standIns is [Checker.Marks] for the ways in which a command writes text that it is given.
func (x *check) standIns() {
	const (
		// A mark among the arguments of these is what they look for.
		searchers words.List = "grep egrep fgrep rg ag"
		// These write to files that only their input names.
		scripted words.List = "python python3 node ruby php deno bun patch apply_patch ed ex"
	)
	c := x.cmd
	text := c.Stdin.Text + strings.Join(shell.Texts(c.Args), " ")
	if searchers.Has(c.Name) || !secret.HasStandIn(text) {
		return
	}
	check := func(target shell.Word, blind bool) {
		if path, ok := c.Path(target); ok {
			x.standIn(path, text, blind)
		} else {
			x.markInUnknownFile(text)
		}
	}
	for _, r := range c.Redirects {
		if r.Write {
			check(r.Path, !r.Append)
		}
	}
	inPlace := func(w shell.Word) bool { return strings.HasPrefix(w.Text, "-i") || strings.HasPrefix(w.Text, "-pi") }
	switch own := c.Own(); {
	case c.Name == "tee":
		args := (shell.Syntax{}).Parse(own)
		for _, w := range own {
			if !strings.HasPrefix(w.Text, "-") {
				check(w, !args.Has("-a --append"))
			}
		}
	case (c.Name == "sed" || c.Name == "perl") && slices.ContainsFunc(own, inPlace):
		for _, w := range own {
			if path, ok := c.Path(w); ok && fsys.IsFile(path) {
				check(w, true)
			}
		}
	case scripted.Has(c.Name), c.Name == "git" && slices.Contains(shell.Texts(own), "apply"):
		x.markInUnknownFile(text)
	}
}

// markInUnknownFile objects to a redaction mark in text that goes to a file whose name guard cannot tell.
func (x *check) markInUnknownFile(text string) {
	if len(secret.RedactionMarks(text)) > 0 {
		x.report(SecretStandIn, x.actor()+" could write guard's mark for a secret into a file, and not the secret")
	}
}
