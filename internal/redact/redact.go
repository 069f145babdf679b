// Package redact replaces secrets in text and in streams:
// known values, as they are or encoded, and whatever is in a known secret format.
package redact

import (
	"math/bits"
	"slices"
	"strings"
	"sync"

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
)

// A Redactor knows a fixed set of values. It may be used by many goroutines.
type Redactor struct {
	filter []uint64      // its length is a power of two
	index  func() *index // Most short texts never get past the filter.
}

// New returns a Redactor for values, and for the known formats.
func New(values []Value) *Redactor {
	const usualSpellings, wordsPerNeedle = 10, 4
	needles := make([]needle, 0, len(values)*usualSpellings)
	for _, v := range values {
		needles = appendSpellings(needles, v)
	}
	needles = slices.DeleteFunc(needles, func(n needle) bool { return len(n.text) < shortestNeedle })
	r := &Redactor{index: sync.OnceValue(func() *index { return newIndex(needles) })}
	if len(needles) > 0 {
		r.filter = make([]uint64, 1<<bits.Len(uint(len(needles)*wordsPerNeedle)))
	}
	for _, n := range needles {
		for offset := range gram {
			word, marks := slot(r.filter, gramAt(n.text[offset:]))
			*word |= marks
		}
	}
	return r
}

func gramAt(s string) uint32 {
	return uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])
}

// slot gives a gram two bits of one word, which keeps false hits rare in a filter that fits the cache.
func slot(filter []uint64, g uint32) (word *uint64, marks uint64) {
	h := uint64(g) * 0x9e3779b97f4a7c15
	return &filter[h>>44&uint64(len(filter)-1)], 1<<(h>>32&63) | 1<<(h>>38&63)
}

// next returns the first place from i on, in steps of a gram, that may be an anchor, or len(text).
func (r *Redactor) next(text string, i int) int {
	for filter := r.filter; i+gram <= len(text) && len(filter) > 0; i += gram {
		if word, marks := slot(filter, gramAt(text[i:i+gram])); *word&marks == marks {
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
// and where a known value begins that the end of text cuts off after its anchor, or len(text).
func (r *Redactor) find(text string) (spans []secret.Span, cut int) {
	spans, cut = r.values(text)
	// A known value comes first, so that its own name is shown rather than its format's.
	return secret.Merge(slices.AppendSeq(spans, secret.Tokens(text))), cut
}

func (r *Redactor) values(text string) (spans []secret.Span, cut int) {
	cut = len(text)
	for i := r.next(text, 0); i < len(text); i = r.next(text, i+gram) {
		for _, a := range r.index().anchorsAt(text[i:]) {
			if start := i - a.offset; start >= 0 {
				if length, whole := a.needle.match(text[start:]); whole {
					spans = append(spans, secret.Span{Start: start, End: start + length, Name: a.needle.name})
				} else if start+length == len(text) {
					cut = min(cut, start)
				}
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
