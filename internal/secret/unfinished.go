package secret

import "strings"

// Unfinished returns where a secret may begin that more text would complete or lengthen, or len(text).
// A stream holds its output back from there. likely is the same for a secret of which there is some evidence:
// a format's whole prefix, or a secret's name. The stream holds that back even when the writer has gone quiet.
func Unfinished(text string) (possible, likely int) {
	from := max(0, len(text)-MaxToken)
	if i := unfinishedPEM(text[from:]); i >= 0 {
		return from + i, from + i
	}
	// Only a value in quotes holds a space, so any other secret is in the last word.
	lastWord := from + strings.LastIndexAny(text[from:], " \t\r\n") + 1
	likely = len(text)
	table := prefixes()
	for i := table.next(text, lastWord); i < len(text); i = table.next(text, i+1) {
		if startsToken(text, i) {
			likely = i
			break
		}
	}
	if !strings.HasSuffix(text, "\n") {
		likely = min(likely, unfinishedValue(text))
	}
	return min(lastWord, likely), likely
}

// startsToken reports whether all of text[i:] is the start of a token, with its whole prefix.
func startsToken(text string, i int) bool {
	s := text[i:]
	for k := range formats {
		f := &formats[k]
		if body, ok := strings.CutPrefix(s, f.prefix); ok && f.mayStart(text, i) && f.body.all(body) {
			return !f.wordPrefix || digit.occursIn(body)
		}
	}
	isWebToken := strings.HasPrefix(s, "eyJ") && (base64URL | dot).all(s)
	return isWebToken && !inWord(text, i)
}

// unfinishedValue returns where a value starts that has a secret's name and reaches the end of text, or len(text).
func unfinishedValue(text string) int {
	table := prefixes()
	for i := table.next(text, max(0, len(text)-Context)); i < len(text); i = table.next(text, i+1) {
		if !table.stemAt(text, i) {
			continue
		}
		a, nameEnd := assignmentAt(text, i)
		i = nameEnd - 1
		if a.link == noLink || a.end < len(strings.TrimRight(text, ",;")) {
			continue
		}
		// A prompt may end in "Password: [none]" or "Remove the token now?", and has to be shown.
		value := text[a.start:a.end]
		isPrompt := !a.quoted && (a.link == adjacent && !digit.occursIn(value) || value[0] == '[' || value[0] == '(')
		if !isPrompt && a.role(text) != noRole {
			return a.start
		}
	}
	return len(text)
}

// unfinishedPEM returns where a private key starts whose last line has not come yet, or -1.
func unfinishedPEM(text string) int {
	if !strings.Contains(text, "BEGIN ") { // Contains is much faster than LastIndex, and B is rarer than a dash.
		return -1
	}
	i := strings.LastIndex(text, pemBegin)
	if i < 0 {
		return -1
	}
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
	const shortestLine = 40
	lastLine := strings.LastIndexByte(body, '\n') + 1
	// The last line has not ended, and may be no more than a margin such as grep's so far.
	wholeLinesFit := lastLine > 0 && len(body)-lastLine < 8*shortestLine && keyLines(body[:lastLine]) == lastLine
	return wholeLinesFit || strings.Contains(body, "Proc-Type:") || (base64Std | space | backslash | dash).all(body)
}
