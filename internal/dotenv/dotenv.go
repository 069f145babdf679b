// Package dotenv reads .env files as people write them, and masks their secrets.
//
// Loaders disagree on the finer points, so the rule here is to err towards secrecy:
// a line that cannot be understood counts as a secret.
package dotenv

import (
	"strings"

	"guard/internal/secret"
)

// An Entry is one assignment, or one line that is not an assignment.
// Lead, Raw and Trail, joined over all entries, give the file back.
type Entry struct {
	Key   string // empty for a blank line, a comment or a line that was not understood
	Value string // without quotes

	Lead  string // up to the value: "export KEY = "
	Raw   string // the value as written, or the whole of a line that was not understood
	Trail string // spaces, a comment and the line ending
}

const (
	bom      = "\ufeff"
	pemBegin = "-----BEGIN"
	pemEnd   = "-----END"
)

// Parse splits text into entries. It cannot fail.
func Parse(text string) []Entry {
	var entries []Entry
	if rest, ok := strings.CutPrefix(text, bom); ok {
		entries, text = append(entries, Entry{Lead: bom}), rest
	}
	for text != "" {
		e := next(text)
		entries = append(entries, e)
		text = text[len(e.Lead)+len(e.Raw)+len(e.Trail):]
	}
	return entries
}

// next reads the entry that starts text.
func next(text string) Entry {
	line, ending := firstLine(text)
	if body := strings.TrimLeft(line, " \t"); body == "" || body[0] == '#' {
		return Entry{Trail: line + ending}
	}
	key, lead := keyOf(line)
	if key == "" {
		return Entry{Raw: line, Trail: ending}
	}
	e := Entry{Key: key, Lead: lead}
	rest := text[len(lead):]
	e.Raw, e.Value = quoted(rest)
	if e.Raw == "" {
		e.Raw = bare(rest)
		e.Value = e.Raw
	}
	line, ending = firstLine(rest[len(e.Raw):])
	e.Trail = line + ending
	return e
}

// firstLine returns the first line of text, and the LF, CRLF or CR that ends it.
func firstLine(text string) (line, ending string) {
	n := strings.IndexAny(text, "\r\n")
	switch {
	case n < 0:
		return text, ""
	case strings.HasPrefix(text[n:], "\r\n"):
		return text[:n], "\r\n"
	}
	return text[:n], text[n : n+1]
}

// keyOf returns the key that line assigns, and the line up to the value.
func keyOf(line string) (key, lead string) {
	before, after, ok := strings.Cut(line, "=")
	fields := strings.Fields(before)
	if len(fields) == 2 && fields[0] == "export" {
		fields = fields[1:]
	}
	if !ok || len(fields) != 1 || !ValidKey(fields[0]) {
		return "", ""
	}
	if strings.Trim(after, "= \t") == "" && mayBeBase64(fields[0]) {
		return "", ""
	}
	value := strings.TrimLeft(after, " \t")
	if strings.HasPrefix(value, "#") {
		value = after // The space is what makes it a comment.
	}
	return fields[0], line[:len(line)-len(value)]
}

// mayBeBase64 reports whether a key with no value could instead be the padded last line of a base64 block.
func mayBeBase64(key string) bool { return key != strings.ToUpper(key) && !strings.Contains(key, "_") }

// ValidKey reports whether some loader accepts key as a variable's name. A token is never one, so a key may be shown.
func ValidKey(key string) bool {
	for i, c := range key {
		mayFollow := isDigit(c) || c == '.' || c == '-'
		if !isLetter(c) && (i == 0 || !mayFollow) {
			return false
		}
	}
	return key != "" && !secret.HasToken(key)
}

// isLetter reports whether c may start a variable's name.
func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' }

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

// quoted reads a quoted value, which may span lines. It returns "" if text does not start with one.
func quoted(text string) (raw, value string) {
	if !startsQuoted(text) {
		return "", ""
	}
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case text[i] == quote:
			after := strings.TrimLeft(text[i+1:], " \t")
			if after != "" && !strings.ContainsAny(after[:1], "#\r\n") {
				continue // "a"b" is one value to some loaders.
			}
			value = strings.ReplaceAll(text[1:i], "\r\n", "\n")
			if quote == '"' {
				value = unescape(value)
			}
			return text[:i+1], value
		}
	}
	return text, text[1:] // Never closed: nobody can say where the secret ends.
}

func startsQuoted(text string) bool {
	return text != "" && strings.IndexByte("\"'`", text[0]) >= 0
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`).Replace(s)
}

// bare reads an unquoted value: up to a comment or the end of the line,
// and on through lines that a backslash or an open PEM block continues.
func bare(text string) string {
	line, _ := firstLine(text)
	if strings.HasPrefix(line, pemBegin) {
		end := strings.Index(text, pemEnd)
		if end < 0 {
			return text
		}
		line, _ = firstLine(text[end:])
		return text[:end+len(line)]
	}
	for i := 1; i < len(line); i++ {
		if line[i] == '#' && (line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimRight(line[:i], " \t")
		}
	}
	end := len(line)
	for strings.HasSuffix(line, `\`) && end < len(text) {
		_, ending := firstLine(text[end:])
		line, _ = firstLine(text[end+len(ending):])
		end += len(ending) + len(line)
	}
	return strings.TrimRight(text[:end], " \t")
}
