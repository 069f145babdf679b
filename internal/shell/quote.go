package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote makes s one word for bash and zsh.
func Quote(s string) string {
	// Quoting fails only for a NUL, which no path, argument or variable can hold.
	quoted, _ := syntax.Quote(strings.ReplaceAll(s, "\x00", ""), syntax.LangBash)
	return quoted
}

// QuotePath is like [Quote], but leaves a leading ~/ for the shell to expand.
func QuotePath(s string) string {
	if rest, ok := strings.CutPrefix(s, "~/"); ok {
		return "~/" + Quote(rest)
	}
	return Quote(s)
}
