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

// HoldsSecret reports whether a file of this class, which [fsys.Read] gave as content, may hold a secret.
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
		return len(secret.Find(content)) > 0 || notText(content)
	case Data, Related:
		return dataHoldsSecret(content, c == Data)
	}
	// A login or a keystore is secret unless it is as good as empty.
	return strings.Trim(content, "\ufeff{}[] \t\r\n") != ""
}

// dataHoldsSecret judges the content of a data file. Any generated word counts as a secret
// only if named is set, which means that the name of the file says that it is full of them.
func dataHoldsSecret(content string, named bool) bool {
	// A program called "token" and a Keynote deck are not data.
	for _, magic := range [...]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "PK\x03\x04"} {
		if strings.HasPrefix(content, magic) {
			return false
		}
	}
	if notText(content) {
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
		if !isLabel(content[span.Start:span.End]) {
			return true
		}
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n,\"'", r) }
	return named && slices.ContainsFunc(strings.FieldsFunc(content, isSeparator), isBareKey)
}

// isBareKey reports whether a word looks like a key by itself: it is generated, but is not a UUID.
// A word in which [secret.Find] finds something has been judged already.
func isBareKey(word string) bool {
	isUUID := len(word) == len("00000000-0000-0000-0000-000000000000") && strings.Count(word, "-") == 4
	return !isUUID && len(secret.Find(word)) == 0 && secret.Suspect(word)
}

// isLabel reports whether a value reads like a label in a translation, or a reference such as color.primary.
func isLabel(value string) bool {
	if strings.ContainsAny(value, "0123456789") {
		return false
	}
	first, size := utf8.DecodeRuneInString(value)
	rest := value[size:]
	isPhrase := unicode.IsUpper(first) && (strings.Contains(rest, " ") || rest == strings.ToLower(rest))
	isReference := strings.Contains(value, ".") && value == strings.ToLower(value)
	return isPhrase || isReference
}

// notText reports whether content is raw key bytes, or text in an encoding that hides its secrets.
func notText(content string) bool {
	return strings.Contains(content, "\x00") || len(content) <= fsys.MaxFile && !utf8.ValidString(content)
}
