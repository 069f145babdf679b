package secret

import "strings"

// A cursor is a place in a text.
type cursor struct {
	text string
	at   int
}

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

// take moves past s if that comes next, and reports whether it did.
func (c *cursor) take(s string) bool {
	found := c.peek() == s[0] && strings.HasPrefix(c.text[c.at:], s) // The first test saves a call.
	if found {
		c.at += len(s)
	}
	return found
}

// takeWord moves past the run of a class that comes next, and returns it.
func (c *cursor) takeWord(of class) string {
	word := of.run(c.text[c.at:])
	c.at += len(word)
	return word
}

// noBreakSpace is what text that is copied from a page or a chat may have for a space.
const noBreakSpace = "\u00a0"

// skipBlanks moves past spaces, tabs and a terminal's colour codes, and reports whether there were any.
func (c *cursor) skipBlanks() bool {
	for from := c.at; ; c.at++ {
		switch c.peek() {
		case ' ', '\t':
		case 0xc2:
			if !strings.HasPrefix(c.text[c.at:], noBreakSpace) {
				return c.at > from
			}
			c.at++
		case '\x1b':
			n := strings.IndexByte(c.text[c.at:], 'm')
			c.at += max(0, n)
		default:
			return c.at > from
		}
	}
}

// skipQuotes moves past what closes a name: quotes, which may be escaped, and the bracket of an index.
func (c *cursor) skipQuotes() (quoted bool) {
	for b := c.peek(); isQuote(b) || b == '\\' || b == ']'; b = c.peek() {
		quoted = quoted || isQuote(b)
		c.at++
	}
	return quoted
}

func isQuote(b byte) bool { return b == '"' || b == '\'' || b == '`' }

// skipLineBreak moves to the text of the next line, if only the end of this one comes first.
// It passes over what a tool has put in front: a line number, grep's file name, or the sign of a diff.
func (c *cursor) skipLineBreak() bool {
	if !c.take("\n") && !c.take("\r\n") {
		return false
	}
	c.skipBlanks()
	margin := (nameClass | base64Sign).run(c.text[c.at:])
	rest := cursor{text: c.text, at: c.at + len(margin)}
	if rest.take(":") {
		margin += ":" + rest.takeWord(digit)
		rest.take(":")
	}
	isNumber := digit.all(strings.TrimRight(margin, ":-+"))
	isFile := strings.ContainsAny(margin, "./") && strings.IndexByte(":-0123456789", margin[len(margin)-1]) >= 0
	if (isNumber || isFile) && rest.skipBlanks() {
		c.at = rest.at
	}
	return true
}

// takeOpeningQuote moves past the start of a string, and returns what ends it, or "" if no string starts here.
func (c *cursor) takeOpeningQuote() string {
	switch { // Word processors and chats curl the quotes.
	case c.take("“"):
		return "”"
	case c.take("‘"):
		return "’"
	}
	s := *c
	// A string may be the first of a list, or have a prefix or a conversion: ["", b"", @"", []byte(""), SecretStr("").
	s.take("[]")
	word := s.takeWord(letter | atSign)
	if !s.take("(") && !s.take("[") && len(word) > 1 {
		return ""
	}
	from := s.at
	s.takeWord(backslash)
	if !isQuote(s.peek()) {
		return ""
	}
	c.at = s.at + 1
	if mark := c.text[s.at:c.at]; from == s.at && strings.HasPrefix(c.text[c.at:], mark+mark) {
		c.at += 2 // Python's and TOML's three quotes
	}
	return c.text[from:c.at]
}
