package hook

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// IsPlain reports whether a statement runs in the foreground, with so many redirections.
func IsPlain(stmt *syntax.Stmt, redirections int) bool {
	return !stmt.Negated && !stmt.Background && len(stmt.Redirs) == redirections
}

// LiteralWords returns the words of a plain, simple command, or nil if it is none or a shell would expand one.
func LiteralWords(stmt *syntax.Stmt, redirections int) (texts []string) {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) > 0 || !IsPlain(stmt, redirections) {
		return nil
	}
	for _, word := range call.Args {
		var text strings.Builder
		for i, part := range word.Parts {
			literal, isLiteral := literalPart(part)
			if !isLiteral || i == 0 && strings.HasPrefix(literal, "~") {
				return nil
			}
			text.WriteString(literal)
		}
		texts = append(texts, text.String())
	}
	return texts
}

// literalPart returns the text that a part of a word stands for, unless that takes expanding or unescaping.
func literalPart(part syntax.WordPart) (text string, ok bool) {
	switch part := part.(type) {
	case *syntax.Lit: // A tilde is expanded only at the start of a word or of a value, and not in HEAD~1.
		hasTilde := strings.Contains(part.Value, "=~") || strings.Contains(part.Value, ":~")
		return part.Value, !hasTilde && !strings.ContainsAny(part.Value, `\*?[{`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		text = (&syntax.Word{Parts: part.Parts}).Lit()
		hasEscape := strings.Contains(text, `\\`) || strings.Contains(text, `\"`) || strings.ContainsAny(text, "$`\n")
		return text, !part.Dollar && !hasEscape && (text != "" || len(part.Parts) == 0)
	}
	return "", false
}
