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
	filterBits     = 12
)

// An anchor is a gram's place in a needle.
type anchor struct {
	needle *needle
	offset int
}

// A Redactor knows a fixed set of values. It may be used by many goroutines.
type Redactor struct {
	needles []needle // sorted
	filter  [1 << filterBits]uint64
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
			word, bits := r.bits(g)
			*word |= bits
		}
	}
	return r
}

func gramAt(s string) uint32 {
	return uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])
}

func (r *Redactor) bits(g uint32) (word *uint64, bits uint64) {
	h := uint64(g) * 0x9e3779b97f4a7c15
	return &r.filter[h>>(64-filterBits)], 1<<(h>>32&63) | 1<<(h>>40&63)
}

// next returns the first place from i on, in steps of a gram, that may be an anchor, or len(text).
func (r *Redactor) next(text string, i int) int {
	for ; i+gram <= len(text) && len(r.needles) > 0; i += gram {
		// Two bits of one word for each gram keep false hits rare, in a filter that fits the cache.
		if word, bits := r.bits(gramAt(text[i : i+gram])); *word&bits == bits {
			return i
		}
	}
	return len(text)
}

// Values returns the places of the known values in text.
func (r *Redactor) Values(text string) []secret.Span {
	spans, _ := r.values(text)
	return spans
}

// find returns the secrets in text, in order and without overlap,
// and where a known value begins that the end of text cuts off, or len(text).
func (r *Redactor) find(text string) (spans []secret.Span, cut int) {
	spans, cut = r.values(text)
	// A known value comes first, so that its own name is shown rather than its format's.
	return secret.Merge(slices.AppendSeq(spans, secret.Tokens(text))), cut
}

func (r *Redactor) values(text string) (spans []secret.Span, cut int) {
	cut = len(text)
	for i := r.next(text, 0); i < len(text); i = r.next(text, i+gram) {
		for _, a := range r.anchors[gramAt(text[i:])] {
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
