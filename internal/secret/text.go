package secret

import (
	"iter"
	"slices"
	"strings"
)

// assignments yields the values in text that stand after a secret's name,
// as JSON, YAML, INI, XML, a header or a query string writes them.
func assignments(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := 0; i < len(text); i++ {
			if c := text[i]; c != '=' && c != ':' && c != '>' {
				continue
			}
			name := nameBefore(text[:i])
			if claimOf(name) == noClaim {
				continue
			}
			start, end := valueAfter(text, i)
			value := text[start:end]
			if !secretValue(name, value) {
				continue
			}
			if !yield(Span{Start: start, End: end, Name: name}) {
				return
			}
			i = end
		}
	}
}

// secretValue reports whether value is a secret when it is assigned to name.
func secretValue(name, value string) bool {
	if strings.EqualFold(value, name) {
		return false // a label in a translation, as in "password": "Password"
	}
	if flag(value) || Placeholder(value) || filePath(value) {
		return false
	}
	return claimed(name, value)
}

// longestName is how far before a separator a name is looked for.
const longestName = 128

// authSchemes are the words that come before the secret in an Authorization header.
var authSchemes = [...]string{"Bearer ", "Basic ", "token "}

// nameBefore returns the name that s ends in, ignoring any spaces and quotes after it.
func nameBefore(s string) string {
	s = strings.TrimRight(s[max(0, len(s)-longestName):], " \t\"'")
	n := len(s)
	for n > 0 && (base64URL | dot).has(s[n-1]) {
		n--
	}
	return s[n:]
}

// valueAfter finds the value that follows the separator at text[sep].
func valueAfter(text string, sep int) (start, end int) {
	rest := strings.TrimLeft(text[sep+1:], " \t=>")
	stops := " \t\r\n,;&\"'"
	switch {
	case text[sep] == '>':
		stops = "<\r\n"
	case strings.HasPrefix(rest, `"`), strings.HasPrefix(rest, "'"):
		stops, rest = rest[:1]+"\r\n", rest[1:]
		if closesQuote(text, sep, stops[:1]) {
			rest = ""
		}
	case strings.HasPrefix(rest, "{"), strings.HasPrefix(rest, "["):
		rest = "" // A nested structure is judged by the names inside it.
	}
	for _, scheme := range authSchemes {
		rest = strings.TrimPrefix(rest, scheme)
	}
	start = len(text) - len(rest)
	rest = rest[:min(len(rest), MaxToken)]
	if n := strings.IndexAny(rest, stops); n >= 0 {
		return start, start + n
	}
	return start, start + len(rest)
}

// closesQuote reports whether the quote after the separator at text[sep] ends a string, as in grep 'API_KEY=' file.
func closesQuote(text string, sep int, quote string) bool {
	line := text[max(0, sep-longestName):sep]
	line = line[strings.LastIndexByte(line, '\n')+1:]
	return strings.HasPrefix(text[sep+1:], quote+" ") && strings.Count(line, quote)%2 == 1
}

// Find returns, in order and without overlap, the parts of text
// that are in a secret format or stand after a secret's name.
func Find(text string) []Span {
	return Merge(slices.AppendSeq(slices.Collect(assignments(text)), Tokens(text)))
}

// Merge sorts spans and joins those that overlap, under the name of the first.
func Merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var merged []Span
	for _, s := range spans {
		if n := len(merged); n > 0 && s.Start < merged[n-1].End {
			merged[n-1].End = max(merged[n-1].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// Hidden is what is shown in place of a secret.
const Hidden = "<" + placeholderTag + ">"

// Mask replaces what [Find] finds with [Hidden].
func Mask(text string) string {
	var b strings.Builder
	done := 0
	for _, s := range Find(text) {
		b.WriteString(text[done:s.Start])
		b.WriteString(Hidden)
		done = s.End
	}
	b.WriteString(text[done:])
	return b.String()
}

// Confides reports whether a comment speaks of a secret and has a word that could be one,
// as in "the old password is sunshine77".
func Confides(comment string) bool {
	namesSecret := func(word string) bool { return wordClaim("the", word) == strongClaim }
	return alphanumeric(comment) && slices.ContainsFunc(Words(comment), namesSecret)
}

// Suspect reports whether text holds what [Find] finds, or any word that looks generated.
// It suits text that is already suspected for where it stands.
func Suspect(text string) bool {
	return len(Find(text)) > 0 || hasOpaque(text)
}
