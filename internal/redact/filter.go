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
			word, mask := f.slot(gramAt(n.text[offset:]))
			*word |= mask
		}
	}
	return f
}

// slot gives a gram two bits of one word, which keeps false hits rare in a filter that fits the CPU's cache.
func (f filter) slot(g uint32) (word *uint64, mask uint64) {
	h := uint64(g) * 0x9e3779b97f4a7c15 // Fibonacci hashing
	return &f[h>>44&uint64(len(f)-1)], 1<<(h>>32&63) | 1<<(h>>38&63)
}

// next returns the first place from i on, in steps of a gram, whose gram may be a needle's, or len(text).
func (f filter) next(text string, i int) int {
	if len(f) == 0 {
		return len(text)
	}
	for ; i+gram <= len(text); i += gram {
		if word, mask := f.slot(gramAt(text[i : i+gram])); *word&mask == mask {
			return i
		}
	}
	return len(text)
}
