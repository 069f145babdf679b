// Package redact replaces secrets in text and in streams:
// known values, as they are or encoded, and whatever package secret finds likely.
//
// [Known] collects the user's values, and [New] makes a [Redactor] for them.
// [Redactor.Text] redacts a whole text, and a [Stream] one that arrives in pieces.
//
// The search has three steps. Each value is expanded into needles, one for each way in which programs
// print it (encodings.go). A Bloom filter rules out most places in a text (filter.go).
// At the others, an index gives the needles to compare (index.go).
package redact

import (
	"slices"
	"strings"
	"sync"

	"guard/internal/secret"
)

// A Value is a known secret, and the name to show in its place.
type Value struct{ Name, Text string }

// A needle is a string to search for: a value, in one of the ways in which programs print it.
type needle struct {
	text, name string
	wraps      bool // it is hex or base64, which tools break into lines
}

// A Redactor knows a fixed set of values. It may be used by many goroutines.
type Redactor struct {
	filter filter
	index  func() *index // built on first use, because most short texts never get past the filter
}

// New returns a Redactor for values, and for the known formats. It ignores a value of fewer than 8 bytes.
func New(values []Value) *Redactor {
	const usualEncodings = 10
	needles := make([]needle, 0, len(values)*usualEncodings)
	for _, v := range values {
		needles = appendEncodings(needles, v)
	}
	needles = slices.DeleteFunc(needles, func(n needle) bool { return len(n.text) < shortestNeedle })
	return &Redactor{
		filter: newFilter(needles),
		index:  sync.OnceValue(func() *index { return newIndex(needles) }),
	}
}

// Values returns the places of the known values in text. They may overlap, and are in no order.
func (r *Redactor) Values(text string) []secret.Span {
	spans, _ := r.values(text)
	return spans
}

// find returns the secrets in text, in order and without overlap. For cut, see [Redactor.values].
func (r *Redactor) find(text string) (spans []secret.Span, cut int) {
	spans, cut = r.values(text)
	// A known value comes first, so that its own name is shown rather than its format's.
	spans = append(spans, secret.Detect(text, secret.Likely)...)
	return secret.Merge(append(spans, r.findWide(text)...)), cut
}

// findWide returns the secrets in any part of text that is UTF-16, with a zero byte beside each of their characters.
func (r *Redactor) findWide(text string) []secret.Span {
	if !hasWideRun(text) {
		return nil
	}
	spans, _ := r.find(strings.ReplaceAll(text, "\x00", ""))
	at, passed := 0, 0 // a place in text, and how many bytes before it are not zero
	place := func(narrow int) int {
		for ; passed < narrow || text[at] == 0; at++ {
			if text[at] != 0 {
				passed++
			}
		}
		return at
	}
	for i, s := range spans {
		spans[i].Start = place(s.Start)
		spans[i].End = place(s.End-1) + 1
	}
	return spans
}

// hasWideRun reports whether text has enough characters in a row for a secret that each follow one zero byte.
func hasWideRun(text string) bool {
	run := 0
	for i := strings.IndexByte(text, 0); i >= 0 && i+1 < len(text) && run < shortestNeedle; {
		if text[i] == 0 && text[i+1] >= ' ' {
			i, run = i+2, run+1
		} else {
			i, run = i+1, 0
		}
	}
	return run == shortestNeedle
}

// values returns the places of the known values in text.
// cut is where a value may begin that the end of text has cut off after its first grams, or len(text).
func (r *Redactor) values(text string) (spans []secret.Span, cut int) {
	cut = len(text)
	for i := r.filter.next(text, 0); i < len(text); i = r.filter.next(text, i+gram) {
		for _, a := range r.index().anchorsAt(text[i:]) {
			start := i - a.offset
			if start < 0 {
				continue
			}
			length, whole := a.needle.match(text[start:])
			if whole {
				spans = append(spans, secret.Span{Start: start, End: start + length, Name: a.needle.name})
			} else if start+length == len(text) {
				cut = min(cut, start)
			}
		}
	}
	return spans, cut
}

// match returns how many bytes at the start of text agree with the needle, and whether that is all of it.
func (n *needle) match(text string) (length int, whole bool) {
	const longestBreak = 2 // CRLF
	rest, skipped := n.text, 0
	for ; length < len(text) && rest != ""; length++ {
		switch c := text[length]; {
		case c == rest[0]:
			rest, skipped = rest[1:], 0
		case n.wraps && skipped < longestBreak && isLineEnd(c):
			skipped++
		default:
			return length, false
		}
	}
	return length, rest == ""
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// appendMark appends the mark that stands for a secret: [guard-redacted:NAME].
func appendMark(out []byte, name string) []byte {
	out = append(out, secret.RedactionTag+":"...)
	for _, c := range []byte(name) {
		// The mark has to stay harmless inside JSON strings and on a terminal.
		if c < ' ' || c > '~' || strings.IndexByte("\"\\]", c) >= 0 {
			c = '?'
		}
		out = append(out, c)
	}
	return append(out, ']')
}

// Text returns text with its secrets replaced.
func (r *Redactor) Text(text string) string {
	s := Stream{held: []byte(text)}
	return string(s.Flush(r))
}
