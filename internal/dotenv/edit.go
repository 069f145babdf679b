package dotenv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Set returns text with key set to value wherever it is assigned, or else at the end.
func Set(text, key, value string) (string, error) {
	raw, err := Quote(value)
	if err != nil {
		return "", err
	}
	entries, found := Parse(text), false
	for i := range entries {
		if e := &entries[i]; e.Key == key {
			if e.unclosed() {
				return "", unclosedError(key)
			}
			e.Raw, found = raw, true
		}
	}
	if !found {
		if n := len(entries); n > 0 && entries[n-1].unclosed() {
			return "", unclosedError(entries[n-1].Key)
		}
		ending := "\n"
		if strings.Contains(text, "\r\n") {
			ending = "\r\n"
		}
		if body := strings.TrimPrefix(text, bom); body != "" && !strings.HasSuffix(body, "\n") {
			entries = append(entries, Entry{Trail: ending})
		}
		entries = append(entries, Entry{Lead: key + "=", Raw: raw, Trail: ending})
	}
	return join(entries), nil
}

// Unset returns text without the assignments to key.
func Unset(text, key string) (string, error) {
	entries := Parse(text)
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Key == key && e.unclosed() }) {
		return "", unclosedError(key)
	}
	return join(slices.DeleteFunc(entries, func(e Entry) bool { return e.Key == key })), nil
}

// unclosed reports whether the value's quote swallows the rest of the file.
func (e Entry) unclosed() bool {
	return startsQuoted(e.Raw) && (len(e.Raw) == 1 || e.Raw[len(e.Raw)-1] != e.Raw[0])
}

func unclosedError(key string) error {
	return fmt.Errorf("the quote that starts the value of %s is never closed\nnothing was changed; the user has to mend the file", key)
}

func join(entries []Entry) string {
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(e.Lead + e.Raw + e.Trail)
	}
	return b.String()
}

// Quote writes a value so that shells and dotenv loaders all read it back as it is.
func Quote(value string) (string, error) {
	switch {
	case !strings.ContainsAny(value, " \t\r\n#'\"`$\\&|;<>()*?~!{}[]"):
		return value, nil
	case !strings.ContainsAny(value, "'\r"):
		return "'" + value + "'", nil
	case !strings.ContainsAny(value, "\"`$\\\r"):
		return `"` + value + `"`, nil
	}
	return "", errors.New("no quoting of this value is read alike by all loaders\nthe user has to write it into the file")
}
