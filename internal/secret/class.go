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
	tilde
	percent
	atSign
	hexLetter // a to f, which are also lower

	hexLower    = lower | hexLetter
	letter      = lower | upper
	alnum       = letter | digit
	hexadecimal = hexLetter | digit
	base64URL   = alnum | dash | underscore
	base64Std   = alnum | base64Sign
)

// classes has the classes of each byte. It is a table because the output filter asks for every byte of a word.
var classes = [256]class{
	'a': hexLower, 'b': hexLower, 'c': hexLower,
	'd': hexLower, 'e': hexLower, 'f': hexLower,
	'g': lower, 'h': lower, 'i': lower, 'j': lower, 'k': lower, 'l': lower, 'm': lower,
	'n': lower, 'o': lower, 'p': lower, 'q': lower, 'r': lower, 's': lower, 't': lower,
	'u': lower, 'v': lower, 'w': lower, 'x': lower, 'y': lower, 'z': lower,
	'A': upper, 'B': upper, 'C': upper, 'D': upper, 'E': upper, 'F': upper, 'G': upper,
	'H': upper, 'I': upper, 'J': upper, 'K': upper, 'L': upper, 'M': upper, 'N': upper,
	'O': upper, 'P': upper, 'Q': upper, 'R': upper, 'S': upper, 'T': upper, 'U': upper,
	'V': upper, 'W': upper, 'X': upper, 'Y': upper, 'Z': upper,
	'0': digit, '1': digit, '2': digit, '3': digit, '4': digit,
	'5': digit, '6': digit, '7': digit, '8': digit, '9': digit,
	'-': dash, '_': underscore, '.': dot, '+': base64Sign, '/': base64Sign, '=': base64Sign,
	' ': space, '\t': space, '\r': space, '\n': space, '\\': backslash, '~': tilde, '%': percent, '@': atSign,
}

// classOf returns the one class that b belongs to, or 0. It never returns hexLetter.
func classOf(b byte) class { return classes[b] &^ hexLetter }

// has reports whether b is in c.
func (c class) has(b byte) bool { return c&classes[b] != 0 }

// occursIn reports whether some byte of s is in c.
func (c class) occursIn(s string) bool {
	for i := range len(s) {
		if c.has(s[i]) {
			return true
		}
	}
	return false
}

// runBack returns the longest suffix of s that is all in c.
func (c class) runBack(s string) string {
	n := len(s)
	for n > 0 && c.has(s[n-1]) {
		n--
	}
	return s[n:]
}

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
