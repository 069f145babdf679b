// Package words keeps sets of names as constant strings,
// which cost nothing when the program starts.
package words

import "strings"

// A List is a set of words separated by spaces. A word means only itself:
// a table that needs to say more about one uses a field of its own.
type List string

// Has reports whether word is in the list.
func (l List) Has(word string) bool {
	if word == "" || len(word) > len(l) {
		return false
	}
	s := string(l)
	for from := 0; ; {
		i := strings.Index(s[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		startsWord := start == 0 || s[start-1] == ' '
		endsWord := end == len(s) || s[end] == ' '
		if startsWord && endsWord {
			return !strings.Contains(word, " ") // Two neighbours in the list are not one word.
		}
		from = start + 1
	}
}

// HasAny reports whether any of the words is in the list.
func (l List) HasAny(words []string) bool {
	for _, w := range words {
		if l.Has(w) {
			return true
		}
	}
	return false
}

// Find returns the first word of the list for which match(s, word) holds,
// as in l.Find(name, strings.HasSuffix).
func (l List) Find(s string, match func(s, word string) bool) (string, bool) {
	for w := range strings.FieldsSeq(string(l)) {
		if match(s, w) {
			return w, true
		}
	}
	return "", false
}

// Any reports whether match(s, word) holds for some word of the list.
func (l List) Any(s string, match func(s, word string) bool) bool {
	_, ok := l.Find(s, match)
	return ok
}

// With returns the list with one more word at its end.
func (l List) With(word string) List {
	if l == "" {
		return List(word)
	}
	return l + " " + List(word)
}

// Slice returns the words of the list, in order.
func (l List) Slice() []string { return strings.Fields(string(l)) }
