package redact

import "math/bits"

// A gram is four bytes of text. Every needle is at least two grams long, so wherever it lies in a text,
// a gram that starts in its first four bytes starts at a multiple of four. Looking only there makes the search fast.
const (
	gram           = 4
	shortestNeedle = 2 * gram
)

// gramAt returns the gram that s starts with.
func gramAt(s string) uint32 {
	return uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])
}

// A filter is a Bloom filter of the first grams of the needles. Its length is a power of two, or 0 for no needles.
type filter []uint64

func newFilter(needles []needle) filter {
	const wordsPerNeedle = 4
	if len(needles) == 0 {
		return nil
	}
	f := make(filter, 1<<bits.Len(uint(len(needles)*wordsPerNeedle)))
	for _, n := range needles {
		for offset := range gram {
			f.add(gramAt(n.text[offset:]))
		}
	}
	return f
}

// hash gives a gram two bits of one word, which keeps false hits rare in a filter that fits the CPU's cache.
// The word's number still has to be cut to the filter's length.
func hash(g uint32) (word, firstBit, secondBit uint64) {
	h := uint64(g) * 0x9e3779b97f4a7c15 // Fibonacci hashing
	return h >> 44, h >> 32 & 63, h >> 38 & 63
}

func (f filter) add(g uint32) {
	word, first, second := hash(g)
	f[word&uint64(len(f)-1)] |= 1<<first | 1<<second
}

// mayHave reports whether g may have been added. f must not be empty.
func (f filter) mayHave(g uint32) bool {
	word, first, second := hash(g)
	set := f[word&uint64(len(f)-1)]
	return set&(1<<first) != 0 && set&(1<<second) != 0
}

// next returns the first place from i on, in steps of a gram, whose gram may be a needle's, or len(text).
func (f filter) next(text string, i int) int {
	if len(f) == 0 {
		return len(text)
	}
	// Four grams in each turn share the loop's own instructions, which are as many as those of one test.
	for ; i+4*gram <= len(text); i += 4 * gram {
		s := text[i : i+4*gram]
		if f.mayHave(gramAt(s)) || f.mayHave(gramAt(s[gram:])) ||
			f.mayHave(gramAt(s[2*gram:])) || f.mayHave(gramAt(s[3*gram:])) {
			break
		}
	}
	for ; i+gram <= len(text); i += gram {
		if f.mayHave(gramAt(text[i : i+gram])) {
			return i
		}
	}
	return len(text)
}
