package secret

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/words"
)

// This file has the judgements of text that is already suspected for where it stands.

// Confides reports whether a comment speaks of a secret and has a word that could be one,
// as in "the old password is sunshine77".
func Confides(comment string) bool {
	namesSecret := func(word string) bool { return wordClaim("the", word) == strongClaim }
	return alphanumeric(comment) && slices.ContainsFunc(Words(comment), namesSecret)
}

// Suspect reports whether text holds what [Find] finds, or any word that looks generated.
func Suspect(text string) bool {
	return len(Find(text)) > 0 || hasOpaque(text)
}

// HasBareKey reports whether a file of keys has a generated value under any name, or under none,
// as in {"weather": "KEY"}. Values that their names call IDs or hashes do not count.
func HasBareKey(text string) bool {
	const identifying words.List = "id ids key ref refs reference hash sha checksum digest integrity " +
		"commit rev revision version uuid guid fingerprint etag public address"
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r,\"'", r) }
	for line := range strings.Lines(text) {
		name := ""
		for field := range strings.FieldsFuncSeq(strings.TrimSpace(line), isSeparator) {
			if before, value, ok := strings.Cut(strings.TrimRight(field, "="), "="); ok {
				name, field = before, value
			}
			if isKey(field) && !identifying.Has(lastWord(name)) {
				return true
			}
			if letter.occursIn(field) {
				name = field
			}
		}
	}
	return false
}

// BareKeys returns the words of text that look generated, UUIDs among them. It leaves out the digests of images.
func BareKeys(text string) (keys []string) {
	for word := range base64URL.words(text) {
		if (isKey(word) && !mostlyWords(word) || isUUID(word)) && !strings.Contains(text, "sha256:"+word) {
			keys = append(keys, word)
		}
	}
	return keys
}

// isKey reports whether a word looks like a key by itself.
func isKey(word string) bool {
	return (base64Std | base64URL | dot).all(word) && hasOpaque(word) && generated(word) && !isIdentifier(word)
}

// IsLabel reports whether a value reads like a label in a translation, or a reference such as color.primary.
func IsLabel(value string) bool {
	first, size := utf8.DecodeRuneInString(value)
	rest := value[size:]
	if first >= utf8.RuneSelf || unicode.IsUpper(first) && strings.Contains(rest, " ") {
		return true
	}
	isWord := unicode.IsUpper(first) && !slices.ContainsFunc(Words(value), func(w string) bool { return len(w) < 3 })
	isReference := strings.Contains(value, ".") && value == strings.ToLower(value)
	return !digit.occursIn(value) && (isWord && !strings.ContainsAny(value, "!@#$%&*") || isReference)
}

// IsReference reports whether a value starts an expression that fetches the secret, and has no default of its own.
func IsReference(value string) bool {
	return words.List("${ $( {{ <%").Any(value, strings.HasPrefix) && !strings.Contains(value, ":")
}

// Narrow returns UTF-16 text, as Windows tools save it, with one byte for each character. It returns other text as it is.
// Keys and their names are ASCII, and dropping the zero bytes decodes that much.
func Narrow(text string) string {
	if !IsUTF16(text) {
		return text
	}
	text = strings.TrimPrefix(strings.TrimPrefix(text, "\xff\xfe"), "\xfe\xff")
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "?")
}

// IsUTF16 tells by its zero bytes whether text is UTF-16, where they are frequent but never come three in a row.
func IsUTF16(text string) bool {
	zeros := strings.Count(text, "\x00")
	hasBOM := strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
	return zeros > 0 && (hasBOM || zeros*3 > len(text)) && !strings.Contains(text, "\x00\x00\x00")
}

// RedactionMarks returns the whole marks in text, such as [guard-redacted:API_KEY], also where a backslash
// escapes their brackets. A pattern that stands for any mark is none.
func RedactionMarks(text string) (marks []string) {
	for {
		_, rest, found := strings.Cut(text, RedactionTag+":")
		if !found {
			return marks
		}
		text = rest
		name, _, closed := strings.Cut(rest[:min(len(rest), 2*longestName)], "]")
		if closed && !strings.ContainsAny(name, "\n[*+") {
			marks = append(marks, RedactionTag+":"+strings.TrimRight(name, `\`)+"]")
		}
	}
}
