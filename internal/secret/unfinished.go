package secret

import "strings"

// Unfinished returns where a token may begin that more text would complete or lengthen, or len(text).
// A stream holds its output back from there.
// likely says that the text has a format's whole prefix, rather than a few letters that many words start with.
func Unfinished(text string) (start int, likely bool) {
	from := max(0, len(text)-MaxToken)
	if i := unfinishedPEM(text[from:]); i >= 0 {
		return from + i, true
	}
	// No other token holds a space, so only the last word can be one.
	lastWord := len(text)
	for lastWord > from && !space.has(text[lastWord-1]) {
		lastWord--
	}
	for i := lastWord; i < len(text); i++ {
		s := text[i:]
		noPrefix := len(s) >= 3 && prefixes().first[prefixHash(first3(s))] == 0
		if noPrefix || inWord(text, i) {
			continue
		}
		if possible, likely := unfinishedAt(text, i); possible {
			return i, likely
		}
	}
	return len(text), false
}

// unfinishedAt reports whether all of text[i:] is the start of a token. For likely, see [Unfinished].
func unfinishedAt(text string, i int) (possible, likely bool) {
	s := text[i:]
	for k := range formats {
		f := &formats[k]
		if s[0] != f.prefix[0] || !f.mayStart(text, i) {
			continue
		}
		if body, ok := strings.CutPrefix(s, f.prefix); ok && f.body.all(body) {
			return true, len(s) > 2
		}
		if strings.HasPrefix(f.prefix, s) {
			return true, false
		}
	}
	for k := range shapes {
		prefix := shapes[k].prefix
		if body, ok := strings.CutPrefix(s, prefix); ok && !strings.ContainsAny(body, "/\"'") {
			return true, alnum.has(s[0]) // "://" starts every URL, and few have a password.
		}
		if strings.HasPrefix(prefix, s) {
			return true, false
		}
	}
	return false, false
}

// unfinishedPEM returns where a private key starts whose last line has not come yet, or -1.
func unfinishedPEM(text string) int {
	if !strings.Contains(text, pemBegin) { // Contains is much faster than LastIndex.
		return -1
	}
	i := strings.LastIndex(text, pemBegin)
	label, body, labelEnded := strings.Cut(text[i+len(pemBegin):], "-----")
	if !labelEnded {
		if (upper | space | dash).all(label) {
			return i
		}
		return -1
	}
	if strings.Contains(label, "PRIVATE KEY") && !strings.Contains(body, "-----") && mayBeKeyBody(body) {
		return i
	}
	return -1
}

// mayBeKeyBody reports whether what follows a key's first line could be the key, rather than code or prose.
func mayBeKeyBody(body string) bool {
	return strings.Contains(body, "Proc-Type:") || (base64Std | space | backslash | dash).all(body)
}
