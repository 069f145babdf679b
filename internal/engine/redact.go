package engine

import (
	"bytes"

	"github.com/tailscale/hujson"

	"guard/internal/redact"
)

// RedactJSON replaces the secrets in the strings of a tool's result, and returns nil if there are none.
// The result keeps its shape, which agents insist on.
func (e *Engine) RedactJSON(data []byte) ([]byte, error) {
	result, err := hujson.Parse(data)
	if err != nil {
		return nil, err
	}
	changed := false
	for v := range result.All() {
		literal, ok := v.Value.(hujson.Literal)
		if !ok || literal.Kind() != '"' {
			continue
		}
		text := string(literal[1 : len(literal)-1])
		if bytes.IndexByte(literal, '\\') >= 0 { // Only a string with escapes needs the slow decoder.
			text = literal.String()
		}
		if clean := e.knownValues().Text(text); clean != text {
			v.Value, changed = hujson.String(clean), true
		}
	}
	if !changed {
		return nil, nil
	}
	return result.Pack(), nil
}

// Redact replaces the secrets in a text.
func (e *Engine) Redact(text string) string { return e.knownValues().Text(text) }

// knownValues returns a redactor for the values in the user's protected files and variables.
func (e *Engine) knownValues() *redact.Redactor {
	if e.known == nil {
		files, _ := e.SecretFiles() // If the search fails, token formats are still looked for.
		e.known = redact.New(redact.Known(append(e.Policy.Stores(), files...), e.options.Environ()))
	}
	return e.known
}
