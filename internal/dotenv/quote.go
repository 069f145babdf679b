package dotenv

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote returns value written so that sh, Node's dotenv, node --env-file, python-dotenv and godotenv
// all read it back unchanged. If there is no such spelling, the error says why, without showing the value.
func Quote(value string) (string, error) {
	if isPlain(value) {
		return value, nil
	}
	return inQuotes(value)
}

// isPlain reports whether every loader reads value as it is without quotes.
func isPlain(value string) bool {
	for _, c := range value {
		if !isLetter(c) && !isDigit(c) && !strings.ContainsRune("./:@%+,=-", c) {
			return false
		}
	}
	zshExpands := strings.HasPrefix(value, "=") || strings.Contains(value, ":=") // =ls is the path of ls.
	return !zshExpands && !strings.HasPrefix(value, pemBegin)
}

// inQuotes is [Quote] with quotes even round a plain value. It uses no escapes, since no two loaders share them.
func inQuotes(value string) (string, error) {
	_, afterBrace, _ := strings.Cut(value, "${")
	switch {
	case !utf8.ValidString(value) || strings.ContainsFunc(value, isUnportable):
		return "", errors.New("it holds a control character or is not UTF-8")
	case strings.Contains(afterBrace, "}"):
		return "", errors.New("python-dotenv expands ${...} even in single quotes")
	case strings.HasSuffix(value, `\`):
		return "", errors.New("some take a final backslash to escape the closing quote")
	case strings.Contains(value, `\\`):
		return "", errors.New("python-dotenv reads two backslashes as one")
	case !strings.Contains(value, "'"):
		return "'" + value + "'", nil
	case strings.ContainsAny(value, "\"`$\\"):
		return "", errors.New("it holds a single quote together with one of \" ` $ \\")
	}
	return `"` + value + `"`, nil
}

// isUnportable reports whether some loader takes c for the end of a line or of the text.
func isUnportable(c rune) bool {
	isControl := unicode.IsControl(c) && c != '\n' && c != '\t'
	return isControl || c == '\u2028' || c == '\u2029'
}

// withValue returns e with another value, written so that it reads well before e's comment.
func (e Entry) withValue(value string) (Entry, error) {
	raw, err := Quote(value)
	comments := strings.Count(e.Trail, "#")
	switch {
	case value == "" && (comments > 0 || mayBeBase64(e.Key)): // godotenv would take the comment for the value.
		raw, err = inQuotes(value)
	case comments > 1: // godotenv ends an unquoted value at the last # of the line.
		raw, err = inQuotes(value)
	}
	if strings.HasPrefix(e.Trail, "#") {
		e.Trail = " " + e.Trail
	}
	e.Raw, e.Value = raw, value
	return e, err
}
