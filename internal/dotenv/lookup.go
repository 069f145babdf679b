package dotenv

import (
	"strings"
)

// Lookup returns the value that sourcing text would give key. The last assignment counts,
// and outside single quotes ${NAME} stands for an earlier key's value.
func Lookup(text, key string) (value string, found bool) {
	values := map[string]string{}
	for _, e := range Parse(text) {
		switch {
		case e.Key == "":
		case strings.HasPrefix(e.Raw, "'"):
			values[e.Key] = e.Value
		default:
			values[e.Key] = expand(e.Value, values)
		}
	}
	value, found = values[key]
	return value, found
}

// expand replaces each ${NAME} that is among values. Any other dollar sign stays, since it may be part of a password.
func expand(text string, values map[string]string) string {
	const longest = 128 << 10 // Linux passes no longer variable, and references could double a value on each line.
	var b strings.Builder
	for b.Len() < longest {
		before, rest, opens := strings.Cut(text, "${")
		name, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			break
		}
		value, known := values[name]
		if !known {
			value = "${" + name + "}"
		}
		b.WriteString(before + value)
		text = after
	}
	return b.String() + text
}

// IsNameByte reports whether c may be part of a shell variable's name.
func IsNameByte(c byte) bool { return isLetter(rune(c)) || isDigit(rune(c)) }
