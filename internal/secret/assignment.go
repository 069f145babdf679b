package secret

import "strings"

// This file finds the value that goes with a name. It knows no language, only the few ways in which
// all of them join the two. Whether the value is a secret is for level.go to say.

// A link is how a value is joined to its name.
type link uint8

const (
	noLink   link = iota
	equals        // NAME=VALUE, NAME => VALUE, NAME := VALUE
	colon         // NAME: VALUE, or two cells of a table
	element       // <NAME>VALUE</NAME>
	paired        // name="NAME" value="VALUE", also on two lines
	argument      // f("NAME", "VALUE"), NAME("VALUE"), NAME || "VALUE"
	adjacent      // NAME VALUE, as in SQL or an option of a command
)

// An assignment is a name with a value. The zero value is none.
type assignment struct {
	name       string
	link       link
	start, end int    // of the value, without its quotes
	quoted     bool   // the value is all of a string
	spaced     bool   // white space comes before the value
	scheme     string // one of authSchemes, if it came before the value
}

const (
	longestName  = 128
	longestLink  = 320 // from the end of a name to its value
	longestValue = 4096
	nameClass    = base64URL | dot
)

// Context is how much text before a secret [Detect] may need to recognise it.
const Context = 1024

// authSchemes are the words that come before the secret in an Authorization header, in any letter case.
var authSchemes = [...]string{"bearer ", "basic ", "token ", "bot ", "apikey ", "api-key ", "key ", "ssws "}

// stemAt reports whether one of the stems of secret names starts at text[i].
func (t *prefixIndex) stemAt(text string, i int) bool {
	row := int(t.first[prefixHash(first3(text[i:]))])
	for row != 0 && row <= optionRow {
		row = int(t.after[row])
	}
	if row == 0 {
		return false
	}
	stem := &stems[row-optionRow-1]
	end := i + len(stem.text)
	if end > len(text) || stem.whole && end < len(text) && letter.has(text[end]) {
		return false
	}
	return strings.EqualFold(text[i:end], stem.text)
}

// assignmentAt returns the assignment to the name that text[i] is in, and where that name ends.
func assignmentAt(text string, i int) (a assignment, nameEnd int) {
	nameEnd = i + len(nameClass.run(text[i:]))
	if nameEnd == len(text) || strings.IndexByte(");/[}*", text[nameEnd]) >= 0 && !strings.HasPrefix(text[nameEnd:], ") ") {
		return assignment{}, nameEnd // No link starts so, and in code many names end so.
	}
	start := i - len(nameClass.runBack(text[max(0, i-longestName):i]))
	if nameEnd-start > longestName {
		return assignment{}, nameEnd
	}
	if start > 0 && start < i && text[start-1] == '\\' {
		start++ // the n of \n
	}
	c := cursor{text: text[:min(len(text), nameEnd+longestLink)], at: nameEnd}
	a = assignment{name: text[start:nameEnd], link: paired}
	if pair := c; pair.skipToPairedValue() {
		c = pair
	} else if a.link = c.readLink(); a.link == noLink {
		return assignment{}, nameEnd
	}
	if !a.readValue(text, c) {
		return assignment{}, nameEnd
	}
	return a, nameEnd
}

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

// skipBlanks moves past spaces, tabs and a terminal's colour codes, and reports whether there were any.
func (c *cursor) skipBlanks() bool {
	for from := c.at; ; c.at++ {
		switch c.peek() {
		case ' ', '\t':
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

// skipToPairedValue moves from the end of a name to a value that has a field of its own:
//
//	name: NAME        <key>NAME</key>           variable "NAME" {
//	value: VALUE      <string>VALUE</string>      default = "VALUE"
//
// A declared type, as in NAME: string = "VALUE", is read in the same way.
func (c *cursor) skipToPairedValue() bool {
	for {
		switch b := c.peek(); b {
		case '"', '\'', '\\', ',', ':', '{', '>', ' ', '\t', '&':
			c.at++
			continue
		case '\r', '\n':
			if !c.skipLineBreak() {
				return false
			}
			continue
		case '<':
			c.at++
			if c.take("/") {
				c.takeWord(letter)
			}
			continue
		}
		switch c.takeWord(letter) {
		case "value", "Value", "ParameterValue", "default", "defaultValue", "result", "string", "String", "str":
			link := c.readLink()
			return link == equals || link == colon || link == element
		case "type", "Type", "description", "sensitive", "null":
			end := strings.IndexByte(c.text[c.at:], '\n')
			if end < 0 {
				return false
			}
			c.at += end
		default:
			return false
		}
	}
}

// readLink moves past what follows a name, up to its value.
func (c *cursor) readLink() link {
	quoted := c.skipQuotes()
	spaced := c.skipBlanks()
	switch c.peek() { // Nearly every link is one of these two, so they are told apart at once.
	case ':':
		c.at++
		if c.take("=") {
			return equals
		}
		if c.take(":") {
			return noLink
		}
		c.take("-") // the shell's ${NAME:-VALUE}
		return colon
	case '=':
		c.at++
		_ = c.take(">") || c.take("==") || c.take("=")
		return equals
	}
	switch {
	case c.take("?="):
		return equals
	case !spaced && c.take(">"):
		c.take("<![CDATA[")
		return element
	case quoted && c.text[c.at-1] != ']' && c.take(","):
		return argument
	case c.take("("), c.take("||"), c.take("??"), c.take(") or "), c.take(") ?? "), c.take("or "):
		return argument
	case !spaced:
		return noLink
	}
	if c.take("| ") || c.take("│ ") {
		return colon
	}
	_ = c.take("BY ") || c.take("by ") || c.take("is ")
	return adjacent
}

// readValue finds the value at c, which is just after the link, and reports whether there is one.
func (a *assignment) readValue(text string, c cursor) bool {
	linkEnd := c.at
	a.spaced = c.skipBlanks()
	isBlock := a.link == colon && c.takeBlockSign()
	onNextLine := a.link != adjacent && c.skipLineBreak()
	quote := c.takeOpeningQuote()
	if quote != "" && c.at == linkEnd+1 && closesString(text, linkEnd) {
		return false
	}
	needsQuote := a.link == argument || onNextLine && !isBlock && a.link != element
	if quote == "" && needsQuote {
		return false
	}
	a.scheme = c.takeScheme()
	a.start = c.at
	rest := text[a.start:min(len(text), a.start+longestValue)]
	if quote != "" {
		a.end, a.quoted = a.start+quotedLength(rest, quote), true
	} else {
		a.end = a.start + bareLength(rest, a.link)
		if strings.HasSuffix(text[:linkEnd], "CDATA[") || strings.HasSuffix(text[:linkEnd], ":-") {
			a.end = a.start + len(strings.TrimRight(text[a.start:a.end], "]>}")) // These close what the link opened.
		}
	}
	// After "NAME": and a line break, a string with a colon of its own is the next name.
	isNextName := onNextLine && a.quoted && strings.HasPrefix(text[min(len(text), a.end+len(quote)):], ":")
	return a.end > a.start && !isNextName
}

// takeScheme moves past one of authSchemes and returns it, or returns "".
func (c *cursor) takeScheme() string {
	const longest = len("api-key ")
	head := c.text[c.at:min(len(c.text), c.at+longest)]
	head = head[:strings.IndexByte(head, ' ')+1]
	if head == "" {
		return ""
	}
	for i := range authSchemes {
		if scheme := authSchemes[i]; len(scheme) == len(head) && strings.EqualFold(head, scheme) {
			c.at += len(scheme)
			return scheme
		}
	}
	return ""
}

// takeBlockSign moves past the sign with which YAML puts a value on the next line.
func (c *cursor) takeBlockSign() bool {
	if !c.take("|") && !c.take(">") {
		return false
	}
	c.take("-")
	return true
}

// takeOpeningQuote moves past the start of a string, and returns what ends it, or "" if no string starts here.
func (c *cursor) takeOpeningQuote() string {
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
	return c.text[from:c.at]
}

// closesString reports whether the quote at text[i] ends a string, as in grep 'API_KEY=' file.
func closesString(text string, i int) bool {
	line := text[max(0, i-longestName):i]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return i+1 < len(text) && !alnum.has(text[i+1]) && strings.Count(line, text[i:i+1])%2 == 1
}

// quotedLength returns the length of the string that s starts in. It ends with its line at the latest.
func quotedLength(s, quote string) int {
	for i := 0; i < len(s); i++ {
		switch b := s[i]; {
		case b == '\n', b == '\r', b == quote[0] && strings.HasPrefix(s[i:], quote):
			return i
		case b == '\\' && i+1 < len(s) && s[i+1] != '\n':
			i++
		}
	}
	return len(s)
}

// bareLength returns the length of the value without quotes that s starts with.
// A password may hold any punctuation, so that ends it only where another name follows, as in a query string.
func bareLength(s string, by link) int {
	end := 0
	for {
		end += len((nameClass | base64Sign).run(s[end:]))
		if end == len(s) || endsBareValue(s[end:], by) {
			break
		}
		end++
	}
	for end > 0 && (s[end-1] == ',' || s[end-1] == ';') {
		end--
	}
	return end
}

// endsBareValue reports whether a value without quotes ends where rest begins.
func endsBareValue(rest string, by link) bool {
	switch rest[0] {
	case '"', '\'', '`', '\\':
		return true
	case '<':
		return by == element || strings.HasPrefix(rest, "</")
	case '&', ';', ',':
		return startsWithName(rest[1:])
	}
	return rest[0] <= ' '
}

// startsWithName reports whether s starts with the next name of a list of settings, such as "User Id=".
func startsWithName(s string) bool {
	s = strings.TrimPrefix(s, "amp;")
	name := (letter | underscore | dash | space).run(s[:min(len(s), longestName)])
	return name != "" && len(name) < len(s) && (s[len(name)] == '=' || s[len(name)] == ':')
}
