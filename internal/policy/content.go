package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/secret"
)

// HoldsSecret reports whether a file of this class, which [Read] gave as content, may hold a secret.
func (c Class) HoldsSecret(content string) bool {
	switch c {
	case Ordinary:
		return false
	case Listed:
		return true
	case Dotenv, Envrc:
		return len(content) > fsys.MaxFile || dotenv.HasSecret(content)
	case PEM:
		return strings.Contains(content, "PRIVATE KEY") || secret.HasToken(content)
	case Settings:
		return len(secret.Find(content)) > 0 || unreadable(content)
	case Data, Related:
		return dataHoldsSecret(content, c == Data)
	}
	return strings.Trim(content, "\ufeff{}[] \t\r\n") != ""
}

// dataHoldsSecret counts any generated word as a secret only if the file's name says that it is full of them.
func dataHoldsSecret(content string, named bool) bool {
	// A program called "token" and a Keynote deck are not data.
	for _, magic := range [...]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "PK\x03\x04"} {
		if strings.HasPrefix(content, magic) {
			return false
		}
	}
	if unreadable(content) {
		return true
	}
	content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff"))
	if strings.HasPrefix(content, "-----BEGIN") || strings.HasPrefix(content, "ssh-") {
		return PEM.HoldsSecret(content)
	}
	oneWord := !strings.ContainsAny(content, " \n{[<:")
	if oneWord && !secret.Placeholder(content) || secret.HasToken(content) {
		return true
	}
	for _, span := range secret.Find(content) {
		if !prose(content[span.Start:span.End]) {
			return true
		}
	}
	return named && slices.ContainsFunc(strings.FieldsFunc(content, func(r rune) bool { return strings.ContainsRune(" \t\r\n,\"'", r) }), func(word string) bool {
		const uuid = len("00000000-0000-0000-0000-000000000000")
		return len(secret.Find(word)) == 0 && secret.Suspect(word) && (len(word) != uuid || strings.Count(word, "-") != 4)
	})
}

// prose reports whether a value reads like a label in a translation, or a reference such as color.primary.
func prose(value string) bool {
	if strings.ContainsAny(value, "0123456789") {
		return false
	}
	first, size := utf8.DecodeRuneInString(value)
	return unicode.IsUpper(first) && (strings.Contains(value, " ") || value[size:] == strings.ToLower(value[size:])) ||
		strings.Contains(value, ".") && value == strings.ToLower(value)
}

// unreadable reports whether content is raw key bytes, or text in an encoding that hides its secrets.
func unreadable(content string) bool {
	return strings.Contains(content, "\x00") || len(content) <= fsys.MaxFile && !utf8.ValidString(content)
}
