// Package term keeps other people's text from acting on a terminal.
package term

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s on one line, with control and invisible characters written as escapes.
func Safe(s string) string { return escape(s, "") }

// SafeLines is like [Safe], but keeps newlines and tabs.
func SafeLines(s string) string { return escape(s, "\n\t") }

// Message formats a message by the house rules: the program's name first, lower case, no final period.
// Its first line says what happened, and any others are hints.
func Message(text string) string {
	return "guard: " + strings.ReplaceAll(SafeLines(text), "\n", "\nguard: hint: ") + "\n"
}

func escape(s, keep string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r != utf8.RuneError && unicode.IsGraphic(r) || strings.ContainsRune(keep, r) {
			b.WriteString(s[:size])
		} else {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}
