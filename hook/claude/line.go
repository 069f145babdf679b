package claude

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/shell"
)

// guard puts one line before a command and leaves the rest untouched, so that the user's permission rules
// go on matching. The line's own two commands have rules of their own (see wiring.go).

// CallerFlag is the flag of guard exec that runs the calling shell's whole script again, confined.
const CallerFlag = "--caller"

// ConfirmFlag is the flag of guard hook that fails unless the user was asked with the nonce that follows it.
const ConfirmFlag = "--confirm"

func callerCommand(program string) string { return shell.Quote(program) + " exec " + CallerFlag }

func confirmCommand(program string) string { return shell.Quote(program) + " hook " + ConfirmFlag }

// Line is what the guard at program puts before a command.
func Line(program string) string { return callerCommand(program) + "; exit" }

// approvedLine is [Line] for a command that runs only after the user's Yes.
func approvedLine(program, nonce string) string {
	return callerCommand(program) + " " + nonce + "; exit"
}

// confirmLine is approvedLine for a guard that is installed as static only.
func confirmLine(program, nonce string) string {
	return confirmCommand(program) + " " + nonce + " || exit"
}

// confirmNonce returns the nonce of the confirmLine that a command starts with, or "".
func confirmNonce(command string) string {
	first, _, _ := strings.Cut(command, "\n")
	_, rest, _ := strings.Cut(first, " hook "+ConfirmFlag+" ")
	return strings.TrimSuffix(rest, " || exit")
}

// CutLine returns a command without the lines of guard's that it starts with, and the first nonce in them.
// The lines may name any path to guard.
func CutLine(command string) (rest, nonce string) {
	for {
		first, rest, _ := strings.Cut(command, "\n")
		argument, isLine := parseLine(first)
		if !isLine {
			return command, nonce
		}
		command, nonce = rest, cmp.Or(nonce, argument)
	}
}

// parseLine reports whether line is [Line] or approvedLine, and returns the nonce of the latter.
func parseLine(line string) (nonce string, ok bool) {
	call, exits := strings.CutSuffix(line, "; exit")
	program, after, isCall := strings.Cut(call, " exec "+CallerFlag)
	if !exits || !isCall || !isOneWord(program) {
		return "", false
	}
	nonce, hasNonce := strings.CutPrefix(after, " ")
	return strings.TrimSpace(nonce), after == "" || hasNonce && isOneWord(nonce)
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

// WithoutLine returns a command that the agent typed without the copies of [Line] that it starts with.
// A typed nonce stays, for the rules to deny.
func WithoutLine(command string) string {
	if rest, nonce := CutLine(command); nonce == "" {
		return rest
	}
	return command
}
