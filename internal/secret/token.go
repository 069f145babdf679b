package secret

import (
	"hash/crc32"
	"iter"
	"strings"

	"guard/internal/words"
)

// Tokens yields, in order, the parts of text that are in a known secret format.
func Tokens(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		table := prefixes()
		for i := table.next(text, 0); i < len(text); i = table.next(text, i+1) {
			if span, ok := table.tokenAt(text, i); ok {
				if !yield(span) {
					return
				}
				i = max(i, span.End-1)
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

// tokenAt returns the token whose prefix starts at text[i], if there is one.
func (t *prefixIndex) tokenAt(text string, i int) (Span, bool) {
	s := text[i:]
	for row := t.first[prefixHash(first3(s))]; row != 0 && int(row) < optionRow; row = t.after[row] {
		k := int(row) - 1
		if k < len(formats) {
			f := &formats[k]
			if s[0] != f.prefix[0] || !strings.HasPrefix(s, f.prefix) || !f.mayStart(text, i) {
				continue
			}
			if body := f.bodyOf(s); body != "" {
				return Span{Start: i - f.lead, End: i + len(f.prefix) + len(body), Name: f.name}, true
			}
			continue
		}
		sh := &shapes[k-len(formats)]
		if s[0] != sh.prefix[0] || !strings.HasPrefix(s, sh.prefix) || inWord(text, i) {
			continue
		}
		if start, end := sh.match(text, i); end > start {
			return Span{Start: start, End: end, Name: sh.name}, true
		}
	}
	return Span{}, false
}

// mayStart reports whether a token of this format can have its prefix at text[i].
func (f *format) mayStart(text string, i int) bool {
	if f.afterDigits > 0 {
		return i >= f.afterDigits && digit.all(text[i-f.afterDigits:i])
	}
	if f.lead > 0 {
		return len(f.leadClass.runBack(text[max(0, i-f.lead-1):i])) == f.lead && !handTyped(text[i-f.lead:i+len(f.prefix)])
	}
	if f.wordPrefix && i > 0 && strings.IndexByte("-_./+", text[i-1]) >= 0 {
		return false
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
	if len(body) < f.min || f.max > 0 && len(body) > f.max {
		return ""
	}
	// A hexadecimal body that runs into another letter is only the start of some longer word.
	startOfWord := f.body&letter == 0 && len(body) < len(s) && letter.has(s[len(body)])
	if startOfWord || f.lead == 0 && isSampleBody(body) {
		return ""
	}
	if len(body) >= shortestPhrase && wordy(body) {
		return "" // an identifier, such as npm_config_global_style_of_the_project
	}
	return body
}

// inWord reports whether text[i] is in the middle of a word or of base64, where no token starts.
func inWord(text string, i int) bool {
	const blob = 24 // how much has to look like base64
	if i == 0 || !alnum.has(text[i]) {
		return false
	}
	if alnum.has(text[i-1]) {
		return !afterEscape(text[:i])
	}
	// Base64 has punctuation of its own, and any short prefix turns up in enough of it.
	before := text[max(0, i-blob):i]
	if len(before) < blob || text[i-1] == '=' {
		return false
	}
	return (base64URL.all(before) || base64Std.all(before)) && opaque(before)
}

// afterEscape reports whether the letter or digit that ends s is no part of a word:
// the end of \n, %20 or a terminal colour.
func afterEscape(s string) bool {
	n := len(s)
	backslashEscape := n >= 2 && s[n-2] == '\\'
	percentEscape := n >= 3 && s[n-3] == '%'
	beforeParameters := strings.TrimRight(s[max(0, n-24):n-1], "0123456789;")
	return backslashEscape || percentEscape || strings.HasSuffix(beforeParameters, "\x1b[")
}

// isSampleBody reports whether a token's body is one that documentation would show.
func isSampleBody(body string) bool {
	return strings.HasSuffix(body, "EXAMPLE") || strings.Contains(body, placeholderTag) ||
		strings.Trim(body, "xX0._-") == ""
}

// Prefix returns the start of a token that its format fixes, and that so gives nothing away.
func Prefix(token string) (longest string) {
	for i := range formats {
		if prefix := formats[i].prefix; len(prefix) > len(longest) && strings.HasPrefix(token, prefix) {
			longest = prefix
		}
	}
	return longest
}

// Checksummed reports whether token is GitHub's or npm's, and ends in the right checksum:
// the CRC-32 of its 30 random characters, in base 62.
func Checksummed(token string) bool {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if len(token) != 40 || !words.List("ghp_ gho_ ghu_ ghs_ ghr_ npm_").Has(token[:4]) {
		return false
	}
	sum := crc32.ChecksumIEEE([]byte(token[4:34]))
	for i := 39; i >= 34; i, sum = i-1, sum/62 {
		if token[i] != digits[sum%62] {
			return false
		}
	}
	return true
}
