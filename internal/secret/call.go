package secret

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// This file finds a password that source code passes by position, as in SetBasicAuth("user", "password").

// A literal is an argument of a call that is one string.
type literal struct {
	start, end int  // without its quotes
	position   int  // among all the arguments, from 0
	afterUser  bool // the argument before it is a string that could name a user
}

// A callee says where a function takes a secret, as far as its name tells.
type callee uint8

const (
	otherCallee   callee = iota
	loginCallee          // in any argument; one that a person chose comes after the user
	connectCallee        // third, after the server and the user, as in JDBC, PDO and DBI
	signCallee           // in any argument but the first, which is the payload or the algorithm
)

// appendArguments appends the secrets among the arguments of a call of the name that ends at text[nameEnd].
func appendArguments(spans []Span, text string, nameEnd int, least Level) []Span {
	c := cursor{text: text[:min(len(text), nameEnd+longestLink)], at: nameEnd}
	if !c.takeCallOpening() {
		return spans
	}
	var buffer [4]literal
	literals := c.appendLiterals(buffer[:0])
	if len(literals) == 0 {
		return spans
	}
	kind := calleeOf(nameClass.runBack(text[max(0, nameEnd-longestName):nameEnd]))
	for _, l := range literals {
		if kind.levelOf(l, text[l.start:l.end]) >= least {
			spans = append(spans, Span{Start: l.start, End: l.end, Name: "password in a call"})
		}
	}
	return spans
}

// takeCallOpening moves from the end of a name to its first argument, and reports whether arguments follow.
// Python's auth=(user, password) and Ruby's basic_auth user, password count too.
func (c *cursor) takeCallOpening() bool {
	if c.take("(") {
		return true
	}
	if !strings.HasSuffix(c.text[:c.at], "auth") {
		return false
	}
	return c.take("=(") || c.take(" = (") || c.take(" ") && isQuote(c.peek())
}

// appendLiterals reads arguments to the end of the call, and appends the strings that are long enough for a password.
func (c *cursor) appendLiterals(literals []literal) []literal {
	afterUser := false
	for position := 0; ; position++ {
		c.takeWord(space)
		isUser := false
		depth := 0
		from := c.at
		if quote := c.takeOpeningQuote(); quote != "" {
			depth = strings.Count(c.text[from:c.at], "(") + strings.Count(c.text[from:c.at], "[")
			l := literal{start: c.at, end: c.at + quotedLength(c.text[c.at:], quote), position: position}
			value := c.text[l.start:l.end]
			if l.afterUser = afterUser; len(value) >= shortestChosen && !strings.Contains(value, " ") {
				literals = append(literals, l)
			}
			isUser = value != "" && (nameClass|atSign|backslash).all(value) && !afterUser || strings.Contains(value, "@")
			c.at = min(len(c.text), l.end+len(quote))
		}
		if !c.skipArgument(depth) {
			return literals
		}
		afterUser = isUser
	}
}

// skipArgument moves past the next comma outside brackets, of which depth are open, and reports whether there is one.
func (c *cursor) skipArgument(depth int) bool {
	for ; c.at < len(c.text) && depth >= 0; c.at++ {
		switch c.text[c.at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		case '\n', ';':
			return false
		case ',':
			if depth == 0 {
				c.at++
				return true
			}
		}
	}
	return false
}

// calleeOf classifies a function by its name, which may have a package or an object in front.
func calleeOf(name string) callee {
	const (
		logins words.List = "auth authenticate credential credentials password login"
		// These functions are given the ID of a login.
		lookups words.List = "get find delete remove list describe has is fetch load read lookup revoke"
	)
	parts := Words(name)
	own := Words(name[strings.LastIndexByte(name, '.')+1:])
	if len(own) == 0 {
		return otherCallee
	}
	last := own[len(own)-1]
	if (last == "provider" || last == "basic") && len(parts) > 1 {
		last = parts[len(parts)-2]
	}
	switch {
	case words.List("connect pconnect connection pdo").Has(last):
		return connectCallee
	case last == "hmac", slices.Contains(parts, "jwt") && words.List("sign encode decode verify").Has(last):
		return signCallee
	case logins.Has(last) && !lookups.Has(own[0]):
		return loginCallee
	}
	return otherCallee
}

// levelOf returns the level of value, the text of one of the function's literals.
func (kind callee) levelOf(l literal, value string) Level {
	var mayBeChosen bool
	switch {
	case kind == connectCallee && l.position == 2:
		mayBeChosen = true
	case kind == signCallee && l.position > 0:
	case kind == loginCallee:
		mayBeChosen = l.afterUser
	default:
		return harmless
	}
	if strings.Contains(value, "://") || isAddress(value) {
		return harmless
	}
	level := passwordLevel(value)
	if level == Generated && (mayBeChosen || hasOpaque(value)) && !mostlyWords(value) {
		return Generated
	}
	if level >= Chosen && mayBeChosen && !isCodeName(value) {
		return Chosen
	}
	return harmless
}

// isAddress reports whether value looks like an email address, or a host with its port.
func isAddress(value string) bool {
	if _, host, hasUser := strings.Cut(value, "@"); hasUser {
		return strings.Contains(host, ".") && nameClass.all(host) && letter.has(host[len(host)-1])
	}
	host, port, hasPort := strings.Cut(value, ":")
	return hasPort && nameClass.all(host) && digit.all(port)
}
