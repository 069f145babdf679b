// Package secret recognises secrets: by a token's format,
// by the name that a value goes under, and by how a value looks.
package secret

import (
	"iter"
	"strings"
	"sync"
)

// A Span is a secret's place in a text, and what to call it.
type Span struct {
	Start, End int
	Name       string
}

// A shape is a secret with more structure than a format.
// match is given the text from the prefix on.
type shape struct {
	name   string
	prefix string
	match  func(s string) (start, end int)
}

const (
	privateKeyName  = "private key"
	webTokenName    = "JSON web token"
	urlPasswordName = "URL password"
)

var shapes = [...]shape{
	{privateKeyName, pemBegin, pemKey},
	{privateKeyName, "PuTTY-User-Key-File-", puttyKey},
	{webTokenName, "eyJ", webToken},
	{urlPasswordName, "://", urlPassword},
}

// An openerTable finds the rows whose prefix may start with three bytes, by their hash.
// A row's number is one more than its index, and those of shapes follow those of formats.
type openerTable struct {
	first [1 << openerBits]uint8
	after [1 + len(formats) + len(shapes)]uint8 // the next row to try
}

const openerBits = 15

var openers = sync.OnceValue(func() *openerTable {
	t := new(openerTable)
	clear(t.first[:]) // Fresh memory that is read before it is written takes two faults for each page.
	add := func(row uint8, start string) {
		slot := &t.first[opener(first3(start))]
		t.after[row], *slot = *slot, row
	}
	row := uint8(len(formats) + len(shapes))
	for i := len(shapes) - 1; i >= 0; i, row = i-1, row-1 {
		add(row, shapes[i].prefix)
	}
	for i := len(formats) - 1; i >= 0; i, row = i-1, row-1 {
		if prefix := formats[i].prefix; len(prefix) >= 3 {
			add(row, prefix)
		} else {
			for _, c := range "0123456789abcdef" { // Only formats in hex have so short a prefix.
				add(row, prefix+string(c))
			}
		}
	}
	return t
})

func first3(s string) uint32 { return uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0]) }

// opener hashes the low three bytes of x. The multiplier's zeros shift the fourth out.
func opener(x uint32) uint32 { return x * 0x3779b100 >> (32 - openerBits) }

// next returns the first place from i on where a prefix may start, or len(text).
func (t *openerTable) next(text string, i int) int {
	// Four places for each load and branch. This loop is where the output filter spends its time.
	for ; i+8 <= len(text); i += 4 {
		s := text[i : i+8]
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		if f := &t.first; f[opener(uint32(x))]|f[opener(uint32(x>>8))]|f[opener(uint32(x>>16))]|f[opener(uint32(x>>24))] != 0 {
			break
		}
	}
	for ; i+3 <= len(text); i++ {
		if t.first[opener(first3(text[i:]))] != 0 {
			return i
		}
	}
	return len(text)
}

// Tokens yields, in order, the parts of text that are in a known secret format.
func Tokens(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		table := openers()
		for i := table.next(text, 0); i < len(text); i = table.next(text, i+1) {
			if span, ok := table.tokenAt(text, i); ok {
				if !yield(span) {
					return
				}
				i = span.End - 1
			}
		}
	}
}

// HasToken reports whether any part of text is in a known secret format.
func HasToken(text string) bool {
	for range Tokens(text) {
		return true
	}
	return false
}

func (t *openerTable) tokenAt(text string, i int) (Span, bool) {
	s := text[i:]
	for row := t.first[opener(first3(s))]; row != 0; row = t.after[row] {
		if k := int(row) - 1; k < len(formats) {
			if f := &formats[k]; strings.HasPrefix(s, f.prefix) && f.mayStart(text, i) {
				if body := f.bodyOf(s); body != "" {
					return Span{i, i + len(f.prefix) + len(body), f.name}, true
				}
			}
		} else if sh := &shapes[k-len(formats)]; strings.HasPrefix(s, sh.prefix) && !inWord(text, i) {
			if start, end := sh.match(s); end > start {
				return Span{i + start, i + end, sh.name}, true
			}
		}
	}
	return Span{}, false
}

// mayStart reports whether a token of this format can have its prefix at text[i].
func (f *format) mayStart(text string, i int) bool {
	if f.prefix[0] == ':' {
		const shortestAccount = 5
		return i >= shortestAccount && digit.all(text[i-shortestAccount:i])
	}
	return !inWord(text, i)
}

// bodyOf returns what follows the prefix of the token that s starts with, or "" if it is no token.
func (f *format) bodyOf(s string) string {
	s = s[len(f.prefix):]
	body := f.body.run(s)
	if f.body&dot != 0 && len(body) < len(s) {
		body = strings.TrimRight(body, ".") // the end of a sentence
	}
	cutShort := f.body&letter == 0 && len(body) < len(s) && letter.has(s[len(body)])
	if len(body) < f.min || f.max > 0 && len(body) > f.max || cutShort || madeUp(body) || len(body) >= shortestPhrase && wordy(body) {
		return ""
	}
	return body
}

func inWord(text string, i int) bool {
	const blob = 24
	if i == 0 || !alnum.has(text[i]) {
		return false
	}
	if alnum.has(text[i-1]) {
		return !afterEscape(text[:i])
	}
	// Base64 has punctuation of its own, and any short prefix turns up in enough of it.
	before := text[max(0, i-blob):i]
	return len(before) == blob && text[i-1] != '=' && (base64URL.all(before) || base64Std.all(before)) && opaque(before)
}

// afterEscape reports whether the letter or digit that ends s is no part of a word:
// the end of \n, %20 or a terminal colour.
func afterEscape(s string) bool {
	n := len(s)
	colour := strings.TrimRight(s[max(0, n-24):n-1], "0123456789;")
	return n >= 2 && s[n-2] == '\\' || n >= 3 && s[n-3] == '%' || strings.HasSuffix(colour, "\x1b[")
}

// madeUp reports whether a token's body is one that documentation would show.
func madeUp(body string) bool {
	return strings.HasSuffix(body, "EXAMPLE") || strings.Contains(body, placeholderTag) ||
		strings.Trim(body, "xX0._-") == ""
}

const pemBegin = "-----BEGIN "

// pemKey matches what lies between the two marker lines of a private key.
// A marker with no key material after it, as in source code, is not a key.
func pemKey(s string) (start, end int) {
	const longestLabel = 48
	label, _, ok := strings.Cut(s[len(pemBegin):min(len(s), len(pemBegin)+longestLabel)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return 0, 0
	}
	start = len(pemBegin) + len(label) + len("-----")
	body := s[start:min(len(s), start+MaxToken)]
	if n := strings.Index(body, "-----"); n >= 0 {
		body = body[:n]
	} else {
		body = (base64Std | space | backslash).run(body)
	}
	const shortestLine = 40
	for word := range base64Std.words(body) {
		if len(word) >= shortestLine {
			lead := len(space.run(body))
			return start + lead, start + len(strings.TrimRight(body, " \t\r\n"))
		}
	}
	return 0, 0
}

// MaxToken bounds the length of a private key. An 8192-bit RSA key takes 6.4 KB.
const MaxToken = 16 << 10

func puttyKey(s string) (start, end int) {
	s = s[:min(len(s), MaxToken)]
	start, end = strings.Index(s, "Private-Lines:"), strings.Index(s, "Private-MAC:")
	if start < 0 {
		return 0, 0
	}
	return start, end
}

func webToken(s string) (start, end int) {
	const shortestPart = 14
	for part := range 3 {
		run := base64URL.run(s[end:min(len(s), MaxToken)])
		if len(run) < shortestPart || part == 1 && !strings.HasPrefix(run, "eyJ") || madeUp(run) {
			return 0, 0
		}
		end += len(run)
		if part < 2 {
			if end >= min(len(s), MaxToken) || s[end] != '.' {
				return 0, 0
			}
			end++
		}
	}
	return 0, end
}

// urlPassword matches the password in "://user:password@host".
func urlPassword(s string) (start, end int) {
	const longestAuthority = 512
	authority := s[3:min(len(s), longestAuthority)]
	authority, _, _ = strings.Cut(authority, "/")
	if !strings.Contains(authority, "@") {
		return 0, 0 // nearly every URL
	}
	if n := strings.IndexAny(authority, " \t\r\n\"'`<>\\"); n >= 0 {
		authority = authority[:n]
	}
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return 0, 0
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	if password == user || Common(password) {
		return 0, 0
	}
	start = 3 + len(user) + 1
	return start, start + len(password)
}

// Unfinished returns where a token may begin that more text would complete or lengthen, or len(text).
// likely says that it has a format's whole prefix, rather than a few letters that many words start with.
func Unfinished(text string) (start int, likely bool) {
	from := max(0, len(text)-MaxToken)
	if strings.Contains(text[from:], pemBegin) { // much faster than LastIndex
		i := strings.LastIndex(text[from:], pemBegin)
		label, body, closed := strings.Cut(text[from+i+len(pemBegin):], "-----")
		if closed && strings.Contains(label, "PRIVATE KEY") && !strings.Contains(body, "-----") && keyMaterial(body) ||
			!closed && (upper|space|dash).all(label) {
			return from + i, true
		}
	}
	word := len(text)
	for word > from && !space.has(text[word-1]) {
		word--
	}
	for i := word; i < len(text); i++ {
		s := text[i:]
		if len(s) >= 3 && openers().first[opener(first3(s))] == 0 || inWord(text, i) {
			continue
		}
		for k := range formats {
			if s[0] != formats[k].prefix[0] || !formats[k].mayStart(text, i) {
				continue
			}
			if body, ok := strings.CutPrefix(s, formats[k].prefix); ok && formats[k].body.all(body) {
				return i, len(s) > 2
			} else if strings.HasPrefix(formats[k].prefix, s) {
				return i, false
			}
		}
		for k := range shapes {
			if body, ok := strings.CutPrefix(s, shapes[k].prefix); ok && !strings.ContainsAny(body, "/\"'") {
				return i, alnum.has(s[0])
			} else if strings.HasPrefix(shapes[k].prefix, s) {
				return i, false
			}
		}
	}
	return len(text), false
}

// keyMaterial reports whether what follows a key's first line could be the key, rather than code or prose.
func keyMaterial(body string) bool {
	return strings.Contains(body, "Proc-Type:") || (base64Std | space | backslash | dash).all(body)
}
