package rules

import (
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/shell"
)

// Overwrite checks that text, written over the file at path, puts no mark of guard's where a secret was.
func (k *Checker) Overwrite(path, text string) Result {
	x := k.start("")
	x.subject = path
	x.standIn(path, text)
	return x.result()
}

func (x *check) standIn(path, text string) {
	if !secret.HasStandIn(text) {
		return
	}
	// A file that has a mark of its own is about guard. One with no secret has none to lose.
	old, _ := fsys.Read(path)
	if old == "" || secret.HasStandIn(old) {
		return
	}
	if secret.Suspect(old) || strings.Contains(text, secret.RedactionTag+":") {
		x.report(SecretStandIn, x.actor()+" would replace a secret in "+x.short(path)+" with guard's mark for it")
	}
}

// standIns is [Checker.Overwrite] for the ways in which a command writes text that it is given.
func (x *check) standIns() {
	c := x.cmd
	text := c.Stdin.Text + strings.Join(shell.Texts(c.Args), " ")
	var targets []shell.Word
	for _, r := range c.Redirects {
		if r.Write && !r.Append {
			targets = append(targets, r.Path)
		}
	}
	inPlace := func(w shell.Word) bool { return strings.HasPrefix(w.Text, "-i") || strings.HasPrefix(w.Text, "-pi") }
	teeOverwrites := c.Name == "tee" && !(shell.Syntax{}).Parse(c.Own()).Has("-a --append")
	editsInPlace := (c.Name == "sed" || c.Name == "perl") && slices.ContainsFunc(c.Own(), inPlace)
	if teeOverwrites || editsInPlace {
		targets = append(targets, c.Own()...)
	}
	for _, target := range targets {
		if path, ok := c.Path(target); ok {
			x.standIn(path, text)
		}
	}
}
