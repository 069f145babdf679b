package secret

import (
	"strings"
	"sync"
)

// A prefixIndex finds, by a hash of three bytes, the formats and shapes whose prefix may start with them.
// It numbers their rows from 1, those of shapes after those of formats, so that 0 can mean none.
// It also finds the stems of secret names, so that one pass over a text serves for both.
type prefixIndex struct {
	first [1 << prefixHashBits]uint8 // for each hash, the first row to try
	after [rowCount]uint8            // for each row, the next one with the same hash
}

const (
	prefixHashBits = 15
	// optionRow stands for any option that takes a password. The rows after it are those of stems.
	// Each of these ends its chain.
	optionRow = 1 + len(formats) + len(shapes)
	rowCount  = optionRow + 1 + len(stems)
	_         = uint8(rowCount - 1) // Every row's number fits a byte.
)

// These are not a sync.OnceValue, which would allocate when the program starts.
var (
	theIndex   prefixIndex
	buildIndex sync.Once
)

// prefixes returns the index, which is built on first use.
func prefixes() *prefixIndex {
	buildIndex.Do(theIndex.build)
	return &theIndex
}

func (t *prefixIndex) build() {
	clear(t.first[:]) // Fresh memory that is read before it is written takes two page faults in place of one.
	for i := range stems {
		start := stems[i].text[:3]
		capitals := strings.ToUpper(start)
		for _, spelling := range [...]string{start, capitals, capitals[:1] + start[1:]} {
			t.first[prefixHash(first3(spelling))] = uint8(optionRow + 1 + i)
		}
	}
	for i := range passwordOptions {
		for option := range strings.FieldsSeq(string(passwordOptions[i].options)) {
			t.first[prefixHash(first3(" "+option[:2]))] = uint8(optionRow)
		}
	}
	t.first[prefixHash(first3(sudoReadsPassword))] = uint8(optionRow)
	t.first[prefixHash(first3(plainTextOption))] = uint8(optionRow)
	add := func(row int, start string) {
		slot := &t.first[prefixHash(first3(start))]
		t.after[row], *slot = *slot, uint8(row)
	}
	// Each row goes to the front of its chain, so adding them backwards keeps the order of the tables.
	for i := len(shapes) - 1; i >= 0; i-- {
		add(1+len(formats)+i, shapes[i].prefix)
	}
	for i := len(formats) - 1; i >= 0; i-- {
		prefix := formats[i].prefix
		if len(prefix) >= 3 {
			add(1+i, prefix)
			continue
		}
		for _, c := range "0123456789abcdef" { // Only hexadecimal formats have so short a prefix.
			add(1+i, prefix+string(c))
		}
	}
}

// first3 returns the first three bytes of s as a little-endian number.
func first3(s string) uint32 { return uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0]) }

// prefixHash hashes the low three bytes of x. The multiplier ends in eight zero bits, which shift the fourth out.
func prefixHash(x uint32) uint32 { return x * 0x3779b100 >> (32 - prefixHashBits) }

// mayStart reports whether a prefix may start with s, which has four bytes so that one load fetches it.
func (t *prefixIndex) mayStart(s string) bool {
	return t.first[prefixHash(uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)] != 0
}

// next returns the first place from i on where a prefix may start, or len(text).
func (t *prefixIndex) next(text string, i int) int {
	// The output filter spends its time in this loop. With constant places in a piece of constant length,
	// the compiler makes each test five instructions.
	const step = 8
	for ; i+step+3 <= len(text); i += step {
		switch s := text[i : i+step+3]; {
		case t.mayStart(s[0:4]):
			return i
		case t.mayStart(s[1:5]):
			return i + 1
		case t.mayStart(s[2:6]):
			return i + 2
		case t.mayStart(s[3:7]):
			return i + 3
		case t.mayStart(s[4:8]):
			return i + 4
		case t.mayStart(s[5:9]):
			return i + 5
		case t.mayStart(s[6:10]):
			return i + 6
		case t.mayStart(s[7:11]):
			return i + 7
		}
	}
	for ; i+3 <= len(text); i++ {
		if t.first[prefixHash(first3(text[i:]))] != 0 {
			return i
		}
	}
	return len(text)
}
