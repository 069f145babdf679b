package shell

import "strings"

// A token is a piece of an inline program: enough to tell calls from strings and comments.
type token struct {
	kind tokenKind
	text string // for a string, what is between the quotes
}

type tokenKind uint8

const (
	punctuation tokenKind = iota + 1
	identifier
	quoted
	template // Python's f"..."
	backticks
)

func (t token) is(punct string) bool { return t.kind == punctuation && t.text == punct }

func (t token) isString() bool { return t.kind >= quoted }

// value returns a string's contents, unknown from the first interpolation on.
func (t token) value() string {
	text := t.text
	for _, open := range [...]string{"${", "#{", "{"} {
		if i := strings.Index(text, open); i >= 0 && (open == "#{" || t.kind == template || t.kind == backticks && open == "${") {
			text = text[:i] + unknown
		}
	}
	return unescape(text)
}

func isNameByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func tokenize(src string, lang *language) []token {
	// Source code has about one token in this many bytes.
	const bytesPerToken = 4
	tokens := make([]token, 0, len(src)/bytesPerToken)
	for i := 0; i < len(src); {
		switch b := src[i]; {
		case b <= ' ':
			i++
		case b == lang.comment[0] && strings.HasPrefix(src[i:], lang.comment) && (i == 0 || src[i-1] != '$'):
			line, _, _ := strings.Cut(src[i:], "\n")
			i += len(line)
		case b == '"' || b == '\'' || b == '`':
			t, n := stringToken(src[i:])
			if last := len(tokens) - 1; last >= 0 && isNameByte(src[i-1]) && len(tokens[last].text) <= 2 {
				if strings.Contains(tokens[last].text, "f") {
					t.kind = template
				}
				tokens = tokens[:last]
			}
			tokens, i = append(tokens, t), i+n
		case lang.bare && (strings.HasPrefix(src[i:], "qx(") || strings.HasPrefix(src[i:], "%x(")):
			command, _, _ := strings.Cut(src[i+len("qx("):], ")")
			tokens, i = append(tokens, token{backticks, command}), i+len("qx()")+len(command)
		case isNameByte(b):
			start := i
			for i < len(src) && isNameByte(src[i]) {
				i++
			}
			tokens = append(tokens, token{identifier, src[start:i]})
		default:
			tokens, i = append(tokens, token{punctuation, src[i : i+1]}), i+1
		}
	}
	return tokens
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
			return token{kind, src[len(delim):i]}, i + len(delim)
		case src[i] == '\n' && kind == quoted && len(delim) == 1:
			// A quote in a regular expression must not turn the rest inside out.
			return token{punctuation, src[:1]}, 1
		}
	}
	return token{punctuation, src[:1]}, 1
}
