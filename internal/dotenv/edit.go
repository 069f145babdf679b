package dotenv

import (
	"fmt"
	"slices"
	"strings"
)

// Set returns text with key set to value wherever it is assigned, or else at the end.
// It fails if loaders would disagree on the new value, or if the change could disturb another.
func Set(text, key, value string) (string, error) {
	entries := Parse(text)
	if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Key == key }) {
		if strings.ContainsAny(key, ".-") {
			return "", fmt.Errorf("not every loader takes %s for a name\nuse letters, digits and underscores", key)
		}
		entries = appendKey(entries, text, key)
	}
	if err := checkEditable(entries, key); err != nil {
		return "", err
	}
	for i, e := range entries {
		if e.Key != key {
			continue
		}
		changed, err := e.withValue(value)
		if err != nil {
			return "", fmt.Errorf("loaders would not all read the value for %s alike: %w\n"+
				"nothing was changed; the user has to write it into the file", key, err)
		}
		entries[i] = changed
	}
	return join(entries), nil
}

// appendKey adds an empty assignment on a line of its own, with the line ending that text uses.
func appendKey(entries []Entry, text, key string) []Entry {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	body := strings.TrimPrefix(text, bom)
	if body != "" && !strings.HasSuffix(body, "\n") {
		entries[len(entries)-1].Trail += ending
	}
	return append(entries, Entry{Key: key, Lead: key + "=", Trail: ending})
}

// Unset returns text without the assignments to key. It fails if that could disturb another value.
func Unset(text, key string) (string, error) {
	entries := Parse(text)
	if err := checkEditable(entries, key); err != nil {
		return "", err
	}
	return join(slices.DeleteFunc(entries, func(e Entry) bool { return e.Key == key })), nil
}

// checkEditable returns an error unless loaders agree on where each assignment to key starts and ends.
func checkEditable(entries []Entry, key string) error {
	last := -1
	for i, e := range entries {
		if e.Key == key {
			last = i
		}
	}
	line := 1
	for i, e := range entries {
		nextIsKey := i+1 < len(entries) && entries[i+1].Key == key
		touchesKey := e.Key == key || e.mentions(key)
		problem := ""
		switch {
		case e.hasDoubtfulEnd() && (i <= last || touchesKey):
			problem = "has a quote that is never closed, or that only some loaders take as closed"
		case e.isContinued() && touchesKey, nextIsKey && e.runsOn():
			problem = "ends in a backslash, which joins it to the next line for some loaders only"
		case nextIsKey && e.isYAML():
			problem = "has no =, so Node would take it for the start of the next name"
		case e.Key == "" && i > last && e.mentions(key):
			problem = "sets " + key + " for some loaders only"
		}
		if problem != "" {
			return fmt.Errorf("line %d %s\nnothing was changed; the user has to mend that line", line, problem)
		}
		line += strings.Count(e.Raw+e.Trail, "\n")
	}
	return nil
}

// hasDoubtfulEnd reports whether some loader reads on past the end of e's value, or stops lines before it.
func (e Entry) hasDoubtfulEnd() bool {
	if e.Key == "" {
		return false
	}
	if strings.HasPrefix(e.Raw, pemBegin) {
		return !strings.Contains(e.Raw, pemEnd)
	}
	if !startsQuoted(e.Raw) {
		return false
	}
	quote := e.Raw[:1]
	inner, closed := strings.CutSuffix(e.Raw[1:], quote)
	hasInnerQuote := strings.Contains(strings.ReplaceAll(inner, `\`+quote, ""), quote)
	staysOpen := !closed || strings.HasSuffix(inner, `\`)
	return staysOpen || hasInnerQuote && strings.Contains(inner, "\n")
}

// isContinued reports whether e is an unquoted value that a backslash carries onto further lines, as sh reads it.
func (e Entry) isContinued() bool {
	line, ending := firstLine(e.Raw)
	return !startsQuoted(e.Raw) && strings.HasSuffix(line, `\`) && ending != ""
}

// runsOn reports whether sh would join the line after e to it.
func (e Entry) runsOn() bool {
	text := strings.TrimSuffix(strings.TrimSuffix(e.Raw+e.Trail, "\n"), "\r")
	return e.Raw != "" && strings.HasSuffix(text, `\`)
}

// isYAML reports whether e is a line such as "KEY: value", which some loaders take for an assignment.
func (e Entry) isYAML() bool {
	key, _, found := strings.Cut(strings.TrimSpace(e.Raw), ":")
	return e.Key == "" && found && ValidKey(key)
}

// mentions reports whether a line that is part of e's raw text starts with key, as "key: value" does.
func (e Entry) mentions(key string) bool {
	lines := strings.Split(e.Raw, "\n")
	if e.Key != "" {
		lines = lines[1:]
	}
	return slices.ContainsFunc(lines, func(line string) bool {
		words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\r=:", c) })
		if len(words) > 1 && words[0] == "export" {
			words = words[1:]
		}
		return len(words) > 0 && words[0] == key
	})
}

func join(entries []Entry) string {
	var b strings.Builder
	for _, e := range entries {
		b.WriteString(e.Lead + e.Raw + e.Trail)
	}
	return b.String()
}
