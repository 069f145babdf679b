package secret

import "iter"

// A class is a set of ASCII characters.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	dash
	underscore
	dot
	base64Sign // + / =
	space
	backslash
	hexLetter // a to f, which are also lower

	letter      = lower | upper
	alnum       = letter | digit
	hexadecimal = hexLetter | digit
	base64URL   = alnum | dash | underscore
	base64Std   = alnum | base64Sign
)

// classOf returns the one class that b belongs to, or 0. It never returns hexLetter.
func classOf(b byte) class {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	}
	switch b {
	case '-':
		return dash
	case '_':
		return underscore
	case '.':
		return dot
	case '+', '/', '=':
		return base64Sign
	case ' ', '\t', '\r', '\n':
		return space
	case '\\':
		return backslash
	}
	return 0
}

// has reports whether b is in c.
func (c class) has(b byte) bool { return c&classOf(b) != 0 || c&hexLetter != 0 && b-'a' <= 'f'-'a' }

// run returns the longest prefix of s that is all in c.
func (c class) run(s string) string {
	n := 0
	for n < len(s) && c.has(s[n]) {
		n++
	}
	return s[:n]
}

// all reports whether every byte of s is in c.
func (c class) all(s string) bool { return len(c.run(s)) == len(s) }

// words yields each longest run of c in s.
func (c class) words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(s); i++ {
			word := c.run(s[i:])
			if word != "" && !yield(word) {
				return
			}
			i += len(word)
		}
	}
}
