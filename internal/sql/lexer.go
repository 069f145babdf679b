package sql

import "strings"

// A lexer splits a script into statements, and those into tokens.
type lexer struct {
	dialect Dialect
	stmt    tokens // the statement so far
	yield   func(tokens)
}

// split calls yield with the tokens of each statement that has any. The slice is reused.
func split(src string, d Dialect, yield func(tokens)) {
	l := lexer{dialect: d, yield: yield}
	src = strings.TrimPrefix(src, "\ufeff")
	for src != "" {
		src = src[l.next(src):]
	}
	l.endStatement()
}

// next reads the token, comment or separator at the start of src, and returns its length.
func (l *lexer) next(src string) int {
	switch b := src[0]; {
	case b <= ' ':
		return 1
	case b == ';':
		l.endStatement()
		return 1
	case l.dialect.startsLineComment(src), l.startsClientCommand(b):
		return lineLength(src)
	case b == '\\' && l.dialect != Mongo: // \g and \G send the statement.
		l.endStatement()
		return min(len(`\g`), len(src))
	case l.dialect == MySQL && strings.HasPrefix(src, "/*!"):
		// MySQL runs what such a comment holds, so only its opening and version number are skipped.
		return len(src) - len(strings.TrimLeft(src[len("/*!"):], "0123456789"))
	case strings.HasPrefix(src, "/*"):
		return lengthThrough(src, len("/*"), "*/")
	case b == '\'', b == '"', b == '`':
		return l.quoted(src)
	case l.dialect == Standard && dollarTag(src) != "":
		tag := dollarTag(src)
		n := lengthThrough(src, len(tag), tag)
		l.add(stringLiteral, strings.TrimSuffix(src[len(tag):n], tag))
		return n
	case isWordByte(b):
		return l.word(src)
	}
	l.add(punctuation, src[:1])
	return 1
}

func (l *lexer) add(kind tokenKind, text string) {
	l.stmt = append(l.stmt, token{kind: kind, text: text})
}

func (l *lexer) endStatement() {
	if len(l.stmt) > 0 {
		l.yield(l.stmt)
	}
	l.stmt = l.stmt[:0]
}

// startsClientCommand reports whether b starts one of a client's own commands, such as .mode or \connect.
// Those end with their line.
func (l *lexer) startsClientCommand(b byte) bool {
	betweenStatements := l.dialect != Mongo && len(l.stmt) == 0
	return betweenStatements && (b == '.' || b == '\\')
}

func (d Dialect) startsLineComment(src string) bool {
	if d == Mongo {
		return strings.HasPrefix(src, "//")
	}
	return strings.HasPrefix(src, "--") || d == MySQL && src[0] == '#'
}

// word reads the word at the start of src, and returns its length.
func (l *lexer) word(src string) int {
	n := wordLength(src)
	endsLine := n == len(src) || src[n] == '\n' || src[n] == '\r'
	if src[:n] == "GO" && endsLine && len(l.stmt) > 0 { // sqlcmd's way to end a batch
		l.endStatement()
	} else {
		l.add(word, src[:n])
	}
	return n
}

// quoted reads the string or quoted name at the start of src, and returns its length.
// One that is not closed runs to the end.
func (l *lexer) quoted(src string) int {
	quote, kind := src[0], quotedName
	if quote == '\'' {
		kind = stringLiteral
	}
	backslashEscapes := l.dialect != Standard || l.stmt.last().is("E") // PostgreSQL's E'...'
	for i := 1; i < len(src); i++ {
		switch {
		case src[i] == '\\' && backslashEscapes:
			i++
		case src[i] != quote:
		case i+1 < len(src) && src[i+1] == quote: // A doubled quote stands for itself.
			i++
		default:
			l.add(kind, src[1:i])
			return i + 1
		}
	}
	l.add(kind, src[1:])
	return len(src)
}

// dollarTag returns the $tag$ that opens a PostgreSQL string at the start of src, or "".
func dollarTag(src string) string {
	if src[0] != '$' {
		return ""
	}
	end := 1 + wordLength(src[1:])
	if end < len(src) && src[end] == '$' {
		return src[:end+1]
	}
	return ""
}

// lineLength returns the length of the first line of src, without the CR or LF that ends it.
func lineLength(src string) int {
	if i := strings.IndexAny(src, "\r\n"); i >= 0 {
		return i
	}
	return len(src)
}

// lengthThrough returns the offset just past the first end at or after from, or the length of src.
func lengthThrough(src string, from int, end string) int {
	if i := strings.Index(src[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(src)
}

func wordLength(src string) int {
	n := 0
	for n < len(src) && isWordByte(src[n]) {
		n++
	}
	return n
}

// isWordByte accepts letters, digits, the underscore, and every byte of a character beyond ASCII.
func isWordByte(b byte) bool {
	switch {
	case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9':
		return true
	}
	return b == '_' || b >= 0x80
}
