package secret

import (
	"strings"
)

// Harmless reports whether a setting plainly holds no secret. In doubt it says no.
func Harmless(name, value string) bool {
	switch {
	case HasToken(value):
		return false
	case flag(value), Placeholder(value), public(name):
		return true
	case claimed(name, value):
		return filePath(value)
	case !plain(value), alphanumeric(value):
		return false
	case strings.Contains(value, "://"):
		return plainURL(value)
	case strings.ContainsAny(value, "=;"), len(Find(value)) > 0: // a connection string such as Server=db;Password=x
		return false
	}
	words := Words(name)
	return len(words) > 0 && settingWord(words[len(words)-1]) ||
		(digit | dot).all(value) || filePath(value) || everyday(strings.ToLower(value))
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

// plainURL accepts a URL without a login, or with one that only opens this machine.
// Logins with a password of their own have been ruled out as tokens.
func plainURL(value string) bool {
	_, rest, _ := strings.Cut(value, "://")
	for span := range assignments(rest) {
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
	for _, loopback := range [...]string{"localhost", "127.0.0.1", "[::1]"} {
		if host == loopback || strings.HasPrefix(host, loopback+":") {
			return true
		}
	}
	return false
}

func flag(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off", "null", "none":
		return true
	}
	return false
}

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

// Placeholder reports whether value stands in for a secret: "changeme", "<token>", "${TOKEN}".
func Placeholder(value string) bool {
	v := strings.ToLower(value)
	switch v {
	case "changeme", "change-me", "change_me", "replaceme", "replace-me", "replace_me", "todo", "placeholder", "redacted":
		return true
	}
	if strings.Trim(v, "x*.") == "" || HasStandIn(value) {
		return true
	}
	if strings.HasPrefix(v, "your-") || strings.HasPrefix(v, "your_") {
		return (lower | dash | underscore).all(v)
	}
	for _, ends := range [...][2]string{{"${{", "}}"}, {"${", "}"}, {"{{", "}}"}, {"{", "}"}, {"<", ">"}, {"$(", ")"}} {
		if inner, ok := strings.CutPrefix(value, ends[0]); ok && strings.HasSuffix(inner, ends[1]) {
			inner = strings.TrimSuffix(inner, ends[1])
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

// plain reports whether value is made of words and small numbers, such as a person would choose.
func plain(value string) bool {
	const longestWord, longestNumber, longestMix = 24, 10, 6
	for word := range alnum.words(value) {
		switch {
		case digit.all(word):
			if len(word) > longestNumber {
				return false
			}
		case len(word) > longestWord, len(word) > longestMix && changes(word) > 2:
			return false
		}
	}
	return true
}

// changes counts the places in word where digits, capitals and small letters alternate.
// A capital that starts a word does not count twice.
func changes(word string) int {
	n := 0
	for i := 1; i < len(word); i++ {
		before, now := classOf(word[i-1]), classOf(word[i])
		if before != now && (before != upper || now != lower) {
			n++
		}
	}
	return n
}

// opaque reports whether word looks generated.
func opaque(word string) bool {
	const shortest = 16
	// Random hex and base64 change class at about every second character, identifiers at every sixth.
	return len(word) >= shortest && changes(word)*4 >= len(word)
}

func hasOpaque(text string) bool {
	for word := range (base64Std | base64URL).words(text) {
		if opaque(word) && !plain(word) {
			return true
		}
	}
	return false
}

func distinctive(s string) bool {
	const shortest, shortestWord = 8, 12
	return len(s) >= shortestWord || len(s) >= shortest && !(letter|dash|underscore).all(s)
}

// MayTell reports whether some word of prose could be a part that [Telling] returns.
// A word from the dictionary, or a path made of such, is there for its own sake.
func MayTell(prose string) bool {
	const longestWord = 15
	for word := range strings.FieldsSeq(prose) {
		word = strings.Trim(word, ".,:;()\"'`")
		bare := strings.TrimSuffix(word, "?")
		isWord := len(bare) <= longestWord && letter.all(bare)
		isPath := strings.Contains(bare, "/") && (letter | dot | dash | underscore).all(strings.ReplaceAll(bare, "/", ""))
		if distinctive(word) && (!isWord && !isPath || !wordy(bare)) {
			return true
		}
	}
	return false
}

// Telling returns the parts of a secret value that give it away wherever they appear.
// It leaves out what is short or common, which would turn up in ordinary output too.
func Telling(name, value string) (parts []string) {
	const shortestLine = 16
	add := func(s string) {
		if distinctive(s) && !Common(s) {
			parts = append(parts, s)
		}
	}
	if strings.Contains(value, "\n") {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine && Suspect(line) {
				parts = append(parts, line)
			}
		}
		return parts
	}
	spans := Find(value)
	for _, s := range spans {
		add(value[s.Start:s.End])
	}
	whole := len(spans) == 1 && spans[0].End-spans[0].Start == len(value)
	switch {
	case whole, filePath(value):
	case strings.Contains(value, "://") && len(spans) > 0:
	case Name(name), hasOpaque(value):
		add(value)
	}
	return parts
}
