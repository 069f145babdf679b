package secret

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"guard/internal/words"
)

// This file has the second half of [Leaks]: generated values that are assigned to a secret's name.

// A literal is a word that is assigned to something.
type literal struct {
	start, end int
	quoted     bool
	scheme     string // one of authSchemes, if it came before the word
}

const shortestLiteral = 12

// literalAfter finds a word that is long enough for a secret after the separator at text[sep].
// Source code has a separator on most lines, so this has to be quick to say no.
func literalAfter(text string, sep int) (l literal, ok bool) {
	const longest, widestGap = 512, 40
	i := sep + 1
	for end := min(len(text), sep+widestGap); i < end && (text[i] == ' ' || text[i] == '\t'); {
		i++
	}
	if i+shortestLiteral > len(text) {
		return l, false
	}
	spaced := i > sep+1
	if text[i] == '\\' { // JSON inside a string
		i++
	}
	l.quoted = text[i] == '"' || text[i] == '\'' || text[i] == '`'
	if l.quoted {
		i++
	}
	for _, scheme := range authSchemes {
		if strings.HasPrefix(text[i:], scheme) {
			i, l.scheme = i+len(scheme), scheme
		}
	}
	l.start = i
	// A word without quotes after a space, as in "a = b*c", is likely to be code, in which symbols are operators.
	likeCode := spaced && !l.quoted
	for end := min(len(text), l.start+longest); i < end; i++ {
		c := text[i]
		inToken := c != '=' && (base64Std|base64URL|dot).has(c) || c == '~'
		if !inToken && (likeCode || strings.IndexByte("!@#$%^*?", c) < 0) {
			break
		}
	}
	if i-l.start < shortestLiteral || i-l.start == longest {
		return l, false
	}
	i = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[i:], "="), "=")) // the padding of base64
	l.end = l.start + len(strings.TrimRight(text[l.start:i], "."))
	if i < len(text) {
		// A word that goes on as an expression does is the name of a variable or a function.
		opensBracket := text[sep] != '>' && strings.IndexByte("([{:<", text[i]) >= 0
		endsOperand := likeCode && l.scheme == "" && strings.IndexByte(";,)", text[i]) >= 0
		if opensBracket || endsOperand {
			return l, false
		}
	}
	return l, l.end-l.start >= shortestLiteral
}

// generatedAfter finds a generated value after the separator at text[sep], if a secret's name comes before it.
func generatedAfter(text string, sep int) (Span, bool) {
	l, ok := literalAfter(text, sep)
	if !ok {
		return Span{}, false
	}
	before := strings.TrimRight(text[max(0, sep-longestName):sep], ":=\"'\\] \t")
	name, value := nameBefore(before), text[l.start:l.end]
	if name != "" && strings.HasSuffix(before, `\`+name) { // after \n
		name = name[1:]
	}
	if !hasStem(name) || !claimsSecret(name, l.scheme != "") || !l.looksSecret(name, value) {
		return Span{}, false
	}
	return Span{Start: l.start, End: l.end, Name: valueOf + name[strings.LastIndexByte(name, '.')+1:]}, true
}

// looksSecret reports whether value, the literal's text, looks like a real secret when it is assigned to name.
func (l literal) looksSecret(name, value string) bool {
	if !generated(value) || isIdentifier(value) {
		return false
	}
	shortWord := len(value) < shortestPhrase && letter.all(value)
	if !l.quoted && (shortWord || isSelector(value)) {
		return false // a name in code
	}
	// Most things that are called just "key" are keys of maps, and their values are abbreviations.
	const surelySecret words.List = "api secret token pass"
	if abbreviated(value) && !surelySecret.Any(strings.ToLower(name), strings.Contains) {
		return false
	}
	return l.scheme != "Basic " || isLogin(value)
}

// isLogin reports whether value is USER:PASSWORD in base64, with a password that is in no tutorial.
func isLogin(value string) bool {
	login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	user, password, ok := strings.Cut(string(login), ":")
	if err != nil || !ok || !utf8.Valid(login) {
		return false
	}
	return !Common(password) || generated(user)
}

// valueOf starts the name of a span that is a secret for what it is assigned to.
const valueOf = "value of "

// claimsSecret reports whether a generated value under name is a secret.
// scheme says that the value followed "Bearer" or the like.
func claimsSecret(name string, scheme bool) bool {
	const (
		derived   words.List = "hash digest checksum sum sha md fingerprint thumbprint arn uuid etag signature"
		notSecret words.List = "public pub publishable next page pagination continuation sync idempotency"
	)
	parts := Words(name[strings.LastIndexByte(name, '.')+1:])
	if len(parts) == 0 || public(name) {
		return false
	}
	last := parts[len(parts)-1]
	if derived.Any(last, strings.HasSuffix) || notSecret.HasAny(parts) {
		return false
	}
	// Of a.b.c only c is judged, unless it is a bare "key", which needs what comes before it, as in api.key.
	if len(parts) > 1 || last != "key" {
		name = strings.Join(parts, "_")
	}
	return Name(name) || scheme && claimOf(name) == weakClaim || strings.HasSuffix(name, "auth")
}

// isIdentifier reports whether value names something, as a hash, a UUID, a path or a public key does.
func isIdentifier(value string) bool {
	uuid := len(value) == 36 && strings.Count(value, "-") == 4 && (hexadecimal | dash).all(strings.ToLower(value))
	const publicStarts words.List = "sha1- sha256- sha384- sha512- pk_ pk. phc_ sb_publishable_ ssh- 0x $ ./ ../ ~/ //"
	if uuid || publicStarts.Any(value, strings.HasPrefix) || filePath(value) {
		return true
	}
	return HasStandIn(value) || vendorExamples.Any(value, strings.Contains)
}

// isSelector reports whether value may be code such as pkg.Name or a+b.
func isSelector(value string) bool {
	if !strings.Contains(value, ".") {
		return false
	}
	for word := range alnum.words(value) {
		if len(word) >= shortestPhrase && !wordy(word) {
			return false
		}
	}
	return true
}
