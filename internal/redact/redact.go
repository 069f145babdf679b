// Package redact replaces secrets in text and in streams:
// known values, as they are or encoded, and whatever is in a known secret format.
package redact

import (
	"slices"
	"strings"

	"guard/internal/secret"
)

// A Value is a known secret, and the name to show in its place.
type Value struct{ Name, Text string }

// A needle is one spelling of a value.
type needle struct {
	text, name string
	wraps      bool // an encoding, which tools break into lines
}

// Every needle is at least two grams long, so wherever it lies in a text, one of its first
// few grams starts at a multiple of gram. Looking only there is what makes the search fast.
const (
	gram           = 4
	shortestNeedle = 2 * gram
	filterBits     = 18
)

// An anchor is a gram's place in a needle.
type anchor struct {
	needle *needle
	offset int
}

// A Redactor knows a fixed set of values. It may be used by many goroutines.
type Redactor struct {
	needles []needle // sorted
	filter  [1 << filterBits / 8]uint8
	anchors map[uint32][]anchor
}

// New returns a Redactor for values, and for the known formats.
func New(values []Value) *Redactor {
	r := &Redactor{anchors: map[uint32][]anchor{}}
	for _, v := range values {
		r.needles = appendSpellings(r.needles, v)
	}
	r.needles = slices.DeleteFunc(r.needles, func(n needle) bool { return len(n.text) < shortestNeedle })
	slices.SortStableFunc(r.needles, func(a, b needle) int { return strings.Compare(a.text, b.text) })
	r.needles = slices.CompactFunc(r.needles, func(a, b needle) bool { return a.text == b.text })
	for i := range r.needles {
		n := &r.needles[i]
		for offset := range gram {
			g := gramAt(n.text[offset:])
			r.anchors[g] = append(r.anchors[g], anchor{n, offset})
			r.filter[hash(g)/8] |= 1 << (hash(g) % 8)
		}
	}
	return r
}

func gramAt(s string) uint32 {
	return uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])
}

func hash(g uint32) uint32 { return g * 0x9e3779b1 >> (32 - filterBits) }

// find returns the secrets in text, in order and without overlap,
// and where a known value begins that the end of text cuts off, or len(text).
func (r *Redactor) find(text string) (spans []secret.Span, cut int) {
	cut = len(text)
	for i := 0; i+gram <= len(text) && len(r.needles) > 0; i += gram {
		g := gramAt(text[i : i+gram])
		if h := hash(g); r.filter[h/8]&(1<<(h%8)) == 0 {
			continue
		}
		for _, a := range r.anchors[g] {
			if start := i - a.offset; start >= 0 {
				if length, whole := a.needle.match(text[start:]); whole {
					spans = append(spans, secret.Span{Start: start, End: start + length, Name: a.needle.name})
				} else if start+length == len(text) {
					cut = min(cut, start)
				}
			}
		}
	}
	for start := max(0, len(text)-shortestNeedle); start < cut; start++ { // too short to hold an anchor
		i, _ := slices.BinarySearchFunc(r.needles, text[start:], func(n needle, s string) int { return strings.Compare(n.text, s) })
		if i < len(r.needles) && len(r.needles[i].text) > len(text)-start && strings.HasPrefix(r.needles[i].text, text[start:]) {
			cut = start
		}
	}
	// A known value comes first, so that its own name is shown rather than its format's.
	return secret.Merge(slices.AppendSeq(spans, secret.Tokens(text))), cut
}

// match returns how many bytes at the start of text agree with the needle, and whether that is all of it.
func (n *needle) match(text string) (length int, whole bool) {
	const longestBreak = 2 // CRLF
	rest, skipped := n.text, 0
	for ; length < len(text) && rest != ""; length++ {
		switch c := text[length]; {
		case c == rest[0]:
			rest, skipped = rest[1:], 0
		case n.wraps && skipped < longestBreak && (c == '\n' || c == '\r'):
			skipped++
		default:
			return length, false
		}
	}
	return length, rest == ""
}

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
	var s Stream
	s.held = []byte(text)
	return string(s.Flush(r))
}
