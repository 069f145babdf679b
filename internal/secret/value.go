package secret

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// Harmless reports whether a setting plainly holds no secret. In doubt it says no.
func Harmless(name, value string) bool {
	switch {
	case HasToken(value):
		return false
	case flag(value), Placeholder(value), madeUpForTests(value), public(name), isLimit(name, value):
		return true
	case claimed(name, value):
		return filePath(value)
	case isBuildName(name, value):
		return true
	case !plain(value), alphanumeric(value):
		return false
	case strings.Contains(value, "://"):
		return plainURL(value)
	case strings.ContainsAny(value, "=;"), len(Find(value)) > 0:
		return false // a connection string such as Server=db;Password=x
	}
	words := Words(name)
	if len(words) > 0 && settingWord(words[len(words)-1]) {
		return true
	}
	return (digit | dot).all(value) || filePath(value) || isDomain(value) ||
		everyday(strings.ToLower(value)) || isChoice(name, value)
}

// isDomain reports whether value is the name of a host under a usual top-level domain, such as sum.golang.org.
func isDomain(value string) bool {
	const endings words.List = ".com .org .net .io .dev .app .cn .local .localhost .internal .test"
	return (lower | digit | dash | dot).all(value) && endings.Any(value, strings.HasSuffix)
}

// madeUpForTests reports whether a value says that it is none, in plain words: "test-secret", "dummy_api_key".
func madeUpForTests(value string) bool {
	const (
		marks  words.List = "test testing dummy fake mock"
		others words.List = "secret key token password api auth jwt session for only value 123"
	)
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '_' })
	isOther := func(part string) bool { return !marks.Has(part) && !others.Has(part) }
	return len(parts) > 1 && marks.HasAny(parts) && !slices.ContainsFunc(parts, isOther)
}

// alphanumeric reports whether value has a word that is too long for "utf8mb4" and has both letters and digits.
func alphanumeric(value string) bool {
	const longest = 8
	for word := range alnum.words(value) {
		if len(word) > longest && !letter.all(word) && !digit.all(word) {
			return true
		}
	}
	return false
}

// plainURL reports whether a URL is harmless: it has no secret parameter, and no login except to this machine.
// The caller has already ruled out a password that is not a common one, which counts as a token.
func plainURL(value string) bool {
	_, rest, _ := strings.Cut(value, "://")
	for _, span := range Find(rest) {
		if !Common(rest[span.Start:span.End]) {
			return false
		}
	}
	at := strings.LastIndexByte(rest, '@')
	if at < 0 {
		return true
	}
	host := rest[at+1:]
	if end := strings.IndexAny(host, "/?"); end >= 0 {
		host = host[:end]
	}
	return isLoopback(host)
}

// flag reports whether value is empty, or switches something on or off.
func flag(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "null", "none":
		return true
	}
	return false
}

// everyday reports whether value, in lower case, is a usual name of an environment, a log level or a mode.
func everyday(value string) bool {
	switch value {
	case "development", "dev", "production", "prod", "staging", "test", "testing", "local", "localhost",
		"debug", "info", "warn", "warning", "error", "auto", "default", "always", "never", "*":
		return true
	}
	return false
}

// filePath reports whether value is a path rather than base64 that starts with a slash.
func filePath(value string) bool {
	for _, start := range [...]string{"/", "./", "../", "~/"} {
		if strings.HasPrefix(value, start) {
			return !strings.ContainsAny(value, "+=\n") && (plain(value) || strings.Contains(value, "."))
		}
	}
	return false
}

// templateBrackets enclose the name of a value that is filled in later. Longer ones come first.
var templateBrackets = [...]struct{ open, close string }{
	{open: "${{", close: "}}"},
	{open: "${", close: "}"},
	{open: "{{", close: "}}"},
	{open: "{", close: "}"},
	{open: "<", close: ">"},
	{open: "$(", close: ")"},
}

// Placeholder reports whether value stands in for a secret: "changeme", "<token>", "${TOKEN}".
func Placeholder(value string) bool {
	v := strings.ToLower(value)
	switch strings.Trim(v, "!_") { // Symfony's recipes write !ChangeMe!.
	case "changeme", "change-me", "change_me", "replaceme", "replace-me", "replace_me",
		"todo", "placeholder", "redacted":
		return true
	}
	if strings.Trim(v, "x*.") == "" || HasStandIn(value) {
		return true
	}
	if strings.HasPrefix(v, "your-") || strings.HasPrefix(v, "your_") {
		return (lower | dash | underscore).all(v)
	}
	for _, b := range templateBrackets {
		if inner, ok := strings.CutPrefix(value, b.open); ok && strings.HasSuffix(inner, b.close) {
			inner = strings.TrimSuffix(inner, b.close)
			return (base64URL | dot | space).all(inner) && plain(inner)
		}
	}
	return value[0] == '$' && (upper | underscore).all(value[1:])
}

// Common reports whether value is a placeholder or a password that every tutorial uses.
func Common(value string) bool {
	switch strings.ToLower(value) {
	case "password", "pass", "passwd", "pwd", "pw", "secret", "token", "postgres", "mysql", "redis", "mongo",
		"root", "admin", "user", "guest", "example", "mypassword", "mysecretpassword", "%s", "%v", "$password":
		return true
	}
	return flag(value) || everyday(strings.ToLower(value)) || Placeholder(value)
}
