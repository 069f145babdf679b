package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// shortestEncoded is the length of 7 to 9 bytes in base64.
const shortestEncoded = 12

// appendEncoded appends the values that are base64 for a text with a secret in it. It looks at the whole value of a
// field in YAML or JSON, as in a Kubernetes Secret or a kubeconfig, at YAML's !!binary, and at data: URLs.
// It goes by the line alone, since grep shows no more, and kubectl prints the kind of an object after its data.
func appendEncoded(spans []Span, text string, least Level) []Span {
	for i := 0; ; {
		n := strings.IndexByte(text[i:], ':')
		if n < 0 {
			return spans
		}
		colon := i + n
		start, end := encodedAfter(text, colon)
		i = max(colon+1, end)
		if end-start < shortestEncoded || (end-start)%4 != 0 || end-start > MaxToken {
			continue
		}
		if name, ok := secretInside(text[:colon], text[start:end], least); ok {
			spans = append(spans, Span{Start: start, End: end, Name: name + " in base64"})
		}
	}
}

// encodedAfter returns the place of the base64 that is the value after the colon at text[colon].
func encodedAfter(text string, colon int) (start, end int) {
	c := cursor{text: text, at: colon + 1}
	if c.take(" ") {
		c.take("!!binary ")
	} else if strings.HasSuffix(text[:colon], "data") {
		c.takeWord(nameClass | base64Sign) // the media type
		if !c.take(";base64,") {
			return 0, 0
		}
	} else if b := c.peek(); b != '"' && b != '\\' {
		return 0, 0
	}
	c.take(`\`)
	if isQuote(c.peek()) {
		c.at++
	}
	start = c.at
	if start+shortestEncoded > len(text) || !base64Std.has(text[start+shortestEncoded-1]) {
		return 0, 0 // most of all text
	}
	c.takeWord(base64Std)
	if b := c.peek(); b > ' ' && !isQuote(b) && b != '\\' {
		return 0, 0
	}
	return start, c.at
}

// secretInside decodes a field's value, and names the first secret in it. before ends in the field's name.
func secretInside(before, encoded string, least Level) (name string, ok bool) {
	var start [9]byte // Nearly every word decodes to something that is no text, and its start shows that.
	n, err := base64.StdEncoding.Decode(start[:], []byte(encoded[:shortestEncoded]))
	if err != nil || slices.ContainsFunc(start[:n], func(b byte) bool { return b < '\t' || b > '~' }) {
		return "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !utf8.Valid(decoded) {
		return "", false
	}
	field := nameClass.runBack(strings.TrimRight(before[max(0, len(before)-longestName):], `"'\`))
	// Whoever encodes a password means it, so one that a person chose counts too.
	spans := detectPlain(field+": "+string(decoded), min(max(least, Likely), Chosen))
	if len(spans) == 0 {
		return "", false
	}
	return spans[0].Name, true
}
