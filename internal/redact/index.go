package redact

import (
	"slices"
	"sort"
	"strings"
)

// An anchor is the place of one of a needle's first grams.
type anchor struct {
	needle *needle
	offset int
}

// rest returns the needle from the anchor on.
func (a anchor) rest() string { return a.needle.text[a.offset:] }

// An index finds the needles that may lie at a place in a text.
type index struct {
	needles []needle            // sorted
	anchors map[uint32][]anchor // each sorted by its rest, if there are more than a few
}

// few is how many anchors are quicker to try than to search.
const few = 8

func newIndex(needles []needle) *index {
	slices.SortStableFunc(needles, func(a, b needle) int { return strings.Compare(a.text, b.text) })
	needles = slices.CompactFunc(needles, func(a, b needle) bool { return a.text == b.text })
	x := &index{needles: needles, anchors: map[uint32][]anchor{}}
	for i := range x.needles {
		for offset := range gram {
			a := anchor{needle: &x.needles[i], offset: offset}
			g := gramAt(a.rest())
			x.anchors[g] = append(x.anchors[g], a)
		}
	}
	for _, anchors := range x.anchors {
		if len(anchors) > few {
			slices.SortFunc(anchors, func(a, b anchor) int { return strings.Compare(a.rest(), b.rest()) })
		}
	}
	return x
}

// anchorsAt returns the anchors that agree with the start of text, and perhaps a few more.
// Thousands of values can share a prefix, so it narrows them down by binary search, a byte at a time.
// It stops at the end of the line, where a needle may be wrapped.
func (x *index) anchorsAt(text string) []anchor {
	anchors := x.anchors[gramAt(text)]
	var ended []anchor // those that have matched to their end
	for at := gram; len(anchors) > few && at < len(text) && !isLineEnd(text[at]); at++ {
		// from returns the first anchor whose byte at this place is least or more.
		from := func(least int) int {
			return sort.Search(len(anchors), func(i int) bool {
				rest := anchors[i].rest()
				return at < len(rest) && int(rest[at]) >= least
			})
		}
		ended = append(ended, anchors[:from(0)]...)
		anchors = anchors[from(int(text[at])):from(int(text[at])+1)]
	}
	if ended == nil {
		return anchors
	}
	return append(ended, anchors...)
}

// shortStart returns where text ends in the start of a needle that is too short for the filter to see, or len(text).
func (x *index) shortStart(text string) int {
	compare := func(n needle, s string) int { return strings.Compare(n.text, s) }
	for start := max(0, len(text)-shortestNeedle); start < len(text); start++ {
		tail := text[start:]
		i, whole := slices.BinarySearchFunc(x.needles, tail, compare)
		if i < len(x.needles) && !whole && strings.HasPrefix(x.needles[i].text, tail) {
			return start
		}
	}
	return len(text)
}
