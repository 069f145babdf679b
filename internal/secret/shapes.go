package secret

import "strings"

// A shape is a kind of secret that has more structure than a [format] can describe.
type shape struct {
	name   string
	prefix string
	// match is given the text from the prefix on, and returns the secret's place in it. An empty range means none.
	match func(s string) (start, end int)
}

const (
	privateKeyName  = "private key"
	webTokenName    = "JSON web token"
	urlPasswordName = "URL password"
)

var shapes = [...]shape{
	{name: privateKeyName, prefix: pemBegin, match: pemKey},
	{name: privateKeyName, prefix: "PuTTY-User-Key-File-", match: puttyKey},
	{name: webTokenName, prefix: "eyJ", match: webToken},
	{name: urlPasswordName, prefix: "://", match: urlPassword},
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

// puttyKey matches the private lines of a PuTTY key file.
func puttyKey(s string) (start, end int) {
	s = s[:min(len(s), MaxToken)]
	start, end = strings.Index(s, "Private-Lines:"), strings.Index(s, "Private-MAC:")
	if start < 0 {
		return 0, 0
	}
	return start, end
}

// webToken matches a JSON web token: three parts in base64, joined by dots, of which the first two are JSON objects.
func webToken(s string) (start, end int) {
	const shortestPart = 14
	for part := range 3 {
		run := base64URL.run(s[end:min(len(s), MaxToken)])
		badPayload := part == 1 && !strings.HasPrefix(run, "eyJ")
		if len(run) < shortestPart || badPayload || isSampleBody(run) {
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
