package secret

import (
	"strings"

	"guard/internal/words"
)

// vendorExamples are parts of the example keys in the manuals of Stripe, Azure, Telegram, GitHub and jwt.io,
// and in RFCs 6749, 7519 and 7617. The last three start the MD5, SHA-1 and SHA-256 of the word "password".
const vendorExamples words.List = "4eC39HqLyjWD BQokikJOvBiI Eby8vdM02xNO C2y6yDjf5/R+ AAHdqTcvCH1v 16C7e42F292c " +
	"eyJzdWIiOiIxMjM0NTY3ODkw eyJpc3MiOiJqb2Ui WxhZGRpbjpvcGVu 2YotnFZFEjr1 tGzv3JOkF0XG czZCaGRSa3F0 EXAMPLE " +
	"5f4dcc3b5aa7 5baa61e4c9b9 5e884898da28"

// credible reports whether the token at s in text may be real, rather than an example.
func credible(text string, s Span) bool {
	token := text[s.Start:s.End]
	switch {
	case s.Name == privateKeyName:
		return keyLike(token)
	case vendorExamples.Any(token, strings.Contains):
		return false
	case s.Name == urlPasswordName:
		return loginLike(token, text[s.End+1:])
	case s.Name == urlTokenName:
		return true
	case s.Name == webTokenName:
		return !handTyped(token[strings.LastIndexByte(token, '.')+1:])
	}
	// A wrong checksum clears nothing: a token with one character mistyped gives the rest away.
	body := token[len(Prefix(token)):]
	return Checksummed(token) || !handTyped(body) && entropy(body) > 2.5
}

// keyLike reports whether what follows a private key's first line is mostly a key, and not the code that writes one.
func keyLike(body string) bool {
	const shortestKey = 60 // Ed25519 takes 64 characters.
	material := 0
	for word := range base64Std.words(body) {
		if len(word) >= 40 && !wordy(word) && entropy(word) > 2.5 {
			material += len(word)
		}
	}
	return material >= shortestKey && material*3 > len(body)
}

// loginLike reports whether a password in a URL may be real. rest is the text after the @.
func loginLike(password, rest string) bool {
	const fillers words.List = "pass ssword pwd secret token"
	switch {
	case strings.ContainsAny(password, "{}[]()*|"), password[0] == '$', handTyped(password), isDescription(password):
		return false
	case len(password) >= 12 && generated(password):
		return true
	case len(password) < 6, fillers.Any(strings.ToLower(password), strings.Contains):
		return false
	}
	// A password that a person chose counts only for a host that others can reach.
	return !strings.Contains(password, "%") && reachable(hostIn(rest))
}

// samplePasswordLevel returns the level of a password in a URL that is not [loginLike]. rest is the text after the @.
// One for this machine is still kept from the model, unless it reads like a manual's.
func samplePasswordLevel(password, rest string) Level {
	const shortest = 4
	isSample := len(password) < shortest || hasFiller(password) && letter.all(password) || exampleHost(hostIn(rest))
	switch {
	case isTemplate(password), strings.ContainsAny(password, "[]") && (hasFiller(password) || !digit.occursIn(password)):
		return Possible
	case isSample && !looksChosen(password), isDescription(password):
		return Stated
	}
	return Likely
}

// hostIn returns, in lower case, the host that the text after a login's @ starts with.
func hostIn(rest string) string {
	return strings.ToLower(nameClass.run(strings.TrimPrefix(rest, "tcp(")))
}

// reachable reports whether host may be a real one on a network, rather than this machine or an example.
func reachable(host string) bool {
	const local, localEndings words.List = "127. 0.0.0.0 host.", ".local .localhost"
	isLocal := !strings.Contains(host, ".") || local.Any(host, strings.HasPrefix) || localEndings.Any(host, strings.HasSuffix)
	return !isLocal && !exampleHost(host)
}

// exampleHost reports whether RFC 2606 reserves host for examples and tests.
func exampleHost(host string) bool {
	const reserved words.List = "example.com example.org example.net .example .test .invalid"
	return reserved.Any(host, strings.HasSuffix)
}
