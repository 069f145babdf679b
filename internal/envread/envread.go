// Package envread works out what a command line does with the text of an env file that it reads:
// whether a secret would come out of "cut -d= -f1 .env", or of "grep PORT .env | tail -1".
//
// It follows the file's masked text through a model of each text tool in the pipeline. It runs nothing, and never
// looks at a secret value, so its answer says nothing about one. A mistake in the model leaks nothing either:
// the commands that it lets through are shown the masked text, and not the file.
package envread

import (
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// An Outcome is what becomes of the secrets in a file that a command reads.
type Outcome uint8

const (
	// Exposed means that a secret may be printed, stored or sent, or that the model cannot tell.
	Exposed Outcome = iota
	// Dropped means that the pipeline leaves every secret out, so the masked text gives the same result.
	Dropped
	// Handed means that one secret is picked out and given to programs as an argument or a variable.
	// The line needs the real file, as it would for "source .env".
	Handed
)

// mark stands for a secret in the model. It is one character, so that no tool can cut it in two.
const mark = "\ue000"

// maxStages bounds the commands that one file's text is followed through.
const maxStages = 32

// Follow returns what becomes of the secrets in the env file at path, which the script's command c reads.
func Follow(s *shell.Script, c *shell.Command, path string) Outcome {
	if !IsTextTool(c) {
		return Exposed
	}
	content, err := fsys.Read(path)
	if err != nil {
		return Exposed
	}
	masked := dotenv.Mask(content, func(dotenv.Entry) string { return mark })
	f := flow{script: s}
	f.pass(c, strings.Split(strings.TrimSuffix(masked, "\n"), "\n"))
	switch {
	case f.exposed:
		return Exposed
	case f.handed:
		return Handed
	}
	return Dropped
}

// A flow is the way of one file's text through a script.
type flow struct {
	script          *shell.Script
	stages          int
	exposed, handed bool
}

// pass follows lines into the command c, and what is left of them into each command that gets its output.
func (f *flow) pass(c *shell.Command, lines []string) {
	f.stages++
	lines, isModelled := filter(c, lines)
	if !isModelled || f.stages > maxStages {
		f.exposed = true
		return
	}
	secrets := strings.Count(strings.Join(lines, ""), mark)
	if secrets == 0 {
		return
	}
	isFromC := func(w shell.Word) bool { return slices.Contains(w.From, c) }
	isUsed := false
	for _, next := range f.script.Commands {
		switch {
		case slices.ContainsFunc(next.Own(), isFromC), slices.ContainsFunc(next.Env, isFromC):
			f.handed = true
			f.exposed = f.exposed || secrets > 1 || printsArguments(next)
		case isFromC(next.Stdin):
			f.pass(next, lines)
		default:
			continue
		}
		isUsed = true
	}
	f.exposed = f.exposed || !isUsed || c.Into.Text != ""
}

// printsArguments reports whether c would only show or copy a value that it is handed.
func printsArguments(c *shell.Command) bool {
	const printers words.List = "echo printf print printenv"
	user := programs.FindFileUser(c.Name)
	readsFiles := user != nil && (user.Access == programs.Reads || user.Access == programs.Searches)
	return printers.Has(c.Name) || readsFiles
}
