package redact

import (
	"slices"
	"sort"
	"strings"
)

// An anchor is a gram's place in a needle.
type anchor struct {
	needle *needle
	offset int
}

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
	x := &index{slices.CompactFunc(needles, func(a, b needle) bool { return a.text == b.text }), map[uint32][]anchor{}}
	for i := range x.needles {
		for offset := range gram {
			a := anchor{&x.needles[i], offset}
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

// anchorsAt returns at least the anchors that agree with the start of text.
// Thousands of values can share a prefix, so it narrows them down, as far as the line goes.
func (x *index) anchorsAt(text string) []anchor {
	anchors := x.anchors[gramAt(text)]
	var ended []anchor
	for at := gram; len(anchors) > few && at < len(text) && text[at] != '\n' && text[at] != '\r'; at++ {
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

// shortStart returns where text ends in a needle's start that is too short to hold an anchor, or len(text).
func (x *index) shortStart(text string) int {
	for start := max(0, len(text)-shortestNeedle); start < len(text); start++ {
		i, _ := slices.BinarySearchFunc(x.needles, text[start:], func(n needle, s string) int { return strings.Compare(n.text, s) })
		if i < len(x.needles) && len(x.needles[i].text) > len(text)-start && strings.HasPrefix(x.needles[i].text, text[start:]) {
			return start
		}
	}
	return len(text)
}
