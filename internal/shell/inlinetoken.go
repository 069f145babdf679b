package shell

import (
	"strings"
	"unicode/utf8"

	"guard/internal/programs"
)

// A token is a piece of an inline program: enough to tell calls from strings and comments.
type token struct {
	kind tokenKind
	text string // for a string, what is between the quotes
}

type tokenKind uint8

const (
	endOfCode tokenKind = iota
	punctuation
	identifier
	quoted
	template // Python's f"..."
	backticks
)

func (t token) is(punct string) bool { return t.kind == punctuation && t.text == punct }

func (t token) isName(name string) bool { return t.kind == identifier && t.text == name }

func (t token) isString() bool { return t.kind >= quoted }

// value returns a string's contents, unknown from the first interpolation on.
func (t token) value() string {
	text := t.text
	cutAt := func(opener string) {
		if before, _, found := strings.Cut(text, opener); found {
			text = before + unknown
		}
	}
	if t.kind == template || t.kind == backticks {
		cutAt("${") // JavaScript
	}
	cutAt("#{") // Ruby
	if t.kind == template {
		cutAt("{") // Python
	}
	return unescape(text)
}

// isNameByte reports whether b can be part of an identifier or a number.
func isNameByte(b byte) bool {
	lower := b | 0x20
	isLetter := 'a' <= lower && lower <= 'z'
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '_' || b >= utf8.RuneSelf
}

// tokenize splits source code into tokens, and drops its comments.
func tokenize(src string, lang *programs.Interpreter) []token {
	// Source code has about one token in this many bytes.
	const bytesPerToken = 4
	tokens := make([]token, 0, len(src)/bytesPerToken)
	for i := 0; i < len(src); {
		switch b := src[i]; {
		case b <= ' ':
			i++
		case b == lang.Comment[0] && startsComment(src, i, lang):
			line, _, _ := strings.Cut(src[i:], "\n")
			i += len(line)
		case b == '"' || b == '\'' || b == '`':
			t, n := stringToken(src[i:])
			// One or two letters right before the quote are a prefix, as in Python's rb"..." and f"...".
			if last := len(tokens) - 1; last >= 0 && isNameByte(src[i-1]) && len(tokens[last].text) <= 2 {
				if strings.Contains(tokens[last].text, "f") {
					t.kind = template
				}
				tokens = tokens[:last]
			}
			tokens, i = append(tokens, t), i+n
		case lang.BareCalls && (strings.HasPrefix(src[i:], "qx(") || strings.HasPrefix(src[i:], "%x(")):
			// These are Perl's and Ruby's other spellings of backticks.
			command, _, _ := strings.Cut(src[i+len("qx("):], ")")
			tokens, i = append(tokens, token{kind: backticks, text: command}), i+len("qx()")+len(command)
		case isNameByte(b):
			start := i
			for i < len(src) && isNameByte(src[i]) {
				i++
			}
			tokens = append(tokens, token{kind: identifier, text: src[start:i]})
		default:
			tokens, i = append(tokens, token{kind: punctuation, text: src[i : i+1]}), i+1
		}
	}
	return tokens
}

// startsComment reports whether a comment starts at src[i]. Perl's $# is a variable.
func startsComment(src string, i int, lang *programs.Interpreter) bool {
	return strings.HasPrefix(src[i:], lang.Comment) && !strings.HasSuffix(src[:i], "$")
}

// stringToken reads the string at the start of src, and returns its length with the quotes.
func stringToken(src string) (token, int) {
	kind, delim := quoted, src[:1]
	if delim == "`" {
		kind = backticks
	} else if strings.HasPrefix(src, `"""`) || strings.HasPrefix(src, "'''") {
		delim = src[:3]
	}
	for i := len(delim); i < len(src); i++ {
		switch {
		case src[i] == '\\':
			i++
		case src[i] == delim[0] && strings.HasPrefix(src[i:], delim):
			return token{kind: kind, text: src[len(delim):i]}, i + len(delim)
		case src[i] == '\n' && kind == quoted && len(delim) == 1:
			// This quote opens no string. It may be part of a regular expression,
			// and must not make the code after it look like a string.
			return token{kind: punctuation, text: src[:1]}, 1
		}
	}
	return token{kind: punctuation, text: src[:1]}, 1
}
