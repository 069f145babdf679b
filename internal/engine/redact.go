package engine

import (
	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/redact"
)

// maxSource is how much of a file is searched for the secrets in a part of it.
const maxSource = 16 << 20

// RedactJSON replaces the secrets in the strings of a tool's result, and returns nil if there are none.
// The result keeps its shape, which agents insist on.
//
// sources are the files that the result may show only a part of. Their secrets are replaced even where the
// part lacks what gives them away, such as the first line of a private key.
func (e *Engine) RedactJSON(data []byte, sources ...string) ([]byte, error) {
	var inSources []redact.Value
	for _, path := range sources {
		content, _ := fsys.ReadUpTo(e.Abs(path), maxSource) // What cannot be read is not in the result either.
		inSources = append(inSources, redact.Found(content)...)
	}
	return redact.New(append(e.ownValues(), inSources...)).JSON(data)
}

// Redact replaces the secrets in a text.
func (e *Engine) Redact(text string) string { return e.knownValues().Text(text) }

// knownValues returns a redactor for the values in the user's protected files and variables.
func (e *Engine) knownValues() *redact.Redactor {
	if e.known == nil {
		e.known = redact.New(e.ownValues())
	}
	return e.known
}

func (e *Engine) ownValues() []redact.Value {
	scope := e.Scope()
	scope.Quick = true
	files, _ := discover.Secrets(e.Policy, scope, e.options.Git) // If the search fails, the detector still runs.
	return redact.Known(append(e.Policy.Stores(), files...), e.options.Environ())
}
