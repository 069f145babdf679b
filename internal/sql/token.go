package sql

import (
	"slices"
	"strings"
)

// A token is a word, a quoted name, a string or one punctuation mark.
type token struct {
	kind tokenKind
	text string // without quotes
}

type tokenKind uint8

const (
	word tokenKind = iota + 1 // a keyword, a plain name or a number
	quotedName
	stringLiteral
	punctuation
)

// is reports whether t is the keyword or punctuation mark s, in any case. Quoted text never is.
func (t token) is(s string) bool {
	return (t.kind == word || t.kind == punctuation) && strings.EqualFold(t.text, s)
}

// tokens are a statement, or a part of one.
type tokens []token

// keyword returns token i in lower case, or "" if it is missing or is no word.
func (ts tokens) keyword(i int) string {
	if i >= len(ts) || ts[i].kind != word {
		return ""
	}
	return strings.ToLower(ts[i].text)
}

// index returns the position of the first keyword or punctuation mark s, or -1.
func (ts tokens) index(s string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(s) })
}

func (ts tokens) has(s string) bool { return ts.index(s) >= 0 }

func (ts tokens) startsWith(want ...string) bool {
	return len(ts) >= len(want) && slices.EqualFunc(ts[:len(want)], want, token.is)
}

// last returns the last token, or the zero token if there is none.
func (ts tokens) last() token {
	if len(ts) == 0 {
		return token{}
	}
	return ts[len(ts)-1]
}

// String writes the tokens on one line. It empties strings, which may hold passwords.
func (ts tokens) String() string {
	var b strings.Builder
	for i, t := range ts {
		if i > 0 && spaceBetween(ts[i-1], t) {
			b.WriteByte(' ')
		}
		if t.kind == stringLiteral {
			b.WriteString("''")
		} else {
			b.WriteString(t.text)
		}
	}
	return b.String()
}

func spaceBetween(left, right token) bool {
	joinsRight := left.is(".") || left.is("(") || left.is("$")
	joinsLeft := right.kind == punctuation && strings.ContainsAny(right.text, ".,()")
	return !joinsRight && !joinsLeft
}
