// Package callerline writes and recognises the line that guard's hook puts before an agent's command:
//
//	/path/to/guard exec --caller; exit
//
// guard exec --caller runs the calling shell's whole script again, confined, and the shell then exits with its status.
// The command itself stays as it is, so that the user's permission rules go on matching it.
// A command that needed a Yes has the nonce of its approval after the flag.
package callerline

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/shell"
)

// Flag is the flag of guard exec that the line uses.
const Flag = "--caller"

// A Line is one such line. Its zero fields give the form for Claude Code.
type Line struct {
	Program string // guard's path
	Nonce   string
	// Inline says that the command stands in the shell's script as it is. Claude Code alone quotes it, for an eval.
	// It is written as a space before the semicolon, which Gemini's rules need in any case.
	Inline bool
	// Prompts puts "--" before the nonce, which one of the agent's rules matches in order to ask the user.
	Prompts bool
}

// Command returns the start of the line, up to and with [Flag], which is what permission rules name.
func Command(program string) string { return shell.Quote(program) + " exec " + Flag }

func (l Line) String() string {
	text := Command(l.Program)
	if l.Prompts {
		text += " --"
	}
	if l.Nonce != "" {
		text += " " + l.Nonce
	}
	if l.Inline {
		text += " "
	}
	return text + "; exit"
}

// Parse reads a line that names any path to guard. It leaves [Line.Program] as it is written, with its quotes.
func Parse(text string) (l Line, ok bool) {
	call, exits := strings.CutSuffix(text, "; exit")
	program, after, isCall := strings.Cut(call, " exec "+Flag)
	if !exits || !isCall || !isOneWord(program) {
		return Line{}, false
	}
	l.Program = program
	after, l.Inline = strings.CutSuffix(after, " ")
	after, l.Prompts = strings.CutPrefix(after, " --")
	nonce, hasNonce := strings.CutPrefix(after, " ")
	l.Nonce = strings.TrimSpace(nonce)
	endsAtFlag := after == "" && !l.Prompts
	return l, endsAtFlag || hasNonce && isOneWord(nonce)
}

func isOneWord(s string) bool {
	n := 0
	for _, err := range syntax.NewParser().WordsSeq(strings.NewReader(s)) {
		if err != nil {
			return false
		}
		n++
	}
	return n == 1
}

// Cut returns a command without the lines of guard's that it starts with, and the first nonce in them.
func Cut(command string) (rest, nonce string) {
	for {
		first, rest, _ := strings.Cut(command, "\n")
		line, isLine := Parse(first)
		if !isLine {
			return command, nonce
		}
		command, nonce = rest, cmp.Or(nonce, line.Nonce)
	}
}

// Without returns a command that the agent typed without the copies of guard's line that it starts with.
// A typed nonce stays, for the rules to deny.
func Without(command string) string {
	if rest, nonce := Cut(command); nonce == "" {
		return rest
	}
	return command
}

// Key returns the text to which the approval of an inline command is bound. Agents trim a command as they see fit.
func Key(command string) string { return strings.Trim(command, " \t\r\n") }
