package sql

import "strings"

// A token is a word, a quoted name, a string or one punctuation mark.
type token struct {
	kind kind
	text string // without quotes
}

type kind uint8

const (
	word kind = iota + 1
	quotedName
	text
	mark
)

func (t token) is(s string) bool {
	return (t.kind == word || t.kind == mark) && strings.EqualFold(t.text, s)
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// split calls yield with the tokens of each statement. The slice is reused.
func split(src string, d Dialect, yield func([]token)) {
	var stmt []token
	flush := func() {
		if len(stmt) > 0 {
			yield(stmt)
		}
		stmt = stmt[:0]
	}
	for src = strings.TrimPrefix(src, "\ufeff"); src != ""; {
		b, n := src[0], 1
		switch {
		case b <= ' ':
		case b == ';':
			flush()
		case d.lineComment(src), d != Mongo && len(stmt) == 0 && (b == '.' || b == '\\'):
			// A client's own commands, such as .mode and \connect, end with their line too.
			n = through(src, 0, "\n")
			n = through(src[:n], 0, "\r")
		case d != Mongo && b == '\\':
			flush() // \g and \G
			n = min(2, len(src))
		case d == MySQL && strings.HasPrefix(src, "/*!"):
			// MySQL runs what such a comment holds.
			n = len(src) - len(strings.TrimLeft(src[3:], "0123456789"))
		case strings.HasPrefix(src, "/*"):
			n = through(src, 2, "*/")
		case b == '\'' || b == '"' || b == '`':
			escapes := d != Standard || len(stmt) > 0 && stmt[len(stmt)-1].is("E")
			var t token
			t, n = quoted(src, escapes)
			stmt = append(stmt, t)
		case d == Standard && dollarTag(src) != "":
			tag := dollarTag(src)
			n = through(src, len(tag), tag)
			stmt = append(stmt, token{text, strings.TrimSuffix(src[len(tag):n], tag)})
		case isWordByte(b):
			for n < len(src) && isWordByte(src[n]) {
				n++
			}
			if len(stmt) > 0 && src[:n] == "GO" && (n == len(src) || src[n] == '\n' || src[n] == '\r') {
				flush()
				break
			}
			stmt = append(stmt, token{word, src[:n]})
		default:
			stmt = append(stmt, token{mark, src[:1]})
		}
		src = src[n:]
	}
	flush()
}

func (d Dialect) lineComment(src string) bool {
	if d == Mongo {
		return strings.HasPrefix(src, "//")
	}
	return strings.HasPrefix(src, "--") || d == MySQL && src[0] == '#'
}

// through returns the offset just past the first end at or after from, or the length of src.
func through(src string, from int, end string) int {
	if i := strings.Index(src[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(src)
}

func quoted(src string, escapes bool) (token, int) {
	k := quotedName
	if src[0] == '\'' {
		k = text
	}
	for i := 1; i < len(src); i++ {
		switch {
		case src[i] == '\\' && escapes, src[i] == src[0] && i+1 < len(src) && src[i+1] == src[0]:
			i++
		case src[i] == src[0]:
			return token{k, src[1:i]}, i + 1
		}
	}
	return token{k, src[1:]}, len(src)
}

// dollarTag returns the $tag$ that opens a PostgreSQL string at the start of src.
func dollarTag(src string) string {
	if src[0] != '$' {
		return ""
	}
	n := 1
	for n < len(src) && isWordByte(src[n]) {
		n++
	}
	if n < len(src) && src[n] == '$' {
		return src[:n+1]
	}
	return ""
}

// render writes a statement on one line, with no comments and with its strings emptied.
func render(stmt []token) string {
	var b strings.Builder
	for i, t := range stmt {
		tight := t.kind == mark && strings.ContainsAny(t.text, ".,()") || i > 0 && (stmt[i-1].is(".") || stmt[i-1].is("(") || stmt[i-1].is("$"))
		if i > 0 && !tight {
			b.WriteByte(' ')
		}
		if t.kind == text {
			b.WriteString("''")
		} else {
			b.WriteString(t.text)
		}
	}
	return b.String()
}
