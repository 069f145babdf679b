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
	nameAt     int // where the name starts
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
	if !mayStartLink(text[nameEnd:]) {
		return assignment{}, nameEnd
	}
	start := i - len(nameClass.runBack(text[max(0, i-longestName):i]))
	if nameEnd-start > longestName || strings.HasSuffix(text[:nameEnd], "--- PASS") { // The second is go test's result.
		return assignment{}, nameEnd
	}
	if start > 0 && start < i && text[start-1] == '\\' {
		start++ // the n of \n
	}
	c := cursor{text: text[:min(len(text), nameEnd+longestLink)], at: nameEnd}
	a = assignment{name: text[start:nameEnd], nameAt: start}
	if a.link = a.findLink(&c); a.link == noLink || !a.readValue(text, c) {
		return assignment{}, nameEnd
	}
	return a, nameEnd
}

// mayStartLink quickly rules out what follows many names in code and in paths.
func mayStartLink(rest string) bool {
	const shortest = 3
	if len(rest) < shortest {
		return len(rest) > 1
	}
	switch rest[0] {
	case ';', '/', '}':
		return false
	case ')':
		return rest[1] == ' '
	case '*':
		return rest[1] == '*'
	case '[':
		return rest[1] == ']' || digit.has(rest[1])
	}
	return true
}

// findLink moves c from the end of the name to its value.
func (a *assignment) findLink(c *cursor) link {
	nameEnd := c.at
	if c.skipToPairedValue() {
		return paired
	}
	if c.at = nameEnd; c.skipDeclaredType() {
		return equals
	}
	c.at = nameEnd
	if next := c.peek(); next == '>' || next == ' ' {
		// The name of an element follows its bracket or its namespace. Otherwise a ">" is an arrow, or ends a template.
		before := strings.TrimSuffix(c.text[:a.nameAt], ":")
		if len(before) < a.nameAt {
			before = before[:len(before)-len(alnum.runBack(before))]
		}
		if strings.HasSuffix(before, "<") && c.skipRestOfTag() {
			return element
		}
		c.at = nameEnd
	}
	link := c.readLink()
	if link == element && a.nameAt > 0 && c.text[a.nameAt-1] == '#' { // The name is an anchor, and the text a link's.
		return noLink
	}
	return link
}

// skipRestOfTag moves past the attributes of an element and the bracket that ends its tag.
func (c *cursor) skipRestOfTag() bool {
	for c.skipBlanks() && c.skipField() {
	}
	if !c.take(">") {
		return false
	}
	c.take("<![CDATA[")
	return true
}

// skipField moves past one attribute of XML, or one field of JSON that is neither a list nor an object.
// c is at its name.
func (c *cursor) skipField() bool {
	c.takeWord(nameClass)
	if c.take(`":`) {
		c.skipBlanks()
	} else if !c.take("=") || !isQuote(c.peek()) {
		return false
	}
	if quote := c.takeOpeningQuote(); quote != "" {
		c.at += quotedLength(c.text[c.at:], quote)
		return c.take(quote)
	}
	return c.takeWord(nameClass) != ""
}

// skipDeclaredType moves past the type and the equals sign of a declaration whose value is a string:
//
//	NAME: Optional[str] = "VALUE"      NAME[] = "VALUE"      NAME <const> = "VALUE"
func (c *cursor) skipDeclaredType() bool {
	const longestType = 40
	if !c.take(": ") && !c.take(" ") && c.peek() != '[' {
		return false
	}
	rest := c.text[c.at:min(len(c.text), c.at+longestType)]
	n := strings.IndexByte(rest, '=')
	if n < 2 || rest[n-1] != ' ' || n+2 >= len(rest) || rest[n+1] != ' ' || !isQuote(rest[n+2]) {
		return false
	}
	declared := strings.ReplaceAll(strings.Replace(rest[:n-1], "'static ", "", 1), " | ", "|")
	c.at += n + 1
	return !strings.ContainsAny(declared, " \n\"'(),;")
}

// skipToPairedValue moves from the end of a name to a value that has a field of its own:
//
//	name: NAME        <key>NAME</key>           variable "NAME" {
//	value: VALUE      <string>VALUE</string>      default = "VALUE"
//
// Other fields may come between the two, if the name is itself the value of a field.
func (c *cursor) skipToPairedValue() bool {
	isFieldValue := strings.HasPrefix(c.text[c.at:], `",`) || strings.HasPrefix(c.text[c.at:], `" `)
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
			if c.take(">") {
				c.take("<![CDATA[")
				return true
			}
			link := c.readLink()
			return link == equals || link == colon || link == element
		case "android": // the namespace of an attribute
		case "", "name", "Name", "key", "Key": // the start of the next pair
			return false
		case "type", "Type", "description", "sensitive", "null":
			if skipped := isFieldValue && c.skipField(); !skipped && !c.skipRestOfLine() {
				return false
			}
		default:
			if !isFieldValue || !c.skipField() {
				return false
			}
		}
	}
}

// skipRestOfLine moves to the end of the line, and reports whether that has come.
func (c *cursor) skipRestOfLine() bool {
	end := strings.IndexByte(c.text[c.at:], '\n')
	c.at += max(0, end)
	return end >= 0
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
		_ = c.take("-") || c.take("** ") // the shell's ${NAME:-VALUE}, or Markdown's **NAME:** VALUE
		return colon
	case '=':
		c.at++
		_ = c.take(">") || c.take("==") || c.take("=")
		return equals
	}
	switch {
	case c.take("?="), spaced && c.take("<- "):
		return equals
	case c.take("**:"):
		return colon
	case quoted && !spaced && c.take(">"):
		c.take("<![CDATA[")
		return element
	case quoted && c.text[c.at-1] != ']' && c.take(","):
		return argument
	case c.take("("), c.take("||"), c.take("??"), c.take(") or "), c.take(") ?? "), c.take(") { "), c.take("or "):
		return argument
	case !spaced:
		return noLink
	}
	if c.take("| ") || c.take("│ ") {
		return colon
	}
	if c.take("FOR ") || c.take("for ") { // SET PASSWORD FOR user = VALUE
		c.at += max(0, strings.IndexAny(c.text[c.at:], " \n"))
		if !c.take(" =") {
			return noLink
		}
		return equals
	}
	_ = c.take("BY ") || c.take("by ") || c.take("is ") || c.take("--body ") || c.take("-b ")
	return adjacent
}

// readValue finds the value at c, which is just after the link, and reports whether there is one.
func (a *assignment) readValue(text string, c cursor) bool {
	linkEnd := c.at
	a.spaced = c.skipBlanks()
	if a.link == colon && a.spaced {
		c.skipYAMLProperty()
	}
	isBlock := a.link == colon && c.takeBlockSign()
	onNextLine := a.link != adjacent && c.skipLineBreak()
	quote := c.takeOpeningQuote()
	if quote != "" && c.at == linkEnd+1 && (closesString(text, linkEnd) || a.isLabel(text, linkEnd)) {
		return false
	}
	if quote == "" && c.peek() == ',' && opaque(a.name) { // The equals sign was the padding of base64, in a table.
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
		if strings.HasSuffix(text[:linkEnd], "CDATA[") || strings.HasSuffix(text[:a.nameAt], "${") {
			a.end = a.start + len(strings.TrimRight(text[a.start:a.end], "]>}")) // These close what the link opened.
		}
	}
	if a.link == element && a.isPlaceholderTag(text) {
		return false
	}
	// After "NAME": and a line break, a string with a colon of its own is the next name.
	isNextName := onNextLine && a.quoted && strings.HasPrefix(text[min(len(text), a.end+len(quote)):], ":")
	return a.end > a.start && !isNextName
}

// isPlaceholderTag reports whether what looks like an element is a placeholder in a sentence, a command or a URL.
func (a *assignment) isPlaceholderTag(text string) bool {
	rest := text[a.end:]
	if a.spaced {
		return strings.HasPrefix(rest, " ") && !strings.HasPrefix(rest, " <")
	}
	inLogin := strings.HasSuffix(text[:a.nameAt], ":<") && strings.HasPrefix(text[a.start:], "@")
	return inLogin && !strings.HasPrefix(rest, "</")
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

// skipYAMLProperty moves past an anchor or a standard tag that stands before a value.
func (c *cursor) skipYAMLProperty() {
	s := *c
	if (s.take("&") || s.take("!!")) && s.takeWord(nameClass) != "" && s.take(" ") && s.peek() != '#' {
		*c = s
	}
}

// takeBlockSign moves past the sign with which YAML puts a value on the next line.
func (c *cursor) takeBlockSign() bool {
	if !c.take("|") && !c.take(">") {
		return false
	}
	c.take("-")
	return true
}

// closesString reports whether the quote at text[i] ends a string, as in grep 'API_KEY=' file.
func closesString(text string, i int) bool {
	line := text[max(0, i-longestName):i]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return i+1 < len(text) && !alnum.has(text[i+1]) && strings.Count(line, text[i:i+1])%2 == 1
}

// isLabel reports whether the quote at text[i] ends a string of only the name and a sign, as in f("Password:").
// In minified code [closesString] cannot tell, since it does not see where the line starts.
func (a *assignment) isLabel(text string, i int) bool {
	isWhole := a.nameAt > 0 && text[a.nameAt-1] == text[i] && i == a.nameAt+len(a.name)+1
	return isWhole && i+1 < len(text) && (text[i+1] == ')' || text[i+1] == ',')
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
