package secret

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"guard/internal/words"
)

// Leaks returns, in order and without overlap, the parts of text that are worth stopping someone's work for:
// tokens that no documentation shows, and generated values after a secret's name.
// It is stricter than [Find], for which a false alarm only costs a mask.
func Leaks(text string) []Span {
	var spans []Span
	for s := range Tokens(text) {
		if credible(text, s) {
			spans = append(spans, s)
		}
	}
	for _, sep := range [...]byte{'=', ':', '>'} {
		for i := 0; ; i++ {
			n := strings.IndexByte(text[i:], sep)
			if n < 0 {
				break
			}
			i += n
			if s, ok := generatedAfter(text, i); ok {
				spans, i = append(spans, s), s.End-1
			}
		}
	}
	return Merge(spans)
}

// Prefix returns the start of a token that its format fixes, and that so gives nothing away.
func Prefix(token string) string {
	for i := range formats {
		if strings.HasPrefix(token, formats[i].prefix) {
			return formats[i].prefix
		}
	}
	return ""
}

// documented are parts of the example keys in the manuals of Stripe, Azure, Telegram, GitHub and jwt.io, and in RFCs 6749, 7519 and 7617.
const documented words.List = "4eC39HqLyjWD BQokikJOvBiI Eby8vdM02xNO C2y6yDjf5/R+ AAHdqTcvCH1v 16C7e42F292c " +
	"eyJzdWIiOiIxMjM0NTY3ODkw eyJpc3MiOiJqb2Ui WxhZGRpbjpvcGVu 2YotnFZFEjr1 tGzv3JOkF0XG czZCaGRSa3F0 EXAMPLE"

func credible(text string, s Span) bool {
	token := text[s.Start:s.End]
	switch {
	case s.Name == privateKeyName:
		return keyLike(token)
	case documented.Any(token, strings.Contains):
		return false
	case s.Name == urlPasswordName:
		return loginLike(token, text[s.End+1:])
	case s.Name == webTokenName:
		return !typed(token[strings.LastIndexByte(token, '.')+1:])
	}
	// A wrong checksum clears nothing: a token with one character mistyped gives the rest away.
	body := token[len(Prefix(token)):]
	return Checksummed(token) || !typed(body) && entropy(body) > 2.5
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
	const says words.List = "pass ssword pwd secret token"
	host := strings.ToLower((base64URL | dot).run(rest))
	switch {
	case strings.ContainsAny(password, "{}[]()*|") || password[0] == '$' || typed(password):
		return false
	case len(password) >= 12 && generated(password):
		return true
	case len(password) < 6, says.Any(strings.ToLower(password), strings.Contains):
		return false
	}
	// A password that a person chose counts only for a host that others can reach.
	return strings.Contains(host, ".") && !strings.Contains(password, "%") &&
		!words.List("127. 0.0.0.0 host.").Any(host, strings.HasPrefix) &&
		!words.List("example.com example.org example.net .example .test .invalid .local .localhost").Any(host, strings.HasSuffix)
}

// A literal is a word that is assigned to something.
type literal struct {
	start, end int
	quoted     bool
	scheme     string // of an Authorization header
}

const shortestLiteral = 12

// literalAfter finds a word that is long enough for a secret after the separator at text[sep].
// Source code has a separator on most lines, so this has to be quick to say no.
func literalAfter(text string, sep int) (l literal, ok bool) {
	const longest, widestGap = 512, 40
	i := sep + 1
	for i < len(text) && i < sep+widestGap && (text[i] == ' ' || text[i] == '\t') {
		i++
	}
	if i+shortestLiteral > len(text) {
		return l, false
	}
	spaced := i > sep+1
	if text[i] == '\\' { // JSON inside a string
		i++
	}
	if l.quoted = text[i] == '"' || text[i] == '\'' || text[i] == '`'; l.quoted {
		i++
	}
	for _, scheme := range [...]string{"Bearer ", "Basic ", "token "} {
		if strings.HasPrefix(text[i:], scheme) {
			i, l.scheme = i+len(scheme), scheme
		}
	}
	l.start = i
	for ; i < len(text) && i < l.start+longest; i++ {
		if c := text[i]; c == '=' || !(base64Std|base64URL|dot).has(c) && c != '~' && (!l.quoted && spaced || strings.IndexByte("!@#$%^*?", c) < 0) {
			break
		}
	}
	if i-l.start < shortestLiteral || i-l.start == longest {
		return l, false
	}
	i = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[i:], "="), "=")) // the padding of base64
	l.end = l.start + len(strings.TrimRight(text[l.start:i], "."))
	// What goes on as an expression does is a variable's name.
	code := i < len(text) && (strings.IndexByte("([{:<", text[i]) >= 0 && text[sep] != '>' || !l.quoted && spaced && l.scheme == "" && strings.IndexByte(";,)", text[i]) >= 0)
	return l, !code && l.end-l.start >= shortestLiteral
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
	switch {
	case !mayClaim(name), !claimsSecret(name, l.scheme != ""), !generated(value), identifies(value):
	case !l.quoted && (isSelector(value) || len(value) < shortestPhrase && letter.all(value)):
	case abbreviated(value) && !words.List("api secret token pass").Any(strings.ToLower(name), strings.Contains): // Most keys open nothing.
	case l.scheme == "Basic " && !isLogin(value):
	default:
		return Span{l.start, l.end, valueOf + name[strings.LastIndexByte(name, '.')+1:]}, true
	}
	return Span{}, false
}

// isLogin reports whether value is USER:PASSWORD in base64, with a password that is in no tutorial.
func isLogin(value string) bool {
	login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	user, password, ok := strings.Cut(string(login), ":")
	return err == nil && ok && utf8.Valid(login) && (!Common(password) || generated(user))
}

// valueOf starts the name of a span that is a secret for what it is assigned to.
const valueOf = "value of "

// mayClaim rules out most names without splitting them.
func mayClaim(name string) bool {
	name = strings.ToLower(name)
	for _, stem := range [...]string{"key", "token", "secret", "pass", "pw", "cred", "auth", "pat"} {
		if strings.Contains(name, stem) {
			return true
		}
	}
	return false
}

// claimsSecret reports whether a generated value under name is a secret. scheme says that it followed "Bearer" or the like.
func claimsSecret(name string, scheme bool) bool {
	const (
		derived words.List = "hash digest checksum sum sha md fingerprint thumbprint arn uuid etag signature"
		open    words.List = "public pub publishable next page pagination continuation sync idempotency"
	)
	parts := Words(name[strings.LastIndexByte(name, '.')+1:])
	if len(parts) == 0 || public(name) || derived.Any(parts[len(parts)-1], strings.HasSuffix) || open.HasAny(parts) {
		return false
	}
	// Of a.b.c the last part speaks, unless it is too short to, as in api.key.
	if last := parts[len(parts)-1]; len(parts) > 1 || last != "key" {
		name = strings.Join(parts, "_")
	}
	return Name(name) || scheme && claimOf(name) == weakClaim || strings.HasSuffix(name, "auth")
}

// generated reports whether a program made value up, as far as its characters tell.
func generated(value string) bool {
	// Even a random string repeats some characters, and one in hex has only 16 to choose from.
	least := 3.0
	if len(value) < shortestPhrase {
		least = 2.8
	}
	return entropy(value) >= least && !wordy(value) && !typed(value) && !digit.all(value) &&
		(!plain(value) || len(value) >= shortestPhrase && alnum.all(value))
}

// identifies reports whether value names something, as a hash, a UUID, a path or a public key does.
func identifies(value string) bool {
	uuid := len(value) == 36 && strings.Count(value, "-") == 4 && (hexadecimal | dash).all(strings.ToLower(value))
	return uuid || words.List("sha1- sha256- sha384- sha512- pk_ pk. phc_ sb_publishable_ ssh- 0x $ ./ ../ ~/ //").Any(value, strings.HasPrefix) ||
		filePath(value) || HasStandIn(value) || documented.Any(value, strings.Contains)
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
