package claude

import (
	"strings"

	"guard/internal/callerline"
	"guard/internal/shell"
)

// guard puts one line before a command (package callerline) and leaves the rest untouched, so that the user's
// permission rules go on matching. The line's own two commands have rules of their own (see wiring.go).

// CallerFlag is [callerline.Flag].
const CallerFlag = callerline.Flag

// ConfirmFlag is the flag of guard hook that fails unless the user was asked with the nonce that follows it.
const ConfirmFlag = "--confirm"

func confirmCommand(program string) string { return shell.Quote(program) + " hook " + ConfirmFlag }

// Line is what the guard at program puts before a command.
func Line(program string) string { return callerline.Line{Program: program}.String() }

// approvedLine is [Line] for a command that runs only after the user's Yes.
func approvedLine(program, nonce string) string {
	return callerline.Line{Program: program, Nonce: nonce}.String()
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

// CutLine is [callerline.Cut].
func CutLine(command string) (rest, nonce string) { return callerline.Cut(command) }
