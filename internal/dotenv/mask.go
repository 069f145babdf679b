package dotenv

import (
	"slices"
	"strings"

	"guard/internal/secret"
)

// Secret reports whether the entry's value, or its unreadable line, may be a secret.
func (e Entry) Secret() bool {
	if e.Key == "" {
		return e.Raw != "" && !direnvCall(e.Raw)
	}
	return e.spansLines() || !secret.Harmless(e.Key, e.Value)
}

// spansLines reports whether the entry may have swallowed others, so that its key says nothing of its value.
func (e Entry) spansLines() bool { return strings.ContainsAny(e.Raw, "\r\n") }

// direnvCall reports whether line is a plain call of a function that .envrc files use.
func direnvCall(line string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch name {
	case "use", "layout", "dotenv", "dotenv_if_exists", "source_up", "source_up_if_exists",
		"source_env", "source_env_if_exists", "watch_file", "PATH_add", "strict_env":
		return !strings.ContainsAny(line, ";&|=") && !secret.Suspect(line)
	}
	return false
}

// maskedTrail returns the entry's trail with any secret in its comment masked.
// People keep old keys as comments.
func (e Entry) maskedTrail() string {
	line, ending := firstLine(e.Trail)
	text := strings.TrimLeft(line, " \t#")
	mark := line[:len(line)-len(text)]
	if key, _ := keyOf(text); key != "" {
		if inner := next(text); inner.Secret() || secret.Suspect(inner.Trail) {
			return mark + inner.Lead + secret.Hidden + ending
		}
	} else if secret.Suspect(text) || secret.Confides(text) {
		return mark + secret.Hidden + ending
	}
	return e.Trail
}

// HasSecret reports whether anything in text is not plainly harmless.
func HasSecret(text string) bool {
	return slices.ContainsFunc(Parse(text), func(e Entry) bool {
		return e.Secret() || e.maskedTrail() != e.Trail
	})
}

// Mask returns text with each secret replaced by what hide returns for its entry.
// Everything else stays as it is written.
func Mask(text string, hide func(Entry) string) string {
	var b strings.Builder
	for _, e := range Parse(text) {
		b.WriteString(e.Lead)
		if e.Secret() {
			b.WriteString(hide(e))
		} else {
			b.WriteString(e.Raw)
		}
		b.WriteString(e.maskedTrail())
	}
	return b.String()
}

// View returns text with a placeholder of the same shape for each secret, for a test to load in its place.
// What a test needs and cannot misuse stays as it is:
// a value that is only in doubt, and the login to a database on this machine.
func View(text string) string {
	view, _ := viewOf(text)
	return view
}

// Placeholders returns the keys for which [View] has a placeholder.
func Placeholders(text string) []string {
	_, replaced := viewOf(text)
	return replaced
}

func viewOf(text string) (view string, replaced []string) {
	entries := Parse(text)
	var settings []secret.Setting
	for _, e := range entries {
		if e.Key != "" {
			settings = append(settings, secret.Setting{Name: e.Key, Value: e.Value})
		}
	}
	local := secret.LocalLogins(settings)
	for i, e := range entries {
		stays := !e.Secret()
		if isOneSetting := e.Key != "" && !e.spansLines(); isOneSetting && !stays {
			stays = slices.Contains(local, e.Key) || secret.Ordinary(e.Key, e.Value)
		}
		e.Trail = e.maskedTrail()
		switch {
		case stays:
		case e.Key == "":
			e.Raw = "# " + secret.Hidden
		default:
			e, _ = e.withValue(secret.StandIn(e.Value)) // Every placeholder can be quoted.
			replaced = append(replaced, e.Key)
		}
		entries[i] = e
	}
	return join(entries), replaced
}
