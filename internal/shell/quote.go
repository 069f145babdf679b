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

// quote returns w as shell source, keeping its marks.
func quote(w Word) string {
	if q, err := syntax.Quote(w.raw, syntax.LangBash); err == nil {
		return q
	}
	return unknown
}

// quoteAll returns words as shell source, with a space before each.
func quoteAll(list []Word) string {
	var line strings.Builder
	for _, w := range list {
		line.WriteString(" " + quote(w))
	}
	return line.String()
}
