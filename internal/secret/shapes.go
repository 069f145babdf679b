package secret

import "strings"

// A shape is a kind of secret that has more structure than a [format] can describe.
type shape struct {
	name   string
	prefix string
	// match returns the place of the secret whose prefix is at text[at]. An empty range means none.
	match func(text string, at int) (start, end int)
}

const (
	privateKeyName  = "private key"
	webTokenName    = "JSON web token"
	webKeyName      = "JSON web key"
	urlPasswordName = "URL password"
	urlTokenName    = "URL token"
	discordName     = "Discord bot token"
)

var shapes = [...]shape{
	{name: privateKeyName, prefix: pemBegin, match: pemKey},
	{name: privateKeyName, prefix: "PuTTY-User-Key-File-", match: puttyKey},
	{name: webTokenName, prefix: "eyJ", match: webToken},
	{name: urlPasswordName, prefix: "://", match: urlPassword},
	{name: urlTokenName, prefix: "://", match: urlToken},
	{name: urlPasswordName, prefix: "@tcp(", match: dsnPassword},
	{name: urlPasswordName, prefix: ":thin:", match: oraclePassword},
	{name: urlPasswordName, prefix: "sqlplus ", match: oraclePassword},
	// The private members of a key, from RFC 7518, sections 6.2.2 and 6.3.2.
	{name: webKeyName, prefix: `"d":`, match: webKeyMember},
	{name: webKeyName, prefix: `"p":`, match: webKeyMember},
	{name: webKeyName, prefix: `"q":`, match: webKeyMember},
	{name: webKeyName, prefix: `"dp":`, match: webKeyMember},
	{name: webKeyName, prefix: `"dq":`, match: webKeyMember},
	{name: webKeyName, prefix: `"qi":`, match: webKeyMember},
	{name: "Airtable token", prefix: "pat", match: airtableToken},
	{name: "Salesforce token", prefix: "00D", match: salesforceToken},
	// A bot's token starts with its number in base64. Those since 2022 start with 10 to 15.
	{name: discordName, prefix: "MTA", match: discordToken},
	{name: discordName, prefix: "MTE", match: discordToken},
	{name: discordName, prefix: "MTI", match: discordToken},
	{name: discordName, prefix: "MTM", match: discordToken},
	{name: discordName, prefix: "MTQ", match: discordToken},
	{name: discordName, prefix: "MTU", match: discordToken},
}

const pemBegin = "-----BEGIN "

// pemKey matches what lies between the two marker lines of a private key.
// A marker with no key material after it, as in source code, is not a key.
func pemKey(text string, at int) (start, end int) {
	const longestLabel = 48
	s := text[at:]
	label, _, ok := strings.Cut(s[len(pemBegin):min(len(s), len(pemBegin)+longestLabel)], "-----")
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return 0, 0
	}
	start = len(pemBegin) + len(label) + len("-----")
	body := s[start:min(len(s), start+MaxToken)]
	if n := strings.Index(body, "-----"); n >= 0 {
		body = body[:n]
	} else {
		body = body[:keyLines(body)]
	}
	const shortestLine = 40
	for word := range base64Std.words(body) {
		if len(word) >= shortestLine && !wordy(word) { // The name of a test may be as long.
			lead := len(space.run(body))
			return at + start + lead, at + start + len(strings.TrimRight(body, " \t\r\n"))
		}
	}
	return 0, 0
}

// keyLines returns how much of body, which follows a key's first marker and has no second one, is the key.
// Each line may have something in front, such as grep's file name and line number, or the sign of a comment.
func keyLines(body string) int {
	const shortestLine = 40
	end, offset := len((base64Std | space | backslash).run(body)), 0
	for line := range strings.Lines(body) {
		material := base64Std.runBack(strings.TrimRight(line, " \r\n"))
		isHeader := strings.Contains(line, "Proc-Type:") || strings.Contains(line, "DEK-Info:")
		isBlank := material == "" && len(strings.Fields(line)) <= 1 || digit.all(material)
		offset += len(line)
		if len(material) >= shortestLine {
			end = max(end, offset)
		} else if offset > end && !isHeader && !isBlank {
			break
		}
	}
	return end
}

// MaxToken bounds the length of a private key. An 8192-bit RSA key takes 6.4 KB.
const MaxToken = 16 << 10

// puttyKey matches the private lines of a PuTTY key file.
func puttyKey(text string, at int) (start, end int) {
	s := text[at:min(len(text), at+MaxToken)]
	start, end = strings.Index(s, "Private-Lines:"), strings.Index(s, "Private-MAC:")
	if start < 0 || end < start || !hasOpaque(s[start:end]) { // Code that parses the format has the markers too.
		return 0, 0
	}
	return at + start, at + end
}

// webToken matches a JSON web token: three parts in base64, joined by dots, of which the first two are JSON objects.
func webToken(text string, at int) (start, end int) {
	const shortestPart = 14
	s := text[at:]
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
	return at, at + end
}

// webKeyMember matches the value of a private member of a JSON web key. The key's type may come before or after it,
// so only the length and the alphabet tell: the shortest is the d of an elliptic curve, and the rest belong to RSA.
func webKeyMember(text string, at int) (start, end int) {
	const shortestD, shortestOther = 43, 86
	c := cursor{text: text[:min(len(text), at+MaxToken)], at: at + strings.IndexByte(text[at:], ':') + 1}
	c.skipBlanks()
	if !c.take(`"`) {
		return 0, 0
	}
	start = c.at
	value := c.takeWord(base64URL)
	isLong := len(value) >= shortestOther || len(value) >= shortestD && strings.HasPrefix(text[at:], `"d"`)
	if !isLong || c.peek() != '"' || !lower.occursIn(value) || !upper.occursIn(value) || !opaque(value) {
		return 0, 0
	}
	return start, c.at
}

// userInfo returns the login and the host of the URL that has its "://" at text[at], or nothing if it has no login.
func userInfo(text string, at int) (login, host string) {
	const longestAuthority = 512
	authority := text[at+len("://") : min(len(text), at+longestAuthority)]
	if n := strings.IndexByte(authority, '/'); n >= 0 {
		authority = authority[:n]
	}
	if strings.IndexByte(authority, '@') < 0 {
		return "", "" // nearly every URL
	}
	if n := strings.IndexAny(authority, " \t\r\n\"'`<>\\"); n >= 0 {
		authority = authority[:n]
	}
	sign := strings.LastIndexByte(authority, '@')
	return authority[:max(0, sign)], authority[sign+1:]
}

// urlPassword matches the password in "://user:password@host".
func urlPassword(text string, at int) (start, end int) {
	login, _ := userInfo(text, at)
	if login == "" {
		return 0, 0
	}
	user, password, _ := strings.Cut(login, ":")
	if password == "" || password == user || Common(password) || password == "x-oauth-basic" {
		return 0, 0
	}
	if isDescription(password) && generated(user) { // The user is the secret, as in TOKEN:x-access-token@host.
		return 0, 0
	}
	start = at + len("://") + len(user) + 1
	return start, start + len(password)
}

// urlToken matches the token in "://token@host". The one in a Sentry address is public.
func urlToken(text string, at int) (start, end int) {
	login, host := userInfo(text, at)
	token, _, _ := strings.Cut(login, ":")
	if len(token) < shortestPhrase || !base64URL.all(token) || !generated(token) || Prefix(token) != "" {
		return 0, 0
	}
	if strings.HasSuffix(text[:at], "ssh") { // There it is the name of an account.
		return 0, 0
	}
	if strings.Contains(host, "sentry") || strings.Contains(host, "glitchtip") {
		return 0, 0
	}
	start = at + len("://")
	return start, start + len(token)
}

// dsnPassword matches the password in "user:password@tcp(host)", as Go's MySQL driver takes it.
func dsnPassword(text string, at int) (start, end int) {
	login := text[max(0, at-longestName):at]
	login = login[strings.LastIndexAny(login, " \t\n\"'`/")+1:]
	user, password, _ := strings.Cut(login, ":")
	if password == user || Common(password) {
		return 0, 0
	}
	return at - len(password), at
}

// oraclePassword matches the password in "user/password@host", which follows the name of Oracle's driver or shell.
func oraclePassword(text string, at int) (start, end int) {
	line, _, _ := strings.Cut(text[at:min(len(text), at+longestName)], "\n")
	login, _, hasHost := strings.Cut(line, "@")
	user, password, _ := strings.Cut(login[strings.LastIndexAny(login, " :")+1:], "/")
	if !hasHost || user == "" || password == user || Common(password) {
		return 0, 0
	}
	return at + len(login) - len(password), at + len(login)
}

// airtableToken matches "pat", an ID of 14 characters, a dot and 64 hexadecimal digits.
func airtableToken(text string, at int) (start, end int) {
	const idEnd, length = 17, 82
	s := text[at:min(len(text), at+length+1)]
	if len(s) < length || s[idEnd] != '.' || !alnum.all(s[:idEnd]) || len(hexadecimal.run(s[idEnd+1:])) != length-idEnd-1 {
		return 0, 0
	}
	return at, at + length
}

// salesforceToken matches an organisation's ID of 15 characters, an exclamation mark and a session.
func salesforceToken(text string, at int) (start, end int) {
	const idEnd, shortestSession = 15, 80
	s := text[at:min(len(text), at+MaxToken)]
	if len(s) <= idEnd || s[idEnd] != '!' || !alnum.all(s[:idEnd]) {
		return 0, 0
	}
	session := (base64URL | dot).run(s[idEnd+1:])
	if len(session) < shortestSession {
		return 0, 0
	}
	return at, at + idEnd + 1 + len(session)
}

// discordToken matches a bot's number, a time of 6 characters and a signature, joined by dots.
func discordToken(text string, at int) (start, end int) {
	const longest, timeLength, shortestPart = 80, 6, 24
	token := strings.TrimRight((base64URL | dot).run(text[at:min(len(text), at+longest)]), ".")
	parts := strings.Split(token, ".")
	if len(parts) != 3 || len(parts[1]) != timeLength || min(len(parts[0]), len(parts[2])) < shortestPart {
		return 0, 0
	}
	return at, at + len(token)
}
